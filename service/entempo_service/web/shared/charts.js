// Draws the engine's figures with plotly.js, which loads when the first one is drawn.

import { fill, h, problem } from "./dom.js";
import { leaving } from "./route.js";
import { fileName } from "./saving.js";
import { followLegend, followZoom, forgetZoom } from "./zoom.js";

const PHONE = 420;
const LABEL_ON_PHONE = 18;

let loading;

function plotly() {
  loading ??= new Promise((resolve, reject) => {
    const onload = () => resolve(window.Plotly);
    const onerror = () => {
      loading = null;
      reject(new Error("The chart library did not load. Reload the page."));
    };
    document.head.append(h("script", { src: "web/plotly.js", onload, onerror }));
  });
  return loading;
}

/** An entity such as &#60; counts as one letter. */
function shortened(label) {
  const [letters, half] = [label.match(/&#\d+;|./gsu) ?? [], LABEL_ON_PHONE / 2];
  if (letters.length <= LABEL_ON_PHONE) return label;
  return [...letters.slice(0, half), "…", ...letters.slice(1 - half)].join("");
}

/** Without the title, which the card has. A copy, since plotly writes each zoom into it. */
function fitted(given, node) {
  const { title, ...layout } = structuredClone(given);
  Object.assign(layout, { width: node.clientWidth, height: node.clientHeight });
  layout.margin.t -= layout.meta.title_height;
  // On a touch screen, dragging must scroll the page.
  if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
  if (node.clientWidth >= PHONE) return layout;
  if (layout.yaxis.visible !== false) layout.legend.x = -0.2;
  if (layout.coloraxis) layout.coloraxis.showscale = false;
  // More labels would touch, or be turned on their side and squeeze the chart.
  if (layout.xaxis.type !== "log") Object.assign(layout.xaxis, { nticks: 4, tickangle: 0 });
  const byLine = (label) => label.split("<br>").map(shortened).join("<br>");
  layout.yaxis.ticktext &&= layout.yaxis.ticktext.map(byLine);
  return layout;
}

/** The picture is the chart as it stands, under the title that names what was chosen. */
function saveButton(Plotly, { title, meta }) {
  const click = ({ data, layout, _fullLayout: drawn }) => {
    // A legend of several lines has widened the top margin, and the title goes above that.
    const margin = { ...layout.margin, t: drawn._size.t + meta.title_height };
    return Plotly.downloadImage(structuredClone({ data, layout: { ...layout, title, margin } }), {
      format: "svg",
      filename: fileName(meta.title),
      width: layout.width,
      height: layout.height + meta.title_height,
    });
  };
  return { name: "save", title: "Download as SVG", icon: Plotly.Icons.camera, click };
}

/** `name` keeps the figure's zoom and legend apart from others' in the address. */
export function plot({ data, layout }, name) {
  const { title_height, square, min_width, max_width } = layout.meta;
  const height = `${layout.height - title_height}px`;
  const style = {
    height: square ? `min(${height}, 100vw)` : height,
    minWidth: min_width ? `${min_width}px` : "",
    maxWidth: max_width ? `${max_width}px` : "",
  };
  const node = h(`div.plot${square ? ".network" : ""}`, { "aria-busy": "true", style });
  const [signal, usual] = [leaving(), data.map(({ visible = true }) => visible)];
  let drawn = false;
  const draw = async () => {
    const Plotly = await plotly();
    if (!node.isConnected) {
      // Within one view, a chart leaves for one of other data, which its zoom would not suit.
      if (drawn && !signal.aborted) forgetZoom(name);
      return node.data && Plotly.purge(node);
    }
    drawn = true;
    for (const event of ["plotly_relayout", "plotly_restyle"]) node.removeAllListeners?.(event);
    const modeBarButtons = [["resetScale2d", saveButton(Plotly, layout)]];
    const config = { displaylogo: false, showTips: false, modeBarButtons };
    await Plotly.react(node, data, fitted(layout, node), config);
    if (signal.aborted) return;
    await followLegend(Plotly, node, name, usual);
    await followZoom(Plotly, node, name);
  };
  // Called when the chart joins the page, changes size, and leaves.
  new ResizeObserver(async () => {
    await draw().catch((error) => fill(node, problem(error)));
    if (node.isConnected) node.ariaBusy = "false";
  }).observe(node);
  return min_width ? h("div.scroll", { tabindex: 0 }, node) : node;
}
