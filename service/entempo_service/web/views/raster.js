// Events by node or block through time: the data beside a model, on the same axes and colours.

import { named, switcher, toolbar } from "../shared/choices.js";
import { BLUES, partTitle, plain, plot, rule, tip } from "../shared/charts.js";
import { SERIES } from "../shared/colours.js";
import { live } from "../shared/dom.js";
import { capital, column, count, largest, modelName, number } from "../shared/format.js";
import { noticesOn } from "../shared/notices.js";
import { panel } from "../shared/result.js";

const DIRECTIONS = { out: "Outgoing events", in: "Incoming events", any: "Events" };
const LABELLED_ROWS = 24;

export async function raster(result) {
  const by = switcher(
    "Rows",
    "by",
    named(["node", "block"], (name) => `By ${name}`),
  );
  const bins = await result.rows("bins");
  const directions = result.summary.directed ? ["out", "in"] : ["any"];
  const panels = await live([by], async () => {
    const labels = column(await result.rows(`${by.value}s`), by.value);
    return Promise.all(
      directions.map((direction) => rasterPanel(result, bins, labels, by.value, direction)),
    );
  });
  return [noticesOn(result, null), toolbar(by), panels];
}

async function rasterPanel(result, bins, labels, by, direction) {
  const { clock, summary } = result;
  const filter = [`by:eq:${by}`, `direction:eq:${direction}`];
  const cells = await result.rows("raster", { filter, columns: "series,rank,bin,events" });
  const periods = bins.map((bin) => clock.range(bin.start, bin.end));
  const map = (series, axes) => {
    const [z, text] = [null, ""].map((blank) => labels.map(() => bins.map(() => blank)));
    for (const { rank, bin, events } of cells.filter((cell) => cell.series === series)) {
      z[rank - 1][bin - 1] = Math.log10(events);
      text[rank - 1][bin - 1] = tip(labels[rank - 1], count(events, "event"), periods[bin - 1]);
    }
    return {
      type: "heatmap",
      name: series,
      x: clock.edges(bins),
      y0: 1,
      z,
      text,
      hoverinfo: "text",
      hoverongaps: false,
      coloraxis: "coloraxis",
      ...axes,
    };
  };
  const traces = [map("data"), map("model", { xaxis: "x2", yaxis: "y2" })];
  const most = Math.max(largest(column(cells, "events")), 2);
  const width = clock.usualLength(bins);
  const forecast = summary.split_time === null ? "" : ", which is a forecast after the dashed line";
  const about = `Counted on the server in bins of about ${width}, with the ${by}s busiest in training on top. The model is one simulation of ${modelName(summary.model)}${forecast}.`;
  const options = {
    title: DIRECTIONS[direction],
    filter: () => filter,
    ...(direction !== "in" && { about, noticed: [`${by}s`] }),
  };
  return panel(
    result,
    "raster",
    options,
    plot(traces, (narrow) => layout(result, by, labels, most, narrow), "taller"),
  );
}

function layout({ clock, summary }, by, labels, most, narrow) {
  const every = Math.ceil(((narrow ? 2 : 1) * labels.length) / LABELLED_ROWS);
  const tickvals = labels.map((_, k) => k + 1).filter((rank) => (rank - 1) % every === 0);
  const room = narrow ? 8 : 14;
  const short = (label) => (label.length > room ? `${label.slice(0, room - 1)}…` : label);
  const frame = { showgrid: false, mirror: true };
  const rows = {
    ...frame,
    range: [labels.length + 0.5, 0.5],
    tickvals,
    ticktext: tickvals.map((rank) => plain(short(labels[rank - 1]))),
    ticklabelstandoff: 4,
  };
  const time = { ...clock.axis(), ...frame };
  const counts = [1, 3, 10, 30, 100, 300, 1e3, 1e4, 1e5, 1e6, 1e7].filter(
    (events) => events <= most,
  );
  const colorbar = {
    title: { text: "Events", side: narrow ? "right" : "top", font: { size: 12 } },
    thickness: 10,
    outlinewidth: 0,
    tickvals: counts.map(Math.log10),
    ticktext: counts.map((events) => number(events)),
  };
  return {
    margin: { l: 8, r: 8, t: 24, b: 8 },
    xaxis: { ...time, ...(narrow ? { title: "", showticklabels: false } : { domain: [0, 0.48] }) },
    xaxis2: { ...time, anchor: "y2", matches: "x", domain: [narrow ? 0 : 0.52, 1] },
    yaxis: {
      ...rows,
      title: narrow ? "" : `${capital(by)}s, busiest first`,
      domain: [narrow ? 0.53 : 0, 1],
    },
    yaxis2: {
      ...rows,
      anchor: "x2",
      matches: "y",
      domain: [0, narrow ? 0.47 : 1],
      showticklabels: narrow,
    },
    coloraxis: {
      colorscale: [[0, "#9cc7e6"], ...BLUES.slice(1)],
      cmin: 0,
      cmax: Math.log10(most),
      colorbar,
    },
    annotations: [partTitle(SERIES.data.name, "x", "y"), partTitle(SERIES.model.name, "x2", "y2")],
    shapes:
      summary.split_time === null
        ? []
        : ["x", "x2"].flatMap((axis) => rule(clock.x(summary.split_time), "", axis).shapes),
  };
}
