// What each motif is, in words and as a small diagram: a first event, and then its follow-up.

import { BLUE, CYCLE, GREY, INK } from "./colours.js";
import { svg } from "./dom.js";
import { MISSING, number } from "./format.js";

const MOTIFS = {
  repetition: { then: "ij", colour: CYCLE[0], meaning: "the same pair again" },
  reciprocity: { then: "ji", colour: CYCLE[1], meaning: "the recipient answers" },
  broadcast: { then: "ik", colour: CYCLE[2], meaning: "the sender turns to another" },
  convergence: { then: "kj", colour: CYCLE[3], meaning: "another turns to the recipient" },
  chain: { then: "jk", colour: CYCLE[4], meaning: "the recipient turns to another" },
  reverse_chain: { then: "ki", colour: CYCLE[5], meaning: "another turns to the sender" },
  shared_node: { then: "jk", colour: CYCLE[2], meaning: "one of the two meets another" },
};
const PLACES = { i: [14, 54], j: [86, 54], k: [50, 11] };
const RADIUS = 9;

export const motifMeaning = (motif) => MOTIFS[motif].meaning;
export const motifColour = (motif) => MOTIFS[motif].colour;

/** Of a row's observed value to its null's mean, which may be 0. */
export function ratioText({ ratio, observed }) {
  if (ratio === null) return observed ? "none in the null" : MISSING;
  return `${number(ratio)} ×`;
}

/** `lift` moves it sideways, to the same side whichever way it points. */
function arrow([from, to], lift, colour, directed) {
  const [[x, y], [toX, toY]] = [PLACES[from], PLACES[to]];
  const end = Math.hypot(toX - x, toY - y) - RADIUS - 3;
  const turn = (Math.atan2(toY - y, toX - x) * 180) / Math.PI;
  const head = directed ? `M${end - 5} -4L${end} 0L${end - 5} 4` : "";
  const transform = `translate(${x} ${y}) rotate(${turn}) translate(0 ${from < to ? lift : -lift})`;
  return svg("path", { d: `M${RADIUS + 3} 0H${end}${head}`, transform, stroke: colour });
}

function node(name, label = name) {
  const [x, y] = PLACES[name];
  return [svg("circle", { cx: x, cy: y, r: RADIUS }), svg("text", { x, y: y + 3.5 }, label)];
}

function diagram(arrows, nodes) {
  const viewBox = nodes.length > 2 ? "0 0 100 68" : "0 18 100 68";
  return svg("svg.diagram", { viewBox, "aria-hidden": "true" }, arrows, nodes);
}

export function motifDiagram(motif, directed) {
  const { then } = MOTIFS[motif];
  const lift = then.includes("k") ? 0 : 5;
  return diagram(
    [arrow("ij", lift, GREY, directed), arrow(then, -lift, motifColour(motif), directed)],
    [...(lift ? "ij" : "ijk")].map((name) => node(name)),
  );
}

/** For a name such as "01 10 02". Events on one pair lie side by side, the earliest on top. */
export function threeEventDiagram(motif, directed) {
  const events = motif.split(" ").map((event) => [...event].map((digit) => "ijk"[digit]));
  const pairs = events.map((event) => event.toSorted().join(""));
  const arrows = events.map((event, k) => {
    const alike = [0, 1, 2].filter((other) => pairs[other] === pairs[k]);
    const lift = 8 * (alike.indexOf(k) - (alike.length - 1) / 2);
    return arrow(event, lift, [GREY, BLUE, INK][k], directed);
  });
  const nodes = [...(motif.includes("2") ? "ijk" : "ij")];
  return diagram(
    arrows,
    nodes.map((name, k) => node(name, String(k))),
  );
}
