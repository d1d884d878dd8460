// Building elements. Text only ever enters the page as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

/** `h("button.quiet", {onclick}, "Undo")`. Children that are null or false are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter((child) => child || child === 0));
  return element;
}

/** Place `element` on a box that is given as shares of its parent. */
export function place(element, [left, top, right, bottom]) {
  element.style.inset = [top, 1 - right, 1 - bottom, left].map((v) => `${100 * v}%`).join(" ");
  return element;
}

export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
export const thousands = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${thousands(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
/** No model is certain, so its score is never rounded up to 100%. */
export const chance = (score) => percent(Math.min(score, 0.99));
export const fileName = (path) => path.split(/[\\/]/).at(-1);
export const clockTime = (iso) => iso?.replace("T", " ").slice(0, 16) ?? "no date";

const TOAST_MS = 4000;
let toastTimer;

/** A passing message. A `fault` stays until it is clicked or replaced. */
export function toast(text, fault = false) {
  const element = fill(byId("toast"), text);
  Object.assign(element, { hidden: false, className: fault ? "fault" : "" });
  element.onclick = () => (element.hidden = true);
  clearTimeout(toastTimer);
  toastTimer = fault ? null : setTimeout(element.onclick, TOAST_MS);
}

/** Let a fault's message pass like any other. */
export function releaseFault() {
  const element = byId("toast");
  if (element.className !== "fault" || element.hidden) return;
  toastTimer ??= setTimeout(element.onclick, TOAST_MS);
}
