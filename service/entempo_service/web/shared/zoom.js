// A chart's zoom and legend, kept in the address as in zoom.activity=xaxis~0~50.

import { place, remember } from "./route.js";

const PREFIX = "zoom.";

export const isZoom = (key) => key.startsWith(PREFIX);
export const forgetZoom = (chart) => remember(PREFIX + chart, null);

function rangesOf({ layout }) {
  const axes = Object.entries(layout).filter(([name]) => /^[xy]axis/.test(name));
  return axes.map(([name, { range = [] }]) => [name, ...range].join("~"));
}

/** Call on a chart that was just drawn whole, since a double click returns to that. */
export async function followZoom(Plotly, node, chart) {
  const whole = rangesOf(node);
  const linked = (place().query.get(PREFIX + chart) ?? "")
    .split("_")
    .map((part) => part.split("~"))
    .filter(([name, ...range]) => /^[xy]axis/.test(name) && node.layout[name] && range.length === 2)
    .map(([name, ...range]) => [`${name}.range`, range.map((end) => (isNaN(end) ? end : +end))]);
  if (linked.length) await Plotly.relayout(node, Object.fromEntries(linked));
  node.on("plotly_relayout", () => {
    const zoomed = rangesOf(node).filter((range) => !whole.includes(range));
    remember(PREFIX + chart, zoomed.join("_") || null);
  });
}

/** The address lists the traces that were switched from their `usual` state, as in legend.x=1_3. */
export async function followLegend(Plotly, node, chart, usual) {
  const key = `legend.${chart}`;
  const switched = place().query.get(key)?.split("_");
  const other = (visible) => (visible === true ? "legendonly" : true);
  const linked = (visible, k) => (switched.includes(String(k)) ? other(visible) : visible);
  if (switched) await Plotly.restyle(node, { visible: usual.map(linked) });
  node.on("plotly_restyle", () => {
    const changed = node.data.flatMap(({ visible = true }, k) => (visible === usual[k] ? [] : k));
    remember(key, changed.join("_") || null);
  });
}
