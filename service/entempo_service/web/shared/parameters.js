// What the catalogue's schemas say of a parameter. `shapes` are the types that it may take.

import { session } from "./session.js";

export const isLength = (shapes) => shapes.some(({ examples }) => examples?.includes("2h"));
export const isText = (shapes) =>
  shapes.some((shape) => shape.type === "string" && !("const" in shape) && !shape.enum);
export const isInstant = (shapes) =>
  isText(shapes) && !isLength(shapes) && shapes.some(({ type }) => type === "number");

export const namesModel = (schema) =>
  [schema, schema.items, ...(schema.anyOf ?? [])].some((s) => s?.$ref?.endsWith("/ModelChoice"));

/** The shapes of each parameter that has this name, in any job kind or reading. */
export function parametersNamed(name) {
  const { kinds = [], read_options: read, attribute_options: attributes } = session.catalog ?? {};
  return [read, session.catalog?.append_options, attributes, ...kinds]
    .flatMap((each) => each?.params ?? [])
    .flatMap((schema) => [schema, ...Object.values(schema.$defs ?? {})])
    .filter(({ properties = {} }) => Object.hasOwn(properties, name))
    .map(({ properties }) => properties[name].anyOf ?? [properties[name]]);
}
