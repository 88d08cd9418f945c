// Inputs for lists whose items have several parts: observation periods, and conditions on rows.

import { named, select } from "./choices.js";
import { button, h } from "./dom.js";
import { lines } from "./format.js";

const DAY = 86_400_000;
const OPERATORS = [
  ["eq", "is"],
  ["ne", "is not"],
  ["in", "is one of (a,b)"],
  ["contains", "contains"],
  ["lt", "is below"],
  ["le", "is at most"],
  ["gt", "is above"],
  ["ge", "is at least"],
  ["null", "is empty (true or false)"],
];

/** Rows that can be added and removed. `inputsOf` makes one row's inputs from its values. */
function rowEditor(initial, inputsOf) {
  const rows = h("div.rows");
  const changed = () => rows.dispatchEvent(new Event("input", { bubbles: true }));
  const add = (values = []) => {
    const remove = () => {
      row.remove();
      changed();
    };
    const row = h("div.toolbar", inputsOf(values), button("Remove", remove, { tone: "quiet" }));
    rows.append(row);
    changed();
    return row;
  };
  initial?.forEach(add);
  const values = () =>
    [...rows.children].map((row) =>
      [...row.querySelectorAll("input, select")].map((input) => input.value.trim()),
    );
  const adder = (text, valuesOf = () => []) =>
    button(text, () => add(valuesOf()).firstChild.focus(), { tone: "quiet" });
  return { rows, add, adder, values };
}

/** The same time of day, a day later. Other text stays. */
function dayAfter(text) {
  const next = (date) => new Date(Date.parse(date) + DAY).toJSON()?.slice(0, date.length) ?? date;
  return text.replace(/^\d{4}-\d\d-\d\d/, next);
}

export function periods({ initial }, { clock }) {
  const placeholder = clock?.perSecond ? "YYYY-MM-DD HH:MM" : null;
  const editor = rowEditor(initial, (values) =>
    ["Start of a period", "End of a period"].map((label, k) =>
      h("input", {
        "aria-label": label,
        placeholder: placeholder ?? label,
        value: values[k],
        onpaste,
      }),
    ),
  );
  function onpaste(event) {
    const pasted = lines(event.clipboardData.getData("text")).map((line) => line.split(/[\t,;]/));
    if (!pasted.length || pasted.some((pair) => pair.length !== 2)) return;
    event.preventDefault();
    event.target.parentNode.remove();
    pasted.forEach(editor.add);
  }
  const nextDay = () => editor.values().at(-1)?.map(dayAfter);
  const adders = [
    editor.adder("Add a period"),
    placeholder && editor.adder("Repeat on the next day", nextDay),
  ];
  const read = () => {
    const given = editor.values().filter((pair) => pair.some(Boolean));
    return given.length ? given : undefined;
  };
  return {
    input: h("div.rows", editor.rows, h("div.toolbar", adders)),
    read,
    help: () =>
      "When anybody watched. No other time counts. Two columns can be pasted into a field.",
    several: true,
  };
}

/** Each is COLUMN:OPERATOR:VALUE. `columns` are the file's, by name or number, where known. */
export function conditions({ initial }, { columns }) {
  const parts = new RegExp(`^(.*?):(${OPERATORS.map(([name]) => name).join("|")}):(.*)$`, "s");
  const given = initial?.map((condition) => parts.exec(condition)?.slice(1) ?? [condition]);
  const editor = rowEditor(given, ([column, operator, value]) => [
    columns
      ? select(named([...new Set([...columns, column ?? []].flat())]), column, {
          "aria-label": "Column",
        })
      : h("input", { "aria-label": "Column", placeholder: "Column", value: column }),
    select(OPERATORS, operator, { "aria-label": "Comparison" }),
    h("input", { "aria-label": "Value", placeholder: "Value", value }),
  ]);
  const read = () => {
    const all = editor.values().map((values) => values.join(":"));
    return all.length ? all : undefined;
  };
  return {
    input: h("div.rows", editor.rows, h("div.toolbar", editor.adder("Add a condition"))),
    read,
    help: () => "Only the rows that meet every condition become events.",
    several: true,
  };
}
