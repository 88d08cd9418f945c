// Building the page. Text only ever becomes text nodes, so nothing a user wrote is markup.

import { address, leaving } from "./route.js";
import { explanation } from "./wording.js";

const isShown = (child) => child !== null && child !== undefined && child !== false;
const shown = (children) => children.flat(Infinity).filter(isShown);

function build(node, classes, parts) {
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice("on".length), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (isShown(value)) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...shown(parts));
  return node;
}

/** h("p.note", {attributes}, ...children). Attributes are optional, and false children vanish. */
export function h(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, parts);
}

export function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

export function fill(node, ...children) {
  node.replaceChildren(...shown(children));
  return node;
}

export const isAbort = (error) => error.name === "AbortError";
export const problem = (error) => h("p.problem", { role: "alert" }, explanation(error));
export const note = (...text) => h("p.note", text);
export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);
export const link = (path, text, attributes) =>
  h("a", { href: address(path), ...attributes }, text);
export const columns = (...cards) => h("div.columns", cards);
export const disclosure = (title, ...content) => h("details", h("summary", title), content);

export function heading(title, facts = [], above = null) {
  const line = shown(facts).map((fact) => h("span", fact));
  return h("div.heading", above && h("p.above", above), h("h1", title), h("p.meta", line));
}

export function card({ title, about, actions }, ...content) {
  const top = h("div.card-top", h("h2", title), actions && h("div.actions", actions));
  return h("section.card", { "aria-label": title }, top, about && h("p.about", about), content);
}

/** Pairs of a name and a value, as a row of large figures or as a plain list. */
export function figures(pairs, style = "figures") {
  const items = shown(
    Object.entries(pairs).map(([name, value]) => isShown(value) && { name, value }),
  );
  return h(
    `dl.${style}`,
    items.map(({ name, value }) => h("div", h("dt", name), h("dd", value))),
  );
}

/** Codes, each with its meaning beside it. Those that have none are left out. */
export function glossary(entries) {
  const entry = ([code, meaning]) => meaning && h("span", h("code", code), " ", meaning);
  return h("span.glossary", entries.map((each) => entry(each) || null));
}

export function toast(message) {
  const line = h("p", message);
  fill(document.getElementById("toast"), line);
  setTimeout(() => line.remove(), 8000 + 60 * message.length);
}

/** Runs `work` unless the control is already at it, and hands any error to `report`. */
export async function whileBusy(control, work, report = (error) => toast(explanation(error))) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    if (!isAbort(error)) report(error);
  } finally {
    control.ariaBusy = "false";
  }
}

export function button(text, work, { tone = "plain", ...attributes } = {}) {
  const onclick = () => whileBusy(node, work);
  const node = h(`button.${tone}`, { type: "button", onclick, ...attributes }, text);
  return node;
}

/** A part of the page that `render` draws now, and again when one of the choices changes. */
export async function live(choices, render) {
  const signal = leaving();
  const box = h("div.live", await render());
  let latest = 0;
  box.redraw = async () => {
    const turn = ++latest;
    box.ariaBusy = "true";
    const content = await (async () => render())().catch(problem);
    if (turn === latest && !signal.aborted) fill(box, content).ariaBusy = "false";
  };
  for (const choice of choices) choice.listen(box.redraw);
  return box;
}
