// Controls that choose what a view shows. Each keeps its value in the address.

import { h } from "./dom.js";
import { place, remember } from "./route.js";

/** `options` are [value, text] pairs. The result has `value`, `set` and `listen`. */
export function choice(key, options, preferred) {
  const values = options.map(([value]) => value);
  const listeners = [];
  return {
    value: [place().query.get(key), preferred].find((value) => values.includes(value)) ?? values[0],
    listen: (listener) => listeners.push(listener),
    set(value) {
      this.value = value;
      remember(key, value || null);
      for (const listener of listeners) listener();
    },
  };
}

export function select(options, chosen, attributes = {}) {
  const option = ([value, text]) => h("option", { value, selected: value === chosen }, text);
  return h("select", attributes, options.map(option));
}

export function menu(label, key, options, preferred) {
  const state = choice(key, options, preferred);
  const onchange = (event) => state.set(event.target.value);
  state.node = h("label.inline", h("span", label), select(options, state.value, { onchange }));
  return state;
}

/** Radio buttons that look like one bar. */
export function switcher(label, key, options, preferred, style = "switcher") {
  const state = choice(key, options, preferred);
  const radio = ([value, content]) => {
    const checked = value === state.value;
    const input = h("input", {
      type: "radio",
      name: key,
      value,
      checked,
      onchange: () => state.set(value),
    });
    return h("label", input, content);
  };
  state.node = h(`div.${style}`, { role: "radiogroup", "aria-label": label }, options.map(radio));
  return state;
}

export const toolbar = (...items) =>
  h(
    "div.toolbar",
    items.map((item) => item?.node ?? item),
  );
export const named = (values, name = String) => values.map((value) => [value, name(value)]);

/** Any text, which counts once it is entered. */
export function search(label, key, type) {
  const state = choice(key, []);
  state.value = place().query.get(key) ?? "";
  const onchange = ({ target }) => state.set(target.value.trim());
  const input = h("input", { type, placeholder: "Any", value: state.value, onchange });
  state.node = h("label.inline", h("span", label), input);
  return state;
}

/** A slider, and beside it a field for the values between and beyond its steps. */
export function probability(label, key, preferred) {
  const holds = (text) => Number(text) > 0 && Number(text) < 1;
  const state = choice(key, []);
  const value = (state.value = [place().query.get(key), preferred].find(holds));
  const slider = h("input", { type: "range", min: 0.01, max: 0.99, step: 0.01, value });
  const exact = { inputmode: "decimal", "aria-label": `Exact ${label.toLowerCase()}`, value };
  const field = h("input.short", exact);
  const choose = ({ target }) => {
    const typed = target.value.replace(",", ".");
    field.setCustomValidity(holds(typed) ? "" : "Give a probability between 0 and 1.");
    if (field.reportValidity()) state.set((slider.value = field.value = String(Number(typed))));
  };
  slider.addEventListener("input", () => (field.value = slider.value));
  for (const input of [slider, field]) input.addEventListener("change", choose);
  state.node = [h("label.inline", h("span", label), slider), field];
  return state;
}
