// One motif: its rate at each delta, its delays, and the nodes that drive it.

import { band, diagonal, dots, line, plot, rule, tip } from "../shared/charts.js";
import { SERIES } from "../shared/colours.js";
import { columns, h, note } from "../shared/dom.js";
import { column, count, largest, number, percent, title } from "../shared/format.js";
import { motifColour } from "../shared/motif-shapes.js";
import { panel } from "../shared/result.js";
import { browser } from "../shared/tables.js";

const PLOTTED_NODES = 1000;

export async function motifFocus(result, motif) {
  const { clock, summary } = result;
  const filter = `motif:eq:${motif}`;
  const [byDelta, delays, drivers] = await Promise.all([
    result.rows("rates_by_delta", { filter }),
    result.rows("delays", { filter }),
    whoDrives(result, motif, filter),
  ]);
  const share = (text) => ({ title: text, tickformat: ".3~%", rangemode: "nonnegative" });
  const within = (row) => `within ${clock.duration(row.delta)}`;
  const between = (row) => `from ${clock.duration(row.lower)} to ${clock.duration(row.upper)}`;
  return [
    h("h2.part", title(motif)),
    columns(
      panel(
        result,
        "rates_by_delta",
        {
          title: "Rate by delta",
          filter: () => filter,
          about:
            "The share of events followed within each length of time. Bands are two standard deviations.",
        },
        plot(curves(byDelta, "delta", within), {
          xaxis: clock.durationAxis("Delta"),
          yaxis: share("Events followed"),
          ...rule(summary.delta, clock.duration(summary.delta)),
        }),
      ),
      panel(
        result,
        "delays",
        {
          title: "Delays",
          filter: () => filter,
          about:
            "When the first follow-up comes, in bins that double. Each bin is drawn at its upper end.",
        },
        plot(curves(delays, "upper", between), {
          xaxis: clock.durationAxis("Delay"),
          yaxis: share(summary.model ? "Training events" : "Events"),
        }),
      ),
    ),
    drivers,
  ];
}

function curves(rows, key, describe) {
  const x = column(rows, key);
  const curve = (series, values, more) => {
    const { name, colour, dash } = SERIES[series];
    const hovertext = rows.map((row, k) => tip(`${name}: ${percent(values[k])}`, describe(row)));
    return line(name, x, values, colour, { dash, hovertext, hoverinfo: "text", ...more });
  };
  const simulated = (series) => {
    const edge = (sign) =>
      rows.map(
        ({ [`${series}_mean`]: mean, [`${series}_sd`]: sd }) =>
          mean && Math.min(mean + sign * 2 * sd, 1),
      );
    return [
      ...band(x, edge(-1), edge(1), SERIES[series].colour),
      curve(series, column(rows, `${series}_mean`)),
    ];
  };
  return [
    simulated("null"),
    rows.length && "model_mean" in rows[0] ? simulated("model") : [],
    curve("data", column(rows, "observed"), { mode: "lines+markers", legendrank: 1 }),
  ];
}

async function whoDrives(result, motif, filter) {
  const rows = await result.rows("nodes", { filter, limit: PLOTTED_NODES });
  const [expected, rival] = result.summary.model ? ["expected", "model"] : ["null_expected", "null"];
  const cut =
    rows.length === PLOTTED_NODES ? ` The chart shows the ${number(PLOTTED_NODES)} busiest.` : "";
  const about = `Each node's own rate, for nodes with ten eligible events or more. Above the line, a node starts this motif more often than the ${rival} expects.${cut}`;
  const options = { title: "Who drives it", about, filter: () => filter };
  if (!rows.length) return panel(result, "nodes", options, note("No node has enough events."));

  const most = largest(column(rows, "eligible_events"));
  const style = {
    size: rows.map((row) => 4 + 12 * Math.sqrt(row.eligible_events / most)),
    opacity: 0.55,
    hovertext: rows.map((row) =>
      tip(
        row.node,
        `${"block" in row ? `Block ${row.block}, ` : ""}${count(row.eligible_events, "event")}`,
        `${percent(row.observed)} observed, ${percent(row[expected])} expected`,
      ),
    ),
  };
  const nodes = dots(
    "Nodes",
    column(rows, expected),
    column(rows, "observed"),
    motifColour(motif),
    style,
  );
  const share = (text) => ({ title: text, tickformat: ".3~%" });
  const layout = {
    xaxis: share(`Expected by the ${rival}`),
    yaxis: share("Observed"),
    showlegend: false,
  };
  const shown = [
    { key: "node" },
    { key: "block" },
    { key: "eligible_events", title: "Events" },
    { key: "observed", show: percent },
    { key: expected, title: "Expected", show: percent },
  ].filter(({ key }) => key in rows[0]);
  const list = await browser(result, "nodes", shown, { filter, sort: "-observed", limit: 8 });
  return panel(
    result,
    "nodes",
    options,
    columns(plot([diagonal(0, largest(column(rows, expected))), nodes], layout), h("div", list)),
  );
}
