// A simulation: how many events each replicate has, and the events to download.

import { plot, rule } from "../shared/charts.js";
import { BLUE } from "../shared/colours.js";
import { button, figures, live } from "../shared/dom.js";
import { menu, toolbar } from "../shared/choices.js";
import { column, count, fixed, modelName, number } from "../shared/format.js";
import { panel } from "../shared/result.js";
import { browser, timeColumn } from "../shared/tables.js";

const PLOTTED_REPLICATES = 10_000;

export async function simulate(result) {
  const { summary, clock } = result;
  const shown = [{ key: "source" }, { key: "target" }, timeColumn(clock), { key: "replicate" }];
  const window = summary.window === "train" ? "the training window" : "a forecast";
  const about = `${modelName(summary.model)}, over ${window}: ${clock.range(summary.start, summary.end)}.`;
  const rows = await result.rows("replicates", { limit: PLOTTED_REPLICATES });
  const options = rows.map(({ replicate }) => [String(replicate), number(replicate)]);
  const replicate = menu("Replicate", "replicate", [["", "All"], ...options]);
  const filter = () => (replicate.value ? `replicate:eq:${replicate.value}` : []);
  const events = await live([replicate], async () => {
    const size = (rows.find((row) => String(row.replicate) === replicate.value) ?? summary).events;
    const save = () => result.save("events", filter());
    return [
      toolbar(button(`Download ${count(size, "event")}`, save, { tone: "primary" })),
      await browser(result, "events", shown, { limit: 10, filter: filter() }),
    ];
  });
  return [
    figures({
      Replicates: number(summary.replicates),
      "Mean events": fixed(summary.mean_events, 0),
      "Events in the data": summary.observed_events !== null && number(summary.observed_events),
    }),
    panel(
      result,
      "events",
      { title: "Simulated events", about, noticed: [null, "events"], filter },
      summary.replicates > 1 && toolbar(replicate),
      events,
    ),
    summary.replicates > 1 && sizes(result, rows),
  ];
}

function sizes(result, rows) {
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
