// The reconstructed network at a threshold of probability, drawn and to download.

import { toolbar } from "../shared/choices.js";
import { dots, legendKeys, line, plot, tip } from "../shared/charts.js";
import { INK, blockColours, faded } from "../shared/colours.js";
import { button, h, live, note } from "../shared/dom.js";
import { column, count, largest, number, sum } from "../shared/format.js";
import { panel } from "../shared/result.js";
import { place, remember } from "../shared/route.js";
import { fileName, saveBlob } from "../shared/saving.js";
import { graphml } from "./graphml.js";
import { tieLayout } from "./tie-layout.js";

const DRAWN_NODES = 400;
const LOADED_TIES = 50_000;
const PULLS_IN_LAYOUT = 0.01;

const above = (threshold) => `probability:gt:${threshold}`;
const isProbability = (value) => value > 0 && value < 1;

export async function tieNetwork(result) {
  const nodes = await result.rows("nodes", { sort: "-expected_degree", limit: DRAWN_NODES });
  const index = new Map(nodes.map(({ node }, k) => [node, k]));
  const linksAbove = async (threshold) => {
    const query = { filter: above(threshold), columns: "source,target,probability" };
    const { rows, total } = await result.page("ties", { ...query, limit: LOADED_TIES });
    const links = rows
      .filter(({ source, target }) => index.has(source) && index.has(target))
      .map((tie) => [index.get(tie.source), index.get(tie.target), tie.probability]);
    return { links, total };
  };
  const places = tieLayout(column(nodes, "block"), (await linksAbove(PULLS_IN_LAYOUT)).links);

  const [likeliest] = await result.rows("ties", { sort: "-probability", limit: 1 });
  const threshold = thresholdControl(result.summary.threshold);
  const chart = await live([threshold], async () => {
    const { value } = threshold;
    const [{ links, total }, unmet] = await Promise.all([
      linksAbove(value),
      silentAbove(result, value),
    ]);
    return [
      drawing(nodes, places, links),
      note(
        `Above ${value}: ${count(total, "pair")} that met`,
        links.length < total && ` (${number(links.length)} drawn, and all in the downloads)`,
        unmet && `, and ${unmet} that never did (neither drawn nor downloaded)`,
        ".",
        !total && likeliest && ` The likeliest pair that met has ${number(likeliest.probability)}.`,
      ),
    ];
  });
  const save = async () => {
    const { value } = threshold;
    const tables = [result.allRows("nodes"), result.allRows("ties", { filter: above(value) })];
    saveBlob(graphml(...(await Promise.all(tables))), `${fileName("ties above", value)}.graphml`);
  };
  const cut =
    nodes.length < result.summary.nodes
      ? ` The server picked the ${nodes.length} of ${number(result.summary.nodes)} nodes with the most ties.`
      : "";
  const options = {
    title: "The network of ties",
    about: `A line joins two nodes whose tie is more probable than the threshold.${cut}`,
    noticed: [null, "ties", "nodes", "silent_pairs"],
    filter: () => above(threshold.value),
  };
  const actions = h("div.actions", button("GraphML", save, { tone: "quiet" }));
  return panel(result, "ties", options, toolbar(threshold, actions), chart);
}

/** How many pairs that never met pass the threshold, as text. Empty if none does. */
async function silentAbove(result, threshold) {
  const filter = above(threshold);
  if (result.summary.prior !== "neighbourhood") {
    const total = sum(column(await result.rows("silent_pairs", { filter }), "pairs"));
    return total ? number(total) : "";
  }
  const { total } = await result.page("candidates", { filter, limit: 1 });
  const all = total === result.tables.candidates.rows;
  return total ? `${all ? "at least " : ""}${number(total)}` : "";
}

/** A slider, and beside it a field for the values between and beyond its steps. */
function thresholdControl(preferred) {
  const linked = Number(place().query.get("threshold"));
  const value = isProbability(linked) ? linked : preferred;
  const slider = h("input", { type: "range", min: 0.01, max: 0.99, step: 0.01, value });
  const field = h("input.short", { inputmode: "decimal", "aria-label": "Exact threshold", value });
  const node = [h("label.inline", h("span", "Threshold"), slider), field];
  const control = { value, node, listen: (listener) => (control.changed = listener) };
  const choose = ({ target }) => {
    const typed = Number(target.value.replace(",", "."));
    field.setCustomValidity(isProbability(typed) ? "" : "Give a probability between 0 and 1.");
    if (!field.reportValidity()) return;
    control.value = slider.value = field.value = typed;
    remember("threshold", typed);
    control.changed();
  };
  slider.addEventListener("input", () => (field.value = slider.value));
  for (const input of [slider, field]) input.addEventListener("change", choose);
  return control;
}

function drawing(nodes, places, links) {
  const colours = blockColours(nodes);
  const ends = (axis) => links.flatMap(([a, b]) => [places[a][axis], places[b][axis], null]);
  const scale = innerWidth < 640 ? 0.65 : 1;
  const most = largest(column(nodes, "expected_degree")) || 1;
  const style = {
    size: nodes.map((node) => scale * (5 + 8 * Math.sqrt(node.expected_degree / most))),
    opacity: 1,
    showlegend: false,
    hovertext: nodes.map((node) =>
      tip(
        node.node,
        `Block ${node.block}`,
        `About ${number(node.expected_degree, 2)} ties among ${count(node.partners, "partner")}`,
      ),
    ),
  };
  const traces = [
    line("Ties", ends(0), ends(1), faded(INK, links.length > 1500 ? 0.12 : 0.25), {
      width: 0.8,
      hoverinfo: "skip",
      showlegend: false,
    }),
    dots(
      "Nodes",
      column(places, 0),
      column(places, 1),
      column(nodes, "block").map(colours.of),
      style,
    ),
    legendKeys(colours.keys),
  ];
  const layout = {
    showlegend: colours.keys.length > 1,
    legend: { title: { text: "Blocks" }, itemclick: false, itemdoubleclick: false },
    xaxis: { visible: false },
    yaxis: { visible: false },
  };
  return plot(traces, layout, "network");
}
