// Choosing a folder or a file of this computer, by mouse or by keyboard, with no path to type.

import { call, known } from "./api.js";
import { counted, fill, h, thousands } from "./dom.js";

const HINTS_AT_ONCE = 12;
const MAX_HINTED = 120;
const TYPING_MS = 150;

/** Gives the folder's path, or null. It opens at `start`, or else on a card or in Pictures. */
export const chooseFolder = ({ title, start, okText = "Choose this folder" }) =>
  new Chooser({ title, start, okText, suffixes: [] }).chosen;

/** Gives the path of a file with one of `suffixes`, such as [".csv", ".xlsx"], or null. */
export const chooseFile = ({ title, start, suffixes }) =>
  new Chooser({ title, start, suffixes }).chosen;

/** Choose another place for a project that has not been started, and go to its page. */
export async function keepElsewhere() {
  const inside = await chooseFolder({ title: "Inside which folder shall the project be kept?" });
  const wanted = { folder: known.project.source, kind: known.project.kind, inside };
  if (inside) location.replace((await call("/api/app/projects/new", wanted)).address);
}

export function hintText({ photos, videos, is_whole, is_project }) {
  if (is_project) return "a wildsift project";
  const count = (n, noun) => n > 0 && (is_whole ? counted(n, noun) : `${thousands(n)}+ ${noun}s`);
  const found = [count(photos, "photo"), count(videos, "video")].filter(Boolean).join(", ");
  return found || (is_whole ? "no photos" : "");
}

class Chooser {
  places = h("div.places", { role: "group", ariaLabel: "Places" });
  trail = h("div.trail");
  rows = h("div.entries", { onkeydown: (event) => this.arrow(event) });
  filter = h("input", { type: "search", placeholder: "Find by name", ariaLabel: "Find by name" });
  summary = h("span.soft", { role: "status" });

  constructor({ title, start, okText, suffixes }) {
    this.suffixes = suffixes;
    this.ok = okText && h("button.main", { onclick: () => this.close(this.path) }, okText);
    const cancel = h("button.push", { onclick: () => this.close(null) }, "Cancel");
    this.element = h(
      "dialog.chooser",
      { ariaLabel: title, oncancel: () => this.close(null) },
      h("h3", title),
      h("div.here", h("div.above", this.trail, this.filter), this.rows),
      h("div.below", this.summary, cancel, this.ok),
      this.places,
    );
    this.filter.oninput = () => {
      clearTimeout(this.typing);
      this.typing = setTimeout(() => this.list(this.path, this.filter.value), TYPING_MS);
    };
    // A double click opens one folder, and does not also press what then comes under the pointer.
    const once = (event) => event.detail > 1 && event.stopPropagation();
    this.rows.addEventListener("click", once, { capture: true });
    this.chosen = new Promise((resolve) => (this.resolve = resolve));
    if (this.ok) this.ok.disabled = true;
    document.body.append(this.element);
    this.element.showModal();
    this.begin(start);
  }

  async begin(start) {
    const places = await call("places");
    const button = ({ name, path, is_card }) =>
      h("button.quiet", { title: path, onclick: () => this.enter(path) }, icon(is_card), name);
    const icon = (isCard) => h(isCard ? "i.card-icon" : "i.folder-icon");
    fill(this.places, places.map(button));
    for (const path of [start, ...places.map(({ path }) => path)]) {
      if (path && (await this.enter(path))) break;
    }
  }

  close(path) {
    this.element.close();
    this.element.remove();
    this.resolve(path);
  }

  async enter(path) {
    this.filter.value = "";
    const listed = await this.list(path, "");
    if (listed) (this.rows.querySelector("button") ?? (this.ok || this.filter)).focus();
    return listed;
  }

  /** Gives whether the folder could be listed. */
  async list(path, containing) {
    const turn = (this.turn = {});
    let listing;
    try {
      listing = await call("folder", { path, containing, suffixes: this.suffixes });
    } catch (error) {
      if (turn === this.turn) fill(this.summary, h("span.fault", error.message));
      return false;
    }
    if (turn !== this.turn) return true;
    this.draw(listing, containing);
    this.addHints(listing, turn);
    return true;
  }

  draw({ path, trail, folders, files, is_whole }, containing) {
    this.path = path;
    if (this.ok) this.ok.disabled = false;
    for (const place of this.places.children) place.ariaCurrent = place.title === path;
    const step = ({ name, path }) => h("button.quiet", { onclick: () => this.enter(path) }, name);
    fill(this.trail, trail.map(step)).scrollLeft = this.trail.scrollWidth;
    const entry = (icon, name, onclick) =>
      h("button.quiet.entry", { onclick, title: name }, h(icon), h("span", name), h("span.soft"));
    const folder = ({ name, path }) => {
      const pick = { onclick: () => this.close(path), ariaLabel: `Choose ${name}` };
      const open = entry("i.folder-icon", name, () => this.enter(path));
      return h("div", open, this.ok && h("button", pick, "Choose"));
    };
    const file = ({ name, path }) =>
      h(
        "div",
        entry("i.file-icon", name, () => this.close(path)),
      );
    const none = this.ok ? "No folders in here." : `No ${this.suffixes.join(", ")} files in here.`;
    fill(
      this.rows,
      folders.map(folder),
      files.map(file),
      !folders.length &&
        !files.length &&
        h("p.soft", containing ? "No name has that in it." : none),
      !is_whole && h("p.soft", "There are more. Type a part of the name to find one."),
    ).scrollTop = 0;
    fill(this.summary);
    this.rove(this.rows.firstChild);
  }

  /** Tab stops at one row only, and the arrows go to the others. */
  rove(row) {
    for (const button of this.rows.querySelectorAll("button")) {
      button.tabIndex = button.parentNode === row ? 0 : -1;
    }
  }

  arrow(event) {
    const row = event.target.parentNode;
    const next = {
      ArrowDown: row.nextSibling?.querySelector("button"),
      ArrowUp: row.previousSibling?.querySelector("button"),
      ArrowRight: event.target.nextSibling,
      ArrowLeft: event.target.previousSibling,
    }[event.key];
    if (event.key === "Backspace") this.trail.lastChild.previousSibling?.click();
    if (!next) return;
    event.preventDefault();
    this.rove(next.parentNode);
    next.focus();
  }

  async addHints({ path, folders }, turn) {
    if (!this.ok) return;
    const places = [this.summary, ...this.rows.querySelectorAll(".entry .soft")];
    const paths = [path, ...folders.slice(0, MAX_HINTED).map(({ path }) => path)];
    for (let at = 0; at < paths.length && this.element.open; at += HINTS_AT_ONCE) {
      const hints = await call("folder/hints", paths.slice(at, at + HINTS_AT_ONCE));
      if (turn !== this.turn) return;
      hints.map(hintText).forEach((text, row) => {
        fill(places[at + row], text && at + row === 0 ? `This folder: ${text}` : text);
      });
    }
  }
}
