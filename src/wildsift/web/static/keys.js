// One list of commands gives the keys, the buttons and the help.
// A command has `keys`, `text` and `run`; a button in a `place`; and may be held if it `repeats`.

import { byId, fill, h } from "./dom.js";

const SYMBOLS = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Backspace: "⌫",
  Enter: "↵",
  Escape: "Esc",
};
const kbd = (key) => h("kbd", SYMBOLS[key] ?? key);

/** Digits go by their place on the keyboard, so that they work on every layout. */
function keyName(event) {
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1];
  const zooming = "+-=".includes(event.key) && event.code !== "Digit6";
  const typed = event.key === " " ? "Space" : event.key;
  const key = (!zooming && digit) || (typed.length === 1 ? typed.toUpperCase() : typed);
  return event.ctrlKey || event.metaKey ? `Ctrl+${key}` : key;
}

export function listen(commands) {
  addEventListener("keydown", (event) => {
    const { target, altKey } = event;
    const key = keyName(event);
    const pressing = target.matches("button") && ["Enter", "Space"].includes(key);
    if (altKey || pressing || target.matches("input, select") || target.closest("dialog[open]"))
      return;
    const command = commands().find(({ keys }) => keys.includes(key));
    if (!command) return;
    event.preventDefault();
    if (!event.repeat || command.repeats) command.run(event);
  });
  // A clicked button would keep the focus, and take Enter and Space for itself.
  addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
}

let drawn;

export function drawButtons(commands) {
  const listed = commands().filter(({ place }) => place);
  const summary = JSON.stringify(listed);
  if (summary === drawn) return;
  drawn = summary;
  for (const id of ["species", "actions"]) {
    const button = ({ keys, text }) => {
      const onclick = (event) =>
        commands()
          .find((each) => each.keys[0] === keys[0])
          ?.run(event);
      return h("button", { onclick, title: text }, kbd(keys[0]), h("span", text));
    };
    fill(byId(id), listed.filter(({ place }) => place === id).map(button));
  }
}

export function showHelp(commands) {
  const shown = ({ keys }) => keys.filter((key, at) => !at || !/^Shift\+\d/.test(key)).map(kbd);
  const rows = commands().map((command) => h("div", h("span", shown(command)), command.text));
  const close = h("form", { method: "dialog" }, h("button", "Close"));
  fill(byId("help"), h("h2", "Keys"), h("div.rows", rows), close).showModal();
}
