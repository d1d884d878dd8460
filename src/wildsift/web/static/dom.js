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

/** A labelled menu of [value, text] pairs. */
export function menu(label, options, value, onChange) {
  const choices = options.map(([value, text]) => h("option", { value }, text));
  const select = h("select", { ariaLabel: label }, choices);
  select.value = value ?? "";
  select.onchange = () => {
    select.blur();
    onChange(select.value || null);
  };
  return h("label.field", h("span", label), select);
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
export const clockTime = (iso) => iso?.replace("T", " ").slice(0, 16) ?? "no date";
export const labelText = (labels) =>
  labels.map(({ name, count }) => (count ? `${name} × ${count}` : name)).join(", ");

let toastTimer;

/** A passing message. A `fault` stays until it is clicked or replaced. */
export function toast(text, fault = false) {
  const element = fill(byId("toast"), text);
  Object.assign(element, { hidden: false, className: fault ? "fault" : "" });
  element.onclick = () => (element.hidden = true);
  clearTimeout(toastTimer);
  if (!fault) toastTimer = setTimeout(element.onclick, 4000);
}

/** Ask for a line of text, offering the `choices` with a word that starts so. Gives null if dismissed. */
export function ask(question, choices = [], inputMode = "text", value = "") {
  const dialog = byId("prompt");
  const input = Object.assign(dialog.querySelector("input"), { value, inputMode });
  let offered = [];
  let chosen = 0;
  return new Promise((resolve) => {
    const answer = (text) => {
      resolve(text || null);
      input.blur();
      dialog.close();
    };
    const offer = () => {
      const typed = input.value.trim();
      const at = (name) => ` ${name}`.toLowerCase().indexOf(` ${typed}`.toLowerCase());
      const known = choices.filter((name) => at(name) >= 0);
      known.sort((a, b) => at(a) - at(b) || (typed ? a.length - b.length : 0));
      offered = known.slice(0, 8);
      const isNew = typed && !known.some((name) => name.length === typed.length);
      if (isNew) offered.push(typed);
      chosen = clamp(chosen, 0, offered.length - 1);
      const rows = offered.map((name, row) => {
        const options = { type: "button", ariaSelected: row === chosen };
        const note = isNew && name === typed && h("span.soft", "new");
        return h("button", { ...options, onclick: () => answer(name) }, name, note);
      });
      fill(dialog.querySelector(".choices"), inputMode === "text" && rows);
    };
    input.oninput = () => {
      chosen = 0;
      offer();
    };
    input.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      chosen += step;
      offer();
    };
    dialog.onsubmit = (event) => {
      event.preventDefault();
      answer(offered[chosen]);
    };
    dialog.oncancel = () => answer(null);
    dialog.querySelector("span").textContent = question;
    offer();
    dialog.showModal();
    input.select();
  });
}
