// The parts that screens are made of.

import { h, thousands } from "./dom.js";
import { inAppWords } from "./words.js";

export const card = (title, ...children) => h("section.card", h("h3", title), ...children);

/** A large number, or a text that stands for one, above what it counts. */
export function figure(value, text) {
  const shown = typeof value === "number" ? thousands(value) : value;
  return h("div.figure", h("b", shown), h("span", text));
}

/** A button that leads to the screen `to`. */
export const link = (text, to, main = false) =>
  h(main ? "a.button.main" : "a.button", { href: `#${to}` }, text);

/** What is missing or doubtful, with a link to the screen on which it is mended. */
export function gap(texts, to, action) {
  const lines = texts.map((text) => h("p", inAppWords(text)));
  return h("div.gap", h("div", lines), link(action, to));
}

/** A list of the server's notes, or nothing if there are none. */
export function notesOf(notes) {
  const items = notes?.map((note) => h("li", inAppWords(note)));
  return items?.length > 0 && h("ul.notes", items);
}
