// Models as a grid: a row for each time layer and excitation, and a column for each mark layer.

import { BLUE, faded } from "../shared/colours.js";
import { h } from "../shared/dom.js";
import { distinct } from "../shared/format.js";

const GROUPS = { none: "No excitation", reply: "With replies", motifs: "With motif excitation" };

const breakable = (name) => name.split(/(?<=_)/).map((part) => [part, h("wbr")]);

/** Cells are shaded by the rank of `score`, since a few very poor models would flatten a scale. */
export function modelGrid(models, score, show) {
  const marks = distinct(models, "marks");
  const scores = [...new Set(models.map(score).filter((value) => value !== null))].sort(
    (a, b) => a - b,
  );

  // Of models that tie at the top, the one that the fit names comes first.
  const top = models.filter((model) => score(model) === scores.at(-1));
  const best = top.find((model) => model.best) ?? top[0];

  function cell(model) {
    if (!model) return h("td");
    const rank = (scores.indexOf(score(model)) + 1) / (scores.length || 1);
    const tags = [
      model === best && "best",
      model.featured && "featured",
      !model.stable && "unstable",
    ].filter(Boolean);
    const style = { background: faded(BLUE, 0.02 + 0.42 * rank ** 2) };
    return h(
      `td${tags.map((tag) => `.${tag}`).join("")}`,
      { style },
      show(model),
      tags.length > 0 && h("small.tags", tags.join(", ")),
    );
  }

  function group(excitation) {
    const own = models.filter((model) => model.excitation === excitation);
    const at = (time, layer) => own.find((model) => model.time === time && model.marks === layer);
    const row = (time) =>
      h(
        "tr",
        h("th", { scope: "row" }, breakable(time)),
        marks.map((layer) => cell(at(time, layer))),
      );
    const name = h(
      "th.group",
      { scope: "rowgroup", colspan: marks.length + 1 },
      GROUPS[excitation] ?? excitation,
    );
    return h("tbody", h("tr", name), distinct(own, "time").map(row));
  }

  const head = h(
    "tr",
    h("th", "Time \\ marks"),
    marks.map((layer) => h("th", { scope: "col" }, breakable(layer))),
  );
  return h(
    "div.scroll",
    { tabindex: 0 },
    h("table.grid", h("thead", head), distinct(models, "excitation").map(group)),
  );
}
