// The three-event motifs as a grid: a row for each second event, and a column for each third.

import { BLUE, VERMILION, faded } from "../shared/colours.js";
import { h, note } from "../shared/dom.js";
import { number, pValue } from "../shared/format.js";
import { ratioText, threeEventDiagram } from "../shared/motif-shapes.js";
import { panel } from "../shared/result.js";

// The order of Paranjape, Benson and Leskovec's figure.
const SECOND = ["21", "12", "20", "02", "10", "01"];
const THIRD = ["01", "10", "02", "20", "12", "21"];
const DARKEST_RATIO = 30;

const place = ({ motif }) => {
  const [, second, third] = motif.split(" ");
  return THIRD.length * SECOND.indexOf(second) + THIRD.indexOf(third);
};

export async function threeEvents(result) {
  if (!result.has("three_events")) return null;
  const { summary, clock } = result;
  const rows = (await result.rows("three_events")).sort((a, b) => place(a) - place(b));
  const about = `Three events on two or three nodes within ${clock.duration(summary.delta)}: first grey, then blue, then black. Under each are its count and its ratio to the null.`;
  const whole = rows.length === SECOND.length * THIRD.length;
  const cells = rows.map((row) => cell(row, summary.directed));
  return panel(
    result,
    "three_events",
    { title: "Three-event motifs", about },
    h("div.scroll", { tabindex: 0 }, h(`ul.triples${whole ? ".whole" : ""}`, cells)),
    note(
      rows.some((row) => row.observed > 0)
        ? "▲ is over-represented and ▼ under-represented, with an adjusted p of at most 0.05."
        : "None occurs: the three events need three different times. Try a longer “Delta”.",
    ),
  );
}

function cell(row, directed) {
  const { motif, observed, ratio, over_represented: over, under_represented: under } = row;
  const size = Math.min(Math.abs(Math.log(ratio ?? Infinity)) / Math.log(DARKEST_RATIO), 1);
  const background = over || under ? faded(over ? VERMILION : BLUE, 0.08 + 0.3 * size) : "";
  const title = `${number(observed)} against ${number(row.null_mean)} ± ${number(row.null_sd, 2)} in the null; p ${pValue(row.p_value)}`;
  return h(
    "li",
    { title, style: { background } },
    threeEventDiagram(motif, directed),
    h("code", motif),
    h("strong", number(observed)),
    h("small", over && "▲ ", under && "▼ ", ratioText(row)),
  );
}
