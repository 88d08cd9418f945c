// The input for a list of effects: lines of text, and a menu of those that the data allows.

import { named, select } from "./choices.js";
import { h } from "./dom.js";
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
  const text = h(
    "textarea",
    { rows: 5, placeholder: usual.join(", "), "aria-label": "Effects, one on each line" },
    initial?.join("\n"),
  );
  const add = () => {
    const chosen = menu.value === "*" ? usual : [menu.value];
    text.value = [...new Set([...lines(text.value), ...chosen])].join("\n");
    text.scrollTop = text.scrollHeight;
    text.dispatchEvent(new Event("input", { bubbles: true }));
    menu.value = "";
  };
  const menu = select([["", "Add an effect…"], ["*", "All the usual ones"], ...named(offered)], "", {
    onchange: add,
    "aria-label": "Add an effect",
  });
  return {
    input: h("div.rows", text, menu),
    read: () => (lines(text.value).length ? lines(text.value) : undefined),
    help: () =>
      "One on each line, or none for the usual ones. Add :count or :share to a count, and write an interaction as inertia*same:class.",
    several: true,
  };
}
