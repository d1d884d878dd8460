// Which species is on which digit. A species keeps its key, since hands learn them.

import { remembered } from "./api.js";

const DIGITS = 9;

export class Species {
  constructor(name) {
    this.store = remembered(name, localStorage);
    this.keyed = this.store.get() ?? [];
    this.all = [];
    this.expected = [];
    this.typed = new Set();
  }

  /**
   * Names that nothing uses any more give up their keys to the first of `names` without one.
   * The `expected` names have the keys that are left, until a name that is in use needs one.
   */
  update(names, expected = this.expected) {
    this.expected = expected;
    this.all = [...new Set([...names, ...this.typed])].filter((name) => name !== "empty");
    const unused = expected.filter((name) => name !== "empty" && !this.all.includes(name));
    const wanted = [...this.all, ...unused.slice(0, Math.max(DIGITS - this.all.length, 0))];
    const keyless = wanted.filter((name) => !this.keyed.includes(name));
    this.keyed = Array.from({ length: DIGITS }, (_, at) =>
      wanted.includes(this.keyed[at]) ? this.keyed[at] : (keyless.shift() ?? null),
    );
    this.store.set(this.keyed);
  }

  add(name) {
    this.typed.add(name);
    this.update(this.all);
  }

  /** One command for each key in use. `run` takes the name, and whether Shift was held. */
  commands(run) {
    const command = (name, at) => ({
      keys: [`${at + 1}`, `Shift+${at + 1}`],
      text: name,
      place: "species",
      run: (event) => run(name, event.shiftKey),
    });
    return this.keyed.map(command).filter(({ text }) => text);
  }
}
