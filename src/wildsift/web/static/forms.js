// The fields of the screens' forms.

import { known } from "./api.js";
import { h } from "./dom.js";

/** A control under its name, with a line of `help` below. */
export const field = (name, control, help) =>
  h("label.entry-field", h("span", name), control, help && h("small", help));

/** A checkbox or radio button, beside its name. */
export const ticked = (input, name, help) =>
  h("label.ticked", input, h("span", name, help && h("small", help)));

export const checkbox = (options) => h("input", { type: "checkbox", ...options });

/** `options` has the text for each value. */
export const menu = (options) =>
  h(
    "select",
    Object.entries(options).map(([value, text]) => h("option", { value }, text)),
  );

/** The names that people or the model have given, commonest label first. */
export function animals() {
  const names = new Set([...known.state.labels.map(([name]) => name), ...known.state.guesses]);
  return [...names].filter((name) => name !== "empty");
}

export const button = (text, onclick, style = "") =>
  h(`button${style}`, { type: "button", onclick }, text);
