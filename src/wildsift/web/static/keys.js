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
  "Shift+S": "⇧S",
  "Shift+Z": "⇧Z",
};
const PRESSED = "button, a, summary";
const EDITED = "input, select, textarea";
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
    const pressing = target.matches(PRESSED) && ["Enter", "Space"].includes(key);
    const editing = target.matches(EDITED) || document.querySelector("dialog[open]");
    if (altKey || pressing || editing) return;
    const find = (name) => commands().find(({ keys }) => keys.includes(name));
    const command = (event.shiftKey && find(`Shift+${key}`)) || find(key);
    if (!command) return;
    event.preventDefault();
    if (!event.repeat || command.repeats) command.run(event);
  });
  addEventListener("click", clicked, { capture: true });
}

let began = null;

function clicked(event) {
  if (!event.detail) return;
  const pressed = event.target.closest(PRESSED);
  pressed?.blur(); // or it would keep the focus, and take Enter and Space for itself
  if (event.detail === 1) began = pressed;
  else if (began && !began.classList.contains("repeats")) {
    // The first click has moved on, so the second would label the next event.
    event.stopPropagation();
    event.preventDefault();
  }
}

let drawn;

export function drawButtons(commands) {
  const listed = commands().filter(({ place }) => place);
  const summary = JSON.stringify(listed);
  if (summary === drawn) return;
  drawn = summary;
  for (const id of ["species", "actions"]) {
    const button = ({ keys, text, repeats }) => {
      const onclick = (event) =>
        commands()
          .find((each) => each.keys[0] === keys[0])
          ?.run(event);
      const className = repeats ? "repeats" : "";
      return h("button", { onclick, className, title: text }, kbd(keys[0]), h("span", text));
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
