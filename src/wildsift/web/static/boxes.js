// Drawing, moving and resizing the boxes of one chip. Coordinates are pixels of the whole frame.

import { chance, clamp, fill, h, place } from "./dom.js";
import { Stage } from "./stage.js";

const CORNERS = { nw: [0, 1], ne: [2, 1], sw: [0, 3], se: [2, 3] };
const DRAG_PX = 4; // on the screen: less than this is a click

const isPoint = ([left, top, right, bottom]) => left === right && top === bottom;
const tidy = ([x0, y0, x1, y1]) => [
  ...[Math.min(x0, x1), Math.min(y0, y1)],
  ...[Math.max(x0, x1), Math.max(y0, y1)],
];
export const sameBox = (a, b) =>
  a.label === b.label && a.xyxy_px.every((value, at) => Math.abs(value - b.xyxy_px[at]) < 0.2);

export class BoxEditor {
  stage = new Stage((event) => event.button !== 0 || event.shiftKey);
  chip = null;
  boxes = [];
  /** The boxes before each unsaved edit. */
  earlier = [];
  selected = -1;

  /** `classes()` gives the names in the order of their keys. */
  constructor(classes, edited) {
    Object.assign(this, { classes, edited });
    this.stage.element.classList.add("drawing");
    this.stage.element.addEventListener("pointerdown", (event) => this.press(event));
    this.stage.element.oncontextmenu = (event) => event.preventDefault();
  }

  show(chip) {
    Object.assign(this, { chip, boxes: chip?.boxes ?? [], earlier: [], selected: -1 });
    this.stage.zoomTo(1);
    this.draw();
  }

  edit(boxes, selected = this.selected) {
    this.earlier.push(this.boxes);
    Object.assign(this, { boxes, selected });
    this.draw();
  }

  undo() {
    Object.assign(this, { boxes: this.earlier.pop(), selected: -1 });
    this.draw();
  }

  /** Change the selected box, which is then a person's and has no score. */
  alter(fields) {
    const box = this.boxes[this.selected];
    if (box) this.edit(this.boxes.with(this.selected, { ...box, score: null, ...fields(box) }));
  }

  relabel(label) {
    this.label = label;
    this.alter(() => ({ label }));
    this.draw();
  }

  remove() {
    if (this.selected >= 0) this.edit(this.boxes.toSpliced(this.selected, 1), -1);
  }

  nudge(across, down, resize) {
    const by = [resize ? 0 : across, resize ? 0 : down, across, down];
    this.alter(({ xyxy_px }) => ({ xyxy_px: tidy(xyxy_px.map((value, at) => value + by[at])) }));
  }

  cycle(step) {
    const count = this.boxes.length;
    this.selected = count
      ? (Math.max(this.selected, step > 0 ? -1 : 0) + step + count) % count
      : -1;
    this.draw();
  }

  get hints() {
    const proposed = this.chip.findings.flatMap((finding) => finding.proposed);
    const all = [...this.chip.hints, ...(this.chip.checked ? [] : proposed)];
    const taken = [this.boxes, ...this.earlier].flat();
    return all.filter((hint) => !taken.some((box) => sameBox(box, hint)));
  }

  get newLabel() {
    return this.label ?? this.classes().find(Boolean) ?? "animal";
  }

  pixel(event) {
    const [left, top, right, bottom] = this.chip.window_px;
    const [x, y] = this.stage.shares(event).map((share) => clamp(share, 0, 1));
    return [left + x * (right - left), top + y * (bottom - top)];
  }

  press(start) {
    if (!this.chip || start.button !== 0 || start.shiftKey) return;
    const { corner } = start.target.dataset;
    const { box, hint } = start.target.closest(".box")?.dataset ?? {};
    if (hint) return this.edit([...this.boxes, this.hints[hint]], this.boxes.length);
    const [before, from] = [this.boxes, this.pixel(start)];
    const held = before[box] ?? { label: this.newLabel, xyxy_px: [...from, ...from] };
    const moving = corner ? CORNERS[corner] : box ? [0, 1, 2, 3] : CORNERS.se;
    const at = box ? Number(box) : before.length;
    this.selected = box ? at : -1;
    const moved = (event) => {
      const distance = Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY);
      if (this.boxes === before && distance < DRAG_PX) return;
      if (this.boxes === before) this.earlier.push(before);
      const to = this.pixel(event);
      const shifted = (v, side) => (moving.includes(side) ? v + to[side % 2] - from[side % 2] : v);
      const dragged = { label: held.label, xyxy_px: tidy(held.xyxy_px.map(shifted)) };
      Object.assign(this, { boxes: before.toSpliced(at, 1, dragged), selected: at });
      this.draw();
    };
    // Where the annotations are points, a click on the ground adds one.
    const points = before.length && before.every(({ xyxy_px }) => isPoint(xyxy_px));
    const ended = () => !box && points && this.boxes === before && this.edit([...before, held], at);
    this.stage.drag(start, moved, ended);
    return this.draw();
  }

  draw() {
    const { chip } = this;
    if (!chip) return fill(this.stage.overlay);
    const [left, top, right, bottom] = chip.window_px;
    const shares = (xyxy) =>
      xyxy.map((v, at) => (at % 2 ? (v - top) / (bottom - top) : (v - left) / (right - left)));
    const doubted = chip.checked ? [] : chip.findings.flatMap((finding) => finding.labels);
    const drawn = (kind, box, data = {}) => {
      const score = box.score ? ` ${chance(box.score)}` : "";
      const element = place(
        h(`div.box.${kind}`, h("span", box.label + score)),
        shares(box.xyxy_px),
      );
      element.style.setProperty("--hue", 50 + 137 * Math.max(this.classes().indexOf(box.label), 0));
      element.classList.toggle("point", isPoint(box.xyxy_px));
      element.classList.toggle("doubted", kind === "own" && doubted.some((d) => sameBox(d, box)));
      // Small boxes lie on top, so that they can be reached inside large ones.
      const [x0, y0, x1, y1] = box.xyxy_px;
      element.style.zIndex = Math.max(1, Math.round(2000 - (x1 - x0) - (y1 - y0)));
      Object.assign(element.dataset, data);
      return element;
    };
    const own = this.boxes.map((box, at) => drawn("own", box, { box: at }));
    own[this.selected]?.classList.add("selected");
    for (const corner of Object.keys(CORNERS)) {
      const handle = h("i");
      handle.dataset.corner = corner;
      own[this.selected]?.append(handle);
    }
    this.stage.overlay.classList.toggle("crowded", own.length > 12);
    fill(
      this.stage.overlay,
      place(h("div.core"), shares(chip.core_px)),
      chip.neighbours.map((box) => drawn("neighbour", box)),
      this.hints.map((box, at) => drawn("hint", box, { hint: at })),
      own,
    );
    return this.edited();
  }
}
