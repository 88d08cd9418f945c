// The periods and the nodes that departed from their past, marked on the timeline.

import { dots, plot, steps, tip } from "../shared/charts.js";
import { BLUE, GREEN, INK, VERMILION, faded } from "../shared/colours.js";
import { figures, note } from "../shared/dom.js";
import { column, number } from "../shared/format.js";
import { noticesOn } from "../shared/notices.js";
import { panel } from "../shared/result.js";
import { browser } from "../shared/tables.js";

const FLAGGED = "unusual:eq:true";
const MEASURES = { events: "events", partners: "partners", one_sided: "one-sided events" };
const RHYTHMS = { none: "", daily: " and its daily rhythm", weekly: " and its weekly rhythm" };

const departure = ({ value, measure }) => `${number(value)} ${MEASURES[measure]}`;

export async function unusual(result) {
  const { summary, clock } = result;
  const flagged = await result.rows("nodes", { filter: FLAGGED });
  return [
    figures({
      Period: clock.duration(summary.period),
      "Unusual periods": `${number(summary.unusual_periods)} of ${number(summary.judged_periods)}`,
      "Unusual periods of a node": number(summary.unusual_nodes),
    }),
    noticesOn(result, null),
    await timeline(result, flagged),
    await nodes(result, flagged),
  ];
}

async function timeline(result, flagged) {
  const { clock, summary } = result;
  const rows = await result.allRows("periods");
  const middle = ({ start, end }) => clock.position((clock.tick(start) + clock.tick(end)) / 2);
  const counts = (row) => `Observed ${number(row.observed)}, expected ${number(row.expected)}`;
  const marks = (name, some, y, colour, symbol, text) =>
    some.length > 0 &&
    dots(name, some.map(middle), some.map(y), colour, {
      size: 11,
      symbol,
      cliponaxis: false,
      hovertext: some.map((row) => tip(clock.range(row.start, row.end), text(row))),
    });
  // A line breaks where periods were not observed.
  const broken = rows.flatMap((row, k) =>
    rows[k + 1]?.start === row.end ? [row] : [row, { ...row, start: row.end }, { start: row.end }],
  );
  const over = (name, key, colour, more) => {
    const values = column(broken, key).map((value) => value ?? null);
    return steps(name, broken.map((row) => clock.x(row.start)), values, colour, more);
  };
  const periods = rows.filter((row) => row.unusual);
  const named = (row) => `${row.node}: ${departure(row)}`;
  const traces = [
    over("Expected", "expected", BLUE, { width: 1.5 }),
    over("Observed", "observed", INK, { width: 1.5 }),
    marks("Unusual period", periods, (row) => row.observed, VERMILION, "circle", counts),
    marks("Unusual node", flagged, () => 0, GREEN, "triangle-up", named),
  ];
  const yaxis = { title: "Events in each period", rangemode: "tozero", hoverformat: ",.0f" };
  const shapes = unjudged(rows, clock);
  const about =
    `Each period is forecast from the past before it${RHYTHMS[summary.rhythm]}.` +
    (shapes.length ? " The shaded ones have too little past, and are not judged." : "");
  return panel(
    result,
    "periods",
    { title: "Unusual periods", about },
    plot(traces, { xaxis: clock.axis(), yaxis, shapes }),
  );
}

/** A shade over the first periods, where a peak without a mark would pass for a usual one. */
function unjudged(rows, clock) {
  const judged = rows.findIndex((row) => row.p_value !== null);
  const early = judged < 0 ? rows : rows.slice(0, judged);
  if (!early.length) return [];
  const [x0, x1] = [clock.x(early[0].start), clock.x(early.at(-1).end)];
  const style = { fillcolor: faded(INK, 0.06), line: { width: 0 }, layer: "below" };
  return [{ type: "rect", x0, x1, yref: "paper", y0: 0, y1: 1, ...style }];
}

async function nodes(result, flagged) {
  const columns = [
    { key: "node" },
    { key: "start" },
    { key: "observed", title: "Events" },
    { key: "expected", show: (events) => number(events, 2) },
    { key: "measure", title: "What stood out", show: (_, row) => departure(row) },
    { key: "p_value", title: "p-value", show: (p) => number(p, 2) },
  ];
  const filter = flagged.length ? FLAGGED : [];
  const about = "Each node against its usual share of a period's events, allowing for bursts.";
  return panel(
    result,
    "nodes",
    { title: "Unusual nodes", about, filter: () => filter },
    !flagged.length && note("No node was unusual. These came closest."),
    await browser(result, "nodes", columns, { limit: 10, filter }),
  );
}
