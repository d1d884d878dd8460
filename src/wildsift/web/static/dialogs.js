// Questions to the person. Each opens at once, so that what is typed next cannot label anything.

import { byId, clamp, fill, h } from "./dom.js";

/** Show `body` with OK and Cancel. Gives what `read()` makes of it, or null if it is dismissed. */
export function dialog(body, read, okText = "OK") {
  const element = byId("prompt");
  return new Promise((resolve) => {
    const close = (answer) => {
      resolve(answer);
      element.close();
      document.activeElement.blur();
    };
    const onsubmit = (event) => {
      event.preventDefault();
      close(read());
    };
    const buttons = h(
      "div.buttons",
      h("button", { type: "button", onclick: () => close(null) }, "Cancel"),
      h("button.main", okText),
    );
    element.oncancel = () => close(null);
    fill(element, h("form", { onsubmit }, body, buttons)).showModal();
    element.querySelector("input")?.select();
    element.querySelector("input")?.focus();
  });
}

export const textInput = (options) =>
  h("input", { autocomplete: "off", spellcheck: false, maxLength: 100, ...options });

export const row = (text, control) => h("label", h("span", text), control);

/**
 * Ask for a name. Enter gives just what was typed, unless an arrow key or a click chose one of
 * the `choices`, which are {name, aliases}. `about` is shown above the question.
 */
export function askName(question, choices, about = null) {
  const [input, list] = [textInput(), h("div.choices")];
  const words = (text) => ` ${text}`.toLowerCase().replaceAll("_", " ");
  let offered = [];
  let chosen = -1;
  const mark = (at) => {
    chosen = at;
    [...list.children].forEach((each, row) => (each.ariaSelected = row === at));
    list.children[at]?.scrollIntoView({ block: "nearest" });
  };
  const offer = () => {
    const typed = input.value.trim();
    const spellings = ({ name, aliases = [] }) => [name, ...aliases].map(words);
    const same = choices.find((each) => spellings(each).includes(words(typed)));
    const alike = choices.filter(
      (each) => each !== same && spellings(each).some((text) => text.includes(words(typed))),
    );
    const isSynonym = same && words(same.name) !== words(typed);
    const note = same ? isSynonym && `saved as ${same.name}` : "new";
    offered = typed ? [{ name: typed, note }, ...alike] : alike;
    const button = ({ name, note }, at) => {
      const onclick = () => {
        mark(at);
        input.form.requestSubmit();
      };
      return h("button", { type: "button", tabIndex: -1, onclick }, name, h("span.soft", note));
    };
    fill(list, offered.map(button));
    mark(typed ? 0 : -1);
  };
  input.oninput = offer;
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    mark(clamp(chosen + step, 0, offered.length - 1));
  };
  offer();
  return dialog([about, row(question, input), list], () => offered[chosen]?.name ?? null);
}
