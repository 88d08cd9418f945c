// Colours that stay apart for colour-blind readers: Okabe and Ito's, and Paul Tol's muted set.

import { h } from "./dom.js";

export const INK = "#1c2733";
export const GREY = "#8894a0";
export const PALE = "#c3ccd5";
export const BLUE = "#0072b2";
const ORANGE = "#e69f00";
export const GREEN = "#009e73";
export const VERMILION = "#d55e00";
export const CYCLE = [BLUE, VERMILION, GREEN, ORANGE, "#cc79a7", "#56b4e9"];
export const SERIES = {
  data: { name: "Data", colour: INK, dash: "solid" },
  model: { name: "Model", colour: BLUE, dash: "solid" },
  null: { name: "Null", colour: ORANGE, dash: "dash" },
};

const BLOCKS = [
  "#332288",
  "#88ccee",
  "#117733",
  "#ddcc77",
  "#cc6677",
  "#44aa99",
  "#882255",
  "#999933",
  "#aa4499",
];

export const faded = (colour, opacity) =>
  colour +
  Math.round(255 * opacity)
    .toString(16)
    .padStart(2, "0");

/** Colours for the blocks with the most of these nodes, grey for the rest, and their legend. */
export function blockColours(nodes) {
  const sizes = new Map();
  for (const { block } of nodes) sizes.set(block, (sizes.get(block) ?? 0) + 1);
  const names = [...sizes.keys()]
    .sort((a, b) => sizes.get(b) - sizes.get(a))
    .slice(0, BLOCKS.length);
  names.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const of = (block) => BLOCKS[names.indexOf(block)] ?? PALE;
  const keys = names.map((name) => [name, of(name)]);
  if (sizes.size > names.length) keys.push(["others", PALE]);
  const item = ([text, colour]) => h("li", h("i", { style: { background: colour } }), text);
  return { of, keys, legend: sizes.size > 1 && h("ul.legend", h("li", "Blocks"), keys.map(item)) };
}
