// A forecast: how many events, when and between whom, and how such forecasts fared before.
// Results of 0.1.0 have only expected events, pairs and surprises.

import { backtest } from "../shared/backtest.js";
import { plot, steps } from "../shared/charts.js";
import { BLUE, INK, faded } from "../shared/colours.js";
import { figures, note } from "../shared/dom.js";
import { column, fixed, modelName, number, percent } from "../shared/format.js";
import { noticesOn } from "../shared/notices.js";
import { panel } from "../shared/result.js";
import { browser, timeColumn } from "../shared/tables.js";

const ENDS = [{ key: "source" }, { key: "target" }];
const EXPECTED = {
  key: "expected_events",
  show: (events) => (events < 0.1 ? number(events, 2) : fixed(events)),
};

export async function predict(result) {
  const { summary, clock } = result;
  const { start_time: start, end_time: end, lower = null, upper = null } = summary;
  const { expected_events: expected, observed_events: observed } = summary;
  const counts = [
    ...(observed === null ? [] : [{ key: "observed_events" }]),
    { key: "past_events" },
  ];
  const method =
    summary.method === "learned" ? "Learned from the data's past" : `By ${modelName(summary.model)}`;
  const about = `${method}, from ${clock.range(start, end)}.`;
  return [
    figures({
      Horizon: clock.duration(summary.horizon),
      "Expected events": number(expected),
      [`${percent(summary.level ?? null)} interval`]:
        upper !== null && `${number(lower)} to ${number(upper)}`,
      "Observed events": observed !== null && number(observed),
    }),
    noticesOn(result, null, ...(result.has("backtest") ? [] : ["backtest"])),
    await backtest(result, { start, end, expected, lower, upper, observed }),
    result.has("timeline") && (await course(result, about)),
    await pairs(result, counts, about),
    result.has("nodes") && (await nodes(result, counts)),
    await surprises(result),
  ];
}

async function course(result, about) {
  const rows = await result.rows("timeline");
  const edges = result.clock.edges(rows);
  const filled = { fill: "tozeroy", fillcolor: faded(BLUE, 0.18) };
  const traces = [
    steps("Expected", edges, column(rows, "expected"), BLUE, filled),
    rows[0].observed !== null && steps("Observed", edges, column(rows, "observed"), INK),
  ];
  const yaxis = { title: "Events in each bin", rangemode: "tozero", hoverformat: ",.1f" };
  const layout = { xaxis: result.clock.axis(), yaxis, showlegend: true };
  const title = "When they will come";
  return panel(result, "timeline", { title, about }, plot(traces, layout, "small"));
}

async function pairs(result, counts, about) {
  const chances = result.tables.pairs.columns.includes("probability");
  const chance = { key: "probability", title: "Chance of meeting", show: percent };
  const columns = [...ENDS, ...(chances ? [chance] : []), EXPECTED, ...counts];
  const sort = chances ? "-probability" : undefined;
  return panel(
    result,
    "pairs",
    { title: "Likeliest pairs", about },
    result.has("pairs")
      ? await browser(result, "pairs", columns, { limit: 10, sort })
      : note("No pair is expected to interact."),
  );
}

async function nodes(result, counts) {
  return panel(
    result,
    "nodes",
    { title: "Busiest nodes", about: "An event counts for both of its nodes." },
    await browser(result, "nodes", [{ key: "node" }, EXPECTED, ...counts], { limit: 10 }),
  );
}

async function surprises(result) {
  const columns = [
    ...ENDS,
    timeColumn(result.clock),
    { key: "log_intensity", title: "Log-intensity", show: (value) => fixed(value) },
    { key: "new_pair" },
  ];
  const about = `The test events to which ${modelName(result.summary.model)} gave the lowest rate, knowing all before them.`;
  return panel(
    result,
    "surprises",
    { title: "Most surprising events", about },
    result.has("surprises")
      ? await browser(result, "surprises", columns, { limit: 10 })
      : note("There are no test events to judge."),
  );
}
