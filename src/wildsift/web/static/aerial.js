// What the aerial screens share: where the survey stands, and their common parts.

import { call, known } from "./api.js";
import { counted, fill, h, thousands } from "./dom.js";
import { jobsKey, running } from "./jobs.js";

const LEAST_PAUSE_MS = 2000;
const PAUSE_TO_READING = 10; // a large survey takes seconds to read, which its search needs more

/** A button that starts a job, and so waits for the one that is under way. */
export const action = (text, onclick, { main = false, disabled = false } = {}) =>
  h(
    main ? "button.main" : "button",
    { type: "button", onclick, disabled: disabled || Boolean(running()) },
    text,
  );

/** A table of figures. `rows` are `tr` elements. */
export function tallies(headings, rows) {
  const heads = headings.map((text) => h("th", text));
  return h("table.tallies", h("tr", heads), rows);
}

export const fileUrl = (name) => `api/survey/files/${name}`;

export const pageLink = (text, name) =>
  h("a.button", { href: fileUrl(name), target: "_blank" }, `${text} ↗`);

export const outdated = (why, button) =>
  h("div.warning.row", h("span.grow", h("b", "Out of date: "), why), button);

/** A warning while the results are of only some frames. */
export function unsearched({ waiting, frames }) {
  const text = `${thousands(waiting)} of ${counted(frames, "frame")} not searched yet, and left out.`;
  return waiting > 0 && h("p.warning", text);
}

/**
 * A screen that draws `body()` from the survey's `standing`, and from whatever else `read()` adds.
 * Its job's `panel` stays above that, and `below` under it.
 */
export class AerialScreen {
  wide = true;
  standing = null;
  parts = h("div");
  below = h("div");

  constructor(heading, lead, panel) {
    this.panel = panel;
    panel.element.classList.add("card");
    const above = [h("h2", heading), h("p.lead", lead), panel.element];
    this.element = h("div.screen.aerial", above, this.parts, this.below);
  }

  async read() {
    this.standing = known.project.is_survey ? await call("survey/standing") : null;
  }

  /** What was read before a correction is not shown again, even for a moment. */
  open() {
    this.element.ariaBusy = true;
    return this.refresh();
  }

  async refresh() {
    const [began, mine] = [performance.now(), (this.reading = Symbol())];
    this.jobs = jobsKey();
    try {
      await this.read();
    } finally {
      if (this.reading === mine) this.reading = null;
    }
    const now = performance.now();
    this.nextReading = now + Math.max(LEAST_PAUSE_MS, PAUSE_TO_READING * (now - began));
    this.draw();
    this.element.ariaBusy = false;
  }

  stateChanged() {
    if (this.reading || !this.nextReading) return;
    const isDue = running() && performance.now() > this.nextReading;
    const hasMoved = Boolean(known.project.drive_problem) === this.standing?.is_folder_there;
    if (jobsKey() !== this.jobs || isDue || (hasMoved && performance.now() > this.nextReading))
      this.refresh();
  }

  /** Only if something has changed, and so that the keyboard keeps its place. */
  draw() {
    const focused = this.parts.contains(document.activeElement) && document.activeElement;
    const typed = [...this.parts.querySelectorAll("input[name]")];
    const fresh = h("div", this.body(this.standing));
    if (fresh.innerHTML === this.drawn) return;
    this.drawn = fresh.innerHTML;
    fill(this.parts, [...fresh.children]);
    const controls = [...this.parts.querySelectorAll("a, button, input, summary")];
    const twin = (old) =>
      controls.find((each) => each.name === old.name && each.textContent === old.textContent);
    for (const old of typed.filter(twin)) twin(old).value = old.value;
    if (focused) twin(focused)?.focus();
  }
}
