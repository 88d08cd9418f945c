// Forms, and those that are built from the catalogue's schemas.

import { disclosure, fill, h, problem, whileBusy } from "./dom.js";
import { applies, inputFor, isGroup } from "./fields.js";
import { inPageWords, labelOf } from "./wording.js";

let helpTexts = 0;

/** A labelled input. `several` says that it holds more than one control. */
export function labelled(text, input, help, several = false) {
  const id = `help-${++helpTexts}`;
  const small = help && h("small", { id }, help);
  if (several)
    return h("fieldset.field.wide", { "aria-describedby": id }, h("legend", text), input, small);
  if (help) (input.querySelector("input") ?? input).setAttribute("aria-describedby", id);
  const label =
    input.type === "checkbox" ? h("label.check", input, text) : h("label", h("span", text), input);
  return h("div.field", label, small);
}

/** A form that shows what `submit` throws, and keeps what was typed. */
export function form(content, action, submit, tone = "primary") {
  const [send, said] = [h(`button.${tone}`, action), h("div")];
  const onsubmit = (event) => {
    event.preventDefault();
    fill(said);
    whileBusy(send, submit, (error) => fill(said, problem(error)));
  };
  return h("form", { onsubmit }, content, said, h("div.toolbar", send));
}

/** The schema's values, with those of nested objects brought to the top under dotted paths. */
function flatten(schema, definitions, defaults, initial, above = []) {
  const resolve = (shape) => {
    const found = definitions?.[shape.$ref?.split("/").pop()] ?? shape;
    return found.items ? { ...found, items: resolve(found.items) } : found;
  };
  return Object.entries(schema.properties).flatMap(([name, property]) => {
    const shapes = (property.anyOf ?? [property])
      .map(resolve)
      .filter((shape) => shape.type !== "null");
    const path = [...above, name];
    if (isGroup(shapes[0]))
      return flatten(shapes[0], definitions, defaults?.[name], initial?.[name], path);
    const values = { fallback: defaults?.[name] ?? null, initial: initial?.[name] ?? null };
    return {
      name,
      path,
      key: path.join("."),
      shapes,
      description: property.description,
      ...values,
    };
  });
}

/**
 * The inputs for one of the catalogue's {params, defaults}, as {node, read}.
 * `common` keys come first, `hidden` ones not at all, and the others fold away under `more`, with `extra`.
 */
export function settings(
  { params, defaults },
  { common = [], hidden = [], more = "More settings", extra, initial, context = {} },
) {
  const fields = flatten(params, params.$defs, defaults, initial)
    .filter((field) => !hidden.includes(field.path[0]) && applies(field, context))
    .map((field) => ({ ...field, ...inputFor(field, context) }));
  const draw = ({ key, input, description = "", help = String, several }) =>
    labelled(labelOf(key), input, help(inPageWords(description)), several);
  const first = common.flatMap((key) => fields.filter((field) => field.key === key));
  const rest = fields.filter((field) => !first.includes(field));
  const read = () => {
    const values = {};
    for (const { path, name, read: valueOf } of fields) {
      const value = valueOf();
      if (value !== undefined)
        path.slice(0, -1).reduce((group, key) => (group[key] ??= {}), values)[name] = value;
    }
    return values;
  };
  const folded = rest.length > 0 && disclosure(more, h("div.fields", rest.map(draw), extra));
  // No choice that will be sent is out of sight.
  if (folded) folded.open = rest.some((field) => field.read() !== undefined);
  return { node: [first.length > 0 && h("div.fields", first.map(draw)), folded], read };
}
