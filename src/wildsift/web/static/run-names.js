// The study's species and those to find first, checked as they are typed.

import { call } from "./api.js";
import { chooseFile } from "./chooser.js";
import { fill, h } from "./dom.js";

const TYPING_MS = 600;
const LISTS = [".txt", ".csv", ".tsv", ".xlsx"];

const named = (text) =>
  text
    .split(/[,;\t\n]/)
    .map((name) => name.trim())
    .filter(Boolean);

export class Names {
  species = h("textarea", { rows: 2, placeholder: "such as roe deer, wild boar, badger, red fox" });
  find = h("input", { placeholder: "such as lynx", autocomplete: "off" });
  answer = h("p", { role: "status" });
  element = h(
    "section.card.names",
    h("h3", "Your species ", h("span.soft", "(optional)")),
    h("label", h("span", "Find first"), this.find),
    h(
      "div",
      h("label", h("span", "In your study"), this.species),
      h("button", { type: "button", onclick: () => this.fromFile() }, "From a file…"),
    ),
    this.answer,
  );
  /** What was edited, as the server takes it. The rest stays as the project has it. */
  changes = {};

  constructor(onChange) {
    this.onChange = onChange;
    for (const field of ["find", "species"]) {
      this[field].spellcheck = false;
      this[field].oninput = () => this.edited(field);
    }
  }

  /** Show what the project remembers, unless something else has been typed. */
  show(remembered) {
    for (const field of ["find", "species"]) {
      if (!(field in this.changes)) this[field].value = remembered[field].join(", ");
    }
    if (!this.isEdited) this.tell({});
  }

  get isEdited() {
    return Object.keys(this.changes).length > 0;
  }

  edited(field) {
    this.changes[field] = named(this[field].value);
    if (field === "species") delete this.changes.species_file;
    clearTimeout(this.typing);
    this.typing = setTimeout(() => this.check(), TYPING_MS);
    this.onChange();
  }

  async fromFile() {
    const path = await chooseFile({ title: "Which file lists your species?", suffixes: LISTS });
    if (!path) return;
    try {
      const species = await call("run/species", { path });
      Object.assign(this.changes, { species, species_file: path });
      this.species.value = species.join(", ");
      this.onChange();
      await this.check();
    } catch (error) {
      this.tell({ problem: error.message });
    }
  }

  /** Gives whether a run would take the names. */
  async check() {
    clearTimeout(this.typing);
    const turn = (this.turn = {});
    const answer = this.isEdited ? await call("run/names", this.changes) : {};
    if (turn === this.turn) this.tell(answer);
    return !answer.problem;
  }

  tell({ problem, note }) {
    const usual =
      "Separate names with commas. With a list, animals get your names; " +
      "without one, wildsift names them as well as it can.";
    const [, wrong, right] = /'(.+)'; did you mean '(.+)'\?/.exec(problem ?? "") ?? [];
    const fix = { type: "button", onclick: () => this.correct(wrong, right) };
    fill(this.answer, problem ?? note ?? usual, right && h("button", fix, `Use ${right}`));
    this.answer.className = problem || note ? "warning" : "soft";
  }

  correct(wrong, right) {
    for (const field of ["find", "species"]) {
      const names = named(this[field].value);
      if (!names.includes(wrong)) continue;
      this[field].value = names.map((name) => (name === wrong ? right : name)).join(", ");
      this[field].focus();
      this.edited(field);
    }
    return this.check();
  }
}
