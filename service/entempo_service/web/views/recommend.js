// Each node's likeliest next partners, and how the recommender did on the test events.

import { switcher, toolbar } from "../shared/choices.js";
import { figures, h, live } from "../shared/dom.js";
import { fixed, number, percent } from "../shared/format.js";
import { panel } from "../shared/result.js";
import { browser } from "../shared/tables.js";

const PARTNERS = [
  { key: "node" },
  { key: "rank" },
  { key: "partner" },
  { key: "probability", show: percent },
  { key: "new_pair", title: "Never met" },
];
const RANKS = [
  { key: "source" },
  { key: "target" },
  { key: "time" },
  { key: "rank" },
  { key: "recency_rank", title: "By the latest partner" },
];
const NONE = {
  all: "No partners are listed for a node of exactly this name.",
  new: "No listed partner is new. Check the node's name, or run again with a larger “Top”.",
};

export async function recommend(result) {
  const { summary } = result;
  const tested = summary.mrr !== null;
  const about =
    "Where each true receiver stood among all possible ones, given only earlier events. The mean of 1 / rank is the score above.";
  return [
    figures({
      "Test events": number(summary.test_events),
      "Mean reciprocal rank": tested && fixed(summary.mrr, 3),
      "Latest partner first": tested && fixed(summary.recency_mrr, 3),
      Chance: tested && fixed(summary.chance_mrr, 3),
      "In the first ten": tested && percent(summary.top_10),
    }),
    await partners(result),
    tested &&
      panel(
        result,
        "ranks",
        { title: "Ranks of the test events", about },
        await browser(result, "ranks", RANKS, { limit: 10 }),
      ),
  ];
}

async function partners(result) {
  const options = [
    ["all", "All partners"],
    ["new", "Never met"],
  ];
  const which = switcher("Pairs", "pairs", options);
  const node = h("input", { type: "search", placeholder: "Any" });
  const filter = () => [
    ...(node.value.trim() ? [`node:eq:${node.value.trim()}`] : []),
    ...(which.value === "new" ? ["new_pair:eq:true"] : []),
  ];
  const body = await live([which], () =>
    browser(result, "partners", PARTNERS, { filter: filter(), empty: NONE[which.value] }),
  );
  node.addEventListener("change", body.redraw);
  const about = "Were a node to send now, the chance that it goes to each of these.";
  return panel(
    result,
    "partners",
    { title: "Likeliest next partners", about, noticed: [null, "partners"], filter },
    toolbar(h("label.inline", h("span", "Node"), node), which),
    body,
  );
}
