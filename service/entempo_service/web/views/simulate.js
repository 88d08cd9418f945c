// A simulation: how many events each replicate has, and the events to download.

import { backtest } from "../shared/backtest.js";
import { plot, rule } from "../shared/charts.js";
import { BLUE } from "../shared/colours.js";
import { figures } from "../shared/dom.js";
import { drawnEvents, LISTED_REPLICATES } from "../shared/drawn-events.js";
import { column, fixed, modelName, number } from "../shared/format.js";
import { realism } from "../shared/realism.js";
import { panel } from "../shared/result.js";

const KEPT = {
  observed: " The times are the data's own.",
  observed_senders: " The times and their senders are the data's own.",
};

export async function simulate(result) {
  const { summary, clock } = result;
  const window = summary.window === "train" ? "the training window" : "a forecast";
  const about = `${modelName(summary.model)}, over ${window}: ${clock.range(summary.start, summary.end)}.${KEPT[summary.times] ?? ""}`;
  return [
    figures({
      Replicates: number(summary.replicates),
      "Mean events": fixed(summary.mean_events, 0),
      "Events in the data": summary.observed_events !== null && number(summary.observed_events),
    }),
    await backtest(result, null, "How far to trust the number of events"),
    await realism(result),
    await drawnEvents(result, { title: "Simulated events", about, noticed: [null, "events"] }),
    summary.replicates > 1 && !KEPT[summary.times] && (await sizes(result)),
  ];
}

async function sizes(result) {
  const rows = await result.rows("replicates", { limit: LISTED_REPLICATES });
  const { observed_events: observed, replicates } = result.summary;
  const bars = {
    type: "histogram",
    x: column(rows, "events"),
    nbinsx: 30,
    marker: { color: BLUE, opacity: 0.6 },
    hoverinfo: "x+y",
  };
  const layout = {
    xaxis: { title: "Events", tickformat: "," },
    yaxis: { title: "Replicates" },
    bargap: 0.05,
    ...(observed !== null && rule(observed, "")),
  };
  const cut = rows.length < replicates ? `The first ${number(rows.length)} replicates. ` : "";
  const about = cut + (observed === null ? "" : "The dashed line is the count in the data.");
  return panel(
    result,
    "replicates",
    { title: "Events in each replicate", about },
    plot([bars], layout, "small"),
  );
}
