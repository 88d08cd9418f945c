// Each motif's rate through time, as a heat map under a strip of event counts.

import { BLUES, partTitle, plot, rule, steps, tip } from "../shared/charts.js";
import { BLUE, GREY, PALE } from "../shared/colours.js";
import { column, largest, percent, smallest, title } from "../shared/format.js";
import { panel } from "../shared/result.js";

export async function motifsInTime(result) {
  const { clock, summary } = result;
  const all = await result.rows("rates_by_time");
  const byMotif = summary.motifs.map((motif) => all.filter((row) => row.motif === motif));
  const [bins] = byMotif;
  const edges = clock.edges(bins);
  const [rival, rivalName] = summary.model ? ["model_mean", "Model"] : ["null_mean", "Null"];

  /** The data and their rival share a row's scale, so that their colours can be compared. */
  function scaled(rows, key) {
    const values = [...column(rows, "observed"), ...column(rows, rival)];
    const [low, high] = [smallest(values), largest(values)];
    return rows.map((row) => (row[key] === null ? null : (row[key] - low) / (high - low || 1)));
  }
  const map = (key, yaxis) => ({
    type: "heatmap",
    x: edges,
    y: summary.motifs.map(title),
    z: byMotif.map((rows) => scaled(rows, key)),
    text: byMotif.map((rows) =>
      rows.map((row) =>
        tip(`${title(row.motif)}: ${percent(row[key])}`, clock.range(row.start, row.end)),
      ),
    ),
    hoverinfo: "text",
    hoverongaps: false,
    ygap: 2,
    coloraxis: "coloraxis",
    yaxis,
  });
  const traces = [
    steps("Events in the data", edges, column(bins, "observed_events"), GREY, {
      width: 0,
      fill: "tozeroy",
      fillcolor: PALE,
    }),
    summary.model
      ? steps("Mean of the model", edges, column(bins, "model_events_mean"), BLUE, { width: 1.5 })
      : [],
    map("observed", "y2"),
    map(rival, "y3"),
  ];
  const rows = (domain) => ({ domain, autorange: "reversed", showgrid: false, ticksuffix: " " });
  const colorbar = {
    thickness: 10,
    len: 0.7,
    y: 0.35,
    outlinewidth: 0,
    tickvals: [0, 1],
    ticktext: ["lowest", "highest"],
  };
  const layout = (narrow) => ({
    xaxis: { ...clock.axis(), anchor: "y3", range: [edges[0], edges.at(-1)], showgrid: false },
    yaxis: { domain: [0.82, 1], title: "Events", rangemode: "tozero", nticks: 3 },
    yaxis2: rows([0.41, 0.75]),
    yaxis3: rows([0, 0.34]),
    coloraxis: { colorscale: BLUES, cmin: 0, cmax: 1, colorbar, showscale: !narrow },
    annotations: [partTitle("Data", "x", "y2"), partTitle(rivalName, "x", "y3")],
    ...(bins.at(-1).window === "forecast" && rule(clock.x(summary.split_time), "Forecast")),
  });
  const about = `Rates in ${bins.length} bins. Colours are scaled within each motif, from its lowest rate (light) to its highest (dark). Bins with few events are noisy, and those with none are blank.`;
  return panel(
    result,
    "rates_by_time",
    { title: "Motifs through time", about },
    plot(traces, layout, "taller"),
  );
}
