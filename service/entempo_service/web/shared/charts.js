// Charts by plotly.js, which loads when the first one is drawn.

import { GREY, INK, faded } from "./colours.js";
import { fill, h, problem } from "./dom.js";
import { column, largest, smallest } from "./format.js";
import { leaving } from "./route.js";
import { fileName, slug } from "./saving.js";
import { followZoom, forgetZoom } from "./zoom.js";

const NARROW = 560;
const PHONE = 380;
const CONFIG = {
  displaylogo: false,
  modeBarButtons: [["resetScale2d", "toImage"]],
  showTips: false,
};

export const BLUES = [
  [0, "#dcebf6"],
  [0.5, "#3f8fc5"],
  [1, "#08264d"],
];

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

/** plotly reads tags, entities and %{templates} in every label. All users' text goes through this. */
export const plain = (text) =>
  String(text).replace(/[&<>%$]/g, (sign) => `&#${sign.charCodeAt(0)};`);

/** Hover text from lines of plain text. */
export const tip = (...lines) => lines.map(plain).join("<br>");

function axis({ title, ...given } = {}) {
  return {
    title: { text: title, standoff: 10, font: { size: 12 } },
    automargin: true,
    zeroline: false,
    gridcolor: "#edf0f3",
    linecolor: "#c3ccd5",
    exponentformat: "none",
    separatethousands: true,
    ticklabelstandoff: 3,
    ...given,
  };
}

/** Stated outright, since plotly's own range collapses when the values are equal up to rounding. */
function logRange(traces, letter) {
  const values = traces.flatMap((trace) => trace[letter]).filter((value) => value > 0);
  const [low, high] = values.length ? [smallest(values), largest(values)].map(Math.log10) : [0, 1];
  const margin = Math.max(0.04 * (high - low), 0.1);
  return [low - margin, high + margin];
}

function layoutFor(traces, given, node) {
  const onPhone = node.clientWidth < PHONE;
  const layout = {
    width: node.clientWidth,
    height: node.clientHeight,
    margin: { l: 8, r: 12, t: 12, b: 8 },
    font: { family: getComputedStyle(node).fontFamily, size: 12, color: "#465361" },
    hoverlabel: { bgcolor: "#fff", bordercolor: GREY, font: { color: INK }, align: "left" },
    hovermode: "closest",
    // On a touch screen, dragging must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    xaxis: {},
    yaxis: {},
    ...given,
    legend: {
      orientation: "h",
      x: onPhone && given.yaxis?.visible !== false ? -0.2 : 0,
      y: 1.02,
      yanchor: "bottom",
      traceorder: "normal",
      ...given.legend,
    },
  };
  // Copies, since plotly writes each zoom into the ranges that it was given.
  for (const key of Object.keys(layout))
    if (/^[xy]axis/.test(key)) layout[key] = structuredClone(axis(layout[key]));
  for (const letter of "xy") {
    const own = layout[`${letter}axis`];
    if (own.type === "log") own.range = logRange(traces, letter);
  }
  // More labels would touch, or be turned on their side and squeeze the chart.
  for (const own of [layout.xaxis, layout.xaxis2])
    if (onPhone && own && own.type !== "log") Object.assign(own, { nticks: 4, tickangle: 0 });
  return layout;
}

/** The title of a chart's card, and its caption where the card has several. */
function nameOf(node) {
  const caption = node.closest("figure")?.querySelector("figcaption strong")?.textContent;
  return slug(node.closest(".card")?.getAttribute("aria-label"), caption);
}

/** `layout` may be a function of whether the chart is narrow. Its height comes from `size` in CSS. */
export function plot(traces, layout, size = "medium") {
  const node = h(`div.plot.${size}`, { "aria-busy": "true" });
  const data = traces.flat().filter(Boolean);
  const signal = leaving();
  let name;
  const draw = async () => {
    const Plotly = await plotly();
    if (!node.isConnected) {
      // Within one view, a chart leaves for one of other data, which its zoom would not suit.
      if (name && !signal.aborted) forgetZoom(name);
      return node.data && Plotly.purge(node);
    }
    name = nameOf(node);
    const given = typeof layout === "function" ? layout(node.clientWidth < NARROW) : layout;
    const toImageButtonOptions = { format: "svg", filename: fileName(name) };
    node.removeAllListeners?.("plotly_relayout");
    await Plotly.react(node, data, layoutFor(data, given, node), {
      ...CONFIG,
      toImageButtonOptions,
    });
    if (!signal.aborted) await followZoom(Plotly, node, name);
  };
  // Called when the chart joins the page, changes size, and leaves.
  new ResizeObserver(async () => {
    await draw().catch((error) => fill(node, problem(error)));
    if (node.isConnected) node.ariaBusy = "false";
  }).observe(node);
  return node;
}

/** A logarithmic axis for counts, with ticks at 1, 3, 10, 30 and so on. */
export function countAxis(title) {
  const tickvals = Array.from({ length: 11 }, (_, k) =>
    [1, 3].map((digit) => Number(`${digit}e${k - 2}`)),
  ).flat();
  const short = new Intl.NumberFormat("en", { notation: "compact" });
  return { title, type: "log", tickvals, ticktext: tickvals.map(short.format) };
}

export const iterationAxis = (count) => ({ title: "Iteration", dtick: Math.ceil(count / 8) });

export function line(name, x, y, colour, { dash, width = 2, shape, ...more } = {}) {
  return { name, x, y, mode: "lines", line: { color: colour, dash, width, shape }, ...more };
}

/** One value for each bin between `edges`. */
export function steps(name, edges, values, colour, more) {
  return line(name, edges, [...values, values.at(-1)], colour, { shape: "hv", ...more });
}

export function dots(name, x, y, colour, { size = 8, symbol, opacity, hovertext, ...more } = {}) {
  const marker = { color: colour, size, symbol, opacity };
  return {
    name,
    x,
    y,
    mode: "markers",
    marker,
    ...(hovertext && { hovertext, hoverinfo: "text" }),
    ...more,
  };
}

/** Entries for a chart's own legend, which its download keeps, from [text, colour] pairs. */
export const legendKeys = (keys) =>
  keys.map(([text, colour]) => dots(plain(text), [null], [null], colour, { hoverinfo: "skip" }));

export function band(x, lower, upper, colour, more) {
  const edge = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip", showlegend: false };
  return [
    { ...edge, y: lower },
    { ...edge, y: upper, fill: "tonexty", fillcolor: faded(colour, 0.18), ...more },
  ];
}

export function whiskers(above, below, colour) {
  return {
    array: above,
    arrayminus: below,
    symmetric: false,
    color: colour,
    thickness: 1.5,
    width: 4,
  };
}

/** Where two quantities are equal. */
export function diagonal(from, to) {
  const style = { dash: "dot", width: 1, hoverinfo: "skip", showlegend: false };
  return line("Equal", [from, to], [from, to], GREY, style);
}

/** A vertical rule with a caption, to spread into a layout. */
export function rule(x, text, xref = "x") {
  const style = { color: INK, width: 1, dash: "dash" };
  return {
    shapes: [
      {
        type: "line",
        xref,
        yref: "paper",
        x0: x,
        x1: x,
        y0: 0,
        y1: 1,
        line: style,
        label: caption(text),
      },
    ],
  };
}

function caption(text) {
  return {
    text,
    textangle: 0,
    textposition: "end",
    xanchor: "left",
    yanchor: "top",
    padding: 4,
    font: { size: 11 },
  };
}

/** The name above one part of a chart that has several. */
export function partTitle(text, xref, yref) {
  const at = {
    xref: `${xref} domain`,
    yref: `${yref} domain`,
    x: 0,
    y: 1,
    xanchor: "left",
    yanchor: "bottom",
  };
  return { ...at, text, showarrow: false, font: { color: INK, weight: 600 } };
}

/** Empirical minus uniform quantiles, with the band that a right model stays in. */
export function quantilePlot(rows, colour) {
  const x = column(rows, "uniform");
  const traces = [
    band(x, column(rows, "lower"), column(rows, "upper"), INK),
    line("Difference", x, column(rows, "difference"), colour, { hoverinfo: "x+y" }),
  ];
  const yaxis = { title: "Empirical − uniform", hoverformat: ".3f" };
  const xaxis = { title: "Uniform quantile", range: [0, 1], hoverformat: ".3f" };
  return plot(traces, { showlegend: false, xaxis, yaxis }, "small");
}
