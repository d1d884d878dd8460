// What this tab has done to a survey, step by step, for undo and redo. It outlives a reload.
//
// An "edit" has all the boxes of a chip after it. A "save" accepts a chip, and a "mark" adds an
// animal to a whole frame; those two have the number of the server's `change`.

import { remembered } from "./api.js";

const MOST_CHARACTERS = 1_000_000; // of the five million that a browser keeps for a tab

export const samePlace = (a, b) => a?.file_id === b?.file_id && a?.number === b?.number;

export class Steps {
  store = remembered("survey steps");

  constructor() {
    Object.assign(this, this.store.get() ?? { past: [], future: [] });
  }

  /** The last step, if it is an edit and so has not been saved. */
  get draft() {
    return this.past.at(-1)?.kind === "edit" ? this.past.at(-1) : null;
  }

  add(step) {
    this.past.push(step);
    this.future = [];
    this.keep();
  }

  back() {
    this.future.push(this.past.pop());
    this.keep();
  }

  /** Take the next step again, with what is new about it. */
  forward(news = {}) {
    this.past.push({ ...this.future.pop(), ...news });
    this.keep();
  }

  /** Forget the unsaved edits. If `instead` is given, it is the step to redo. */
  dropDraft(instead = null) {
    while (this.draft) this.past.pop();
    this.future = instead ? [instead] : [];
    this.keep();
  }

  keep() {
    const { past, future } = this;
    while (past.length > 1 && JSON.stringify([past, future]).length > MOST_CHARACTERS)
      past.splice(0, Math.ceil(past.length / 4));
    this.store.set({ past, future });
  }
}
