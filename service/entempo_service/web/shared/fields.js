// One input for each kind of value that a JSON Schema of the catalogue can ask for.
// Each is {input, read}, and `read` gives undefined where the server's default should hold.

import { named, select } from "./choices.js";
import { fill, h } from "./dom.js";
import { lines, modelName, sameModel } from "./format.js";
import { conditions, periods } from "./row-fields.js";
import { session } from "./session.js";

const UNITS = { s: ["seconds", 1], min: ["minutes", 60], h: ["hours", 3600], d: ["days", 86400] };
const BY_NAME = { blocks, within, periods, where: conditions };
const COLUMN_OPTIONS = ["direction", "count", "session"];
const DEFAULT = ["", "Default"];

const unlessEmpty = (values) => (values.length ? values : undefined);
const isModel = (schema) => schema?.title === "ModelParams";

/** What cannot be read as a number goes to the server as typed, and its refusal says why. */
const numeric = (text) => (Number.isFinite(Number(text)) ? Number(text) : text);

/** `field` has a name, the `shapes` that it may take, a `fallback` and an `initial` value. */
export function inputFor(field, context) {
  const [shape] = field.shapes;
  if (Object.hasOwn(BY_NAME, field.name)) return BY_NAME[field.name](field, context);
  if (context.columns && COLUMN_OPTIONS.includes(field.name)) return columnOrNone(field, context);
  if (isModel(shape))
    return context.models ? fittedModel(field, context) : anyModel(field, context);
  if (isModel(shape.items)) return fittedModels(field, context);
  if (shape.items?.enum) return subset(shape.items.enum, field, context);
  if (shape.type === "array") return listed(field, shape.items.type === "array");
  if (shape.enum) return oneOf(shape.enum, field);
  if (shape.type === "boolean")
    return field.fallback === null ? oneOf([true, false], field) : flag(field);
  if (field.shapes.some(({ examples }) => examples?.includes("2h"))) return length(field, context);
  return scalar(field, context);
}

export const isGroup = (shape) => shape.properties && !isModel(shape);

function scalar({ shapes, fallback, initial }, { clock }) {
  const isText = shapes.some((shape) => shape.type === "string" && !("const" in shape));
  const isInstant = isText && shapes.some((shape) => shape.type === "number");
  const placeholder = fallback ?? (isInstant && clock?.perSecond ? "YYYY-MM-DD HH:MM" : null);
  const input = h("input", { placeholder, value: initial === fallback ? null : initial });
  const read = () => {
    const text = input.value.trim();
    if (!text) return undefined;
    return isText ? text : numeric(text);
  };
  return { input, read };
}

/** A length of time: an amount and a unit where the data has dates, and otherwise a number. */
function length({ initial, fallback }, { clock }) {
  const withoutUnits = (text) => text.replace(/ ?A number in the data's time unit[^.]*\./, "");
  const [amount, name = "h"] = inUnits(initial, clock);
  const input = h("input", { value: amount, placeholder: fallback });
  const options = Object.entries(UNITS).map(([key, [text]]) => [key, text]);
  const unit = clock?.perSecond && select(options, name, { "aria-label": "Unit" });
  const read = () => {
    const text = input.value.trim();
    if (!text) return undefined;
    return unit && Number.isFinite(Number(text)) ? text + unit.value : numeric(text);
  };
  if (!unit)
    return { input, read, help: (text) => `${withoutUnits(text)} In the file's time unit.` };
  return { input: h("span.joined", input, unit), read, help: withoutUnits };
}

/** [amount, unit] of text such as 2h, or of a number in the data's unit. */
function inUnits(given, clock) {
  if (typeof given === "string") return /^([\d.]+)(s|min|h|d)$/.exec(given)?.slice(1) ?? [given];
  if (given === null || !clock?.perSecond) return [given];
  const seconds = given / clock.perSecond;
  const name = Object.keys(UNITS).findLast((key) => seconds % UNITS[key][1] === 0) ?? "s";
  return [seconds / UNITS[name][1], name];
}

function among(values, initial, nothing) {
  const all = [...new Set([...values, initial ?? []].flat())];
  const input = select([["", nothing], ...named(all)], initial);
  return { input, read: () => input.value || undefined };
}

function within({ initial }, { attributes = [] }) {
  return among(attributes, initial, "Any pair is possible");
}

function columnOrNone({ initial }, { columns }) {
  return among([...columns, "none"], initial, "Found by its header");
}

function flag({ fallback, initial }) {
  const input = h("input", { type: "checkbox", checked: initial ?? fallback });
  return { input, read: () => (input.checked === fallback ? undefined : input.checked) };
}

function oneOf(values, { fallback, initial, description }) {
  const text = (value) => ({ true: "yes", false: "no" })[value] ?? value;
  const options = values.map((value) => [String(value), text(value)]);
  const input = select(
    fallback === null ? [DEFAULT, ...options] : options,
    String(initial ?? fallback),
  );
  const read = () => values.find((value) => String(value) === input.value && value !== fallback);
  return { input, read, help: () => helpOnChosen(input, values, description) };
}

/** Of a description like "a: One thing. b: Another.", only the part on the chosen value. */
function helpOnChosen(input, values, description = "") {
  const parts = description.split(new RegExp(`(?:^| )(${values.join("|")}): `));
  if (parts[0]) return description;
  const text = h("span");
  const update = () => fill(text, parts[parts.indexOf(input.value) + 1]);
  input.addEventListener("change", update);
  return update();
}

/** Leaves out the layers that need a direction, if the events have none. */
function applicable(names, { directed }) {
  const layers = Object.values(session.catalog.layers).flat();
  return names.filter(
    (name) => directed || !layers.find((layer) => layer.name === name)?.needs_direction,
  );
}

function subset(all, { initial }, context) {
  const names = applicable(all, context);
  const boxes = names.map((name) =>
    h("input", { type: "checkbox", checked: initial?.includes(name) ?? true }),
  );
  const read = () =>
    boxes.every((box) => box.checked) ? undefined : names.filter((_, k) => boxes[k].checked);
  return {
    input: h(
      "div.checks",
      names.map((name, k) => h("label", boxes[k], name)),
    ),
    read,
    several: true,
  };
}

function listed({ initial }, ofPairs) {
  const placeholder = ofPairs ? "One pair on each line: a,b" : "One on each line";
  const input = h(
    "textarea",
    { rows: 2, placeholder },
    initial?.map((item) => [item].flat().join("\t")).join("\n"),
  );
  const pair = (line) => line.split(line.includes("\t") ? "\t" : ",");
  return {
    input,
    read: () => unlessEmpty(ofPairs ? lines(input.value).map(pair) : lines(input.value)),
  };
}

function blocks({ initial }, { attributes = [] }) {
  const values = [...new Set([...attributes, initial ?? []].flat())];
  const text = (value) =>
    typeof value === "string" ? `Attribute: ${value}` : "The labels given before";
  const options = [["", "Found by Louvain"], ...values.map((value, k) => [String(k), text(value)])];
  const input = select(options, String(values.indexOf(initial)));
  return {
    input,
    read: () => values[input.value],
    help: () => "Groups of nodes. Attach node attributes to use your own.",
  };
}

const asModel = (asked) => ({ excitation: "none", ...asked });

function fittedModel({ initial }, { models, featured }) {
  const others = initial && !models.some((model) => sameModel(model, asModel(initial)));
  const offered = others ? [...models, asModel(initial)] : models;
  const input = select(
    offered.map((model, k) => [k, modelName(model)]),
    offered.findIndex((model) => sameModel(model, asModel(initial ?? featured))),
  );
  const read = () => (sameModel(offered[input.value], featured) ? undefined : offered[input.value]);
  return { input, read };
}

function fittedModels({ initial }, { models }) {
  const input = select(
    models.map((model, k) => [k, modelName(model)]),
    null,
    { multiple: true, size: 4 },
  );
  for (const option of input.options)
    option.selected = initial?.some((model) => sameModel(asModel(model), models[option.value]));
  return {
    input,
    read: () => unlessEmpty([...input.selectedOptions].map((option) => models[option.value])),
  };
}

function anyModel({ shapes: [shape], initial }, context) {
  const parts = Object.entries(shape.properties).map(([key, { enum: names }]) => [
    key,
    select([["", `(${key})`], ...named(applicable(names, context))], initial?.[key] ?? "", {
      "aria-label": key,
    }),
  ]);
  const read = () => {
    const given = parts
      .filter(([, input]) => input.value)
      .map(([key, input]) => [key, input.value]);
    return given.length ? Object.fromEntries(given) : undefined;
  };
  return {
    input: h(
      "span.joined",
      parts.map(([, input]) => input),
    ),
    read,
    several: true,
  };
}
