// The input for a list of effects: lines of text, and a menu of those that the data allows.

import { select } from "./choices.js";
import { fill, glossary, h } from "./dom.js";
import { lines, networkKind } from "./format.js";

const ON_CALENDAR = ["hour", "weekday", "weekend"];

export function effectList({ shapes: [shape], initial }, context) {
  const { all, usual } = shape["x-effects"][networkKind(context).toLowerCase()];
  const { attributes = [], pairAttributes = [], clock } = context;
  const offered = all.flatMap((name) => {
    if (ON_CALENDAR.includes(name)) return clock?.perSecond ? [name] : [];
    if (!shape["x-of-attributes"].includes(name)) return [name];
    return (name === "pair" ? pairAttributes : attributes).map((each) => `${name}:${each}`);
  });
  // An attribute's own name may hold a comma.
  const commaFree = ![...attributes, ...pairAttributes].some((name) => name.includes(","));
  const parts = (line) => line.split(commaFree ? "," : new RegExp(`, *(?=(?:${all.join("|")})\\b)`));
  const listed = () => lines(lines(text.value).flatMap(parts).join("\n"));
  const meaningOf = (effect) => shape["x-meanings"][effect.split(":")[0].trim()];
  const meanings = h("div");
  const explain = () => {
    const codes = (listed().length ? listed() : usual).flatMap((effect) => effect.split("*"));
    fill(meanings, glossary([...new Set(codes)].map((code) => [code, meaningOf(code)])));
  };
  const text = h(
    "textarea",
    { rows: 3, placeholder: usual.join(", "), "aria-label": "List of effects", oninput: explain },
    initial?.join("\n"),
  );
  const add = () => {
    const chosen = menu.value === "*" ? usual : [menu.value];
    text.value = [...new Set([...listed(), ...chosen])].join("\n");
    text.scrollTop = text.scrollHeight;
    text.dispatchEvent(new Event("input", { bubbles: true }));
    menu.value = "";
  };
  const options = offered.map((effect) => [effect, `${effect} – ${meaningOf(effect)}`]);
  const menu = select([["", "Add an effect…"], ["*", "All the usual ones"], ...options], "", {
    onchange: add,
    "aria-label": "Add an effect",
  });
  explain();
  return {
    input: h("div.rows", text, menu, meanings),
    read: () => (listed().length ? listed() : undefined),
    help: () =>
      "On lines or between commas, or none for the usual ones. Add :count or :share to a count, and write an interaction as inertia*same:class.",
    several: true,
  };
}
