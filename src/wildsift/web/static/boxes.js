// Drawing, moving and resizing the boxes of one chip. Coordinates are pixels of the whole frame.

import { chance, clamp, fill, h, place } from "./dom.js";
import { Stage } from "./stage.js";

const CORNERS = { nw: [0, 1], ne: [2, 1], sw: [0, 3], se: [2, 3] };
// On the screen. A shorter drag is a click that slipped, and a thinner box is no animal.
export const DRAG_PX = 8;
const THINNEST_PX = 5;
const MOST_NAMED = 12; // the names of more boxes would hide the animals

export const isPoint = ([left, top, right, bottom]) => left === right && top === bottom;
export const tidy = ([x0, y0, x1, y1]) => [
  ...[Math.min(x0, x1), Math.min(y0, y1)],
  ...[Math.max(x0, x1), Math.max(y0, y1)],
];
const sameBox = (a, b) =>
  a.label === b.label && a.xyxy_px.every((value, at) => Math.abs(value - b.xyxy_px[at]) < 0.2);
export const without = (boxes, others) =>
  boxes.filter((box) => !others.some((other) => sameBox(box, other)));
export const distance = (start, end) =>
  Math.hypot(end.clientX - start.clientX, end.clientY - start.clientY);

/** Whether a box is too thin to be meant, at so many of the screen's pixels to the frame's. */
export const isSliver = ([x0, y0, x1, y1], magnified) =>
  Math.min(x1 - x0, y1 - y0) * magnified < THINNEST_PX;

/** A box of the frame as shares of a window of it. */
export const sharesOf = (xyxy, [left, top, right, bottom]) =>
  xyxy.map((v, at) => (at % 2 ? (v - top) / (bottom - top) : (v - left) / (right - left)));

/** The element for a box, in a picture of `window`. Its class's place in `classes` colours it. */
export function boxElement(kind, box, window, classes) {
  const score = box.score ? ` ${chance(box.score)}` : "";
  const element = h(`div.box.${kind}`, h("span", box.label + score));
  element.style.setProperty("--hue", 50 + 137 * Math.max(classes.indexOf(box.label), 0));
  element.classList.toggle("point", isPoint(box.xyxy_px));
  // Small boxes lie on top, so that they can be reached inside large ones.
  const [x0, y0, x1, y1] = box.xyxy_px;
  element.style.zIndex = Math.max(1, Math.round(2000 - (x1 - x0) - (y1 - y0)));
  return place(element, sharesOf(box.xyxy_px, window));
}

export class BoxEditor {
  stage = new Stage((event) => event.button !== 0 || event.shiftKey);
  chip = null;
  /** The chip's boxes, and those that people have drawn past its edge. */
  boxes = [];
  selected = -1;

  /**
   * The `survey` has `species`, `newLabel` and `marksPoints`; it is told of each edit by
   * `edited(boxes)`, and asked to `describe()` what is drawn.
   */
  constructor(survey) {
    this.survey = survey;
    this.stage.element.classList.add("drawing");
    this.stage.element.addEventListener("pointerdown", (event) => this.press(event));
    this.stage.element.oncontextmenu = (event) => event.preventDefault();
  }

  show(chip, boxes = chip ? [...chip.boxes, ...chip.nearby] : []) {
    Object.assign(this, { chip, boxes, taken: [], selected: -1 });
    this.draw();
  }

  edit(boxes, selected = this.selected) {
    if (!this.chip) return;
    Object.assign(this, { boxes, selected });
    this.survey.edited(boxes);
    this.draw();
  }

  /** Whether a box's centre is in the chip itself. */
  owns({ xyxy_px: [x0, y0, x1, y1] }) {
    const [left, top, right, bottom] = this.chip.core_px;
    const [x, y] = [(x0 + x1) / 2, (y0 + y1) / 2];
    return x >= left && x <= right && y >= top && y <= bottom;
  }

  /** Delete all but the animals that were marked in the chips around. */
  clear() {
    const isNearby = (box) => this.chip.nearby.some((other) => sameBox(box, other));
    if (this.chip) this.edit(this.boxes.filter(isNearby), -1);
  }

  /** Make the corrections that the audit proposes. */
  fix() {
    let { boxes } = this;
    for (const { labels, proposed } of this.chip.findings) {
      const doubted = boxes.findLastIndex((box) => labels.length && sameBox(box, labels.at(-1)));
      boxes = [...boxes.filter((_, at) => at !== doubted), ...without(proposed, boxes)];
    }
    this.edit(boxes, -1);
  }

  /** Change the selected box, which is then a person's and has no score. */
  alter(fields) {
    const box = this.boxes[this.selected];
    if (box) this.edit(this.boxes.with(this.selected, { ...box, score: null, ...fields(box) }));
  }

  /** Add a box that is given as shares of the picture. A point on a dashed box takes that. */
  addAimed([x0, y0, x1, y1]) {
    const { chip, survey } = this;
    if (!chip) return;
    const xyxy_px = [...this.pixelAt([x0, y0]), ...this.pixelAt([x1, y1])];
    const isUnder = (box) =>
      box.xyxy_px.every((side, at) => (at < 2 ? 1 : -1) * (xyxy_px[at] - side) >= -DRAG_PX);
    const hint = isPoint(xyxy_px) && this.hints.find(isUnder);
    if (hint) this.take(hint);
    else if (!survey.newLabel) survey.askClass();
    else if (isPoint(xyxy_px) ? survey.marksPoints : !isSliver(xyxy_px, 1))
      this.edit([...this.boxes, { label: survey.newLabel, xyxy_px }], this.boxes.length);
  }

  take(hint) {
    this.taken.push(hint);
    this.edit([...this.boxes, hint], this.boxes.length);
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
    return without(all, [...this.boxes, ...this.taken]);
  }

  pixel(event) {
    return this.pixelAt(this.stage.shares(event));
  }

  pixelAt(shares) {
    const [left, top, right, bottom] = this.chip.window_px;
    const [x, y] = shares.map((share) => clamp(share, 0, 1));
    return [left + x * (right - left), top + y * (bottom - top)];
  }

  press(start) {
    const { chip, stage, survey } = this;
    if (!chip || stage.sheet.hidden || start.button !== 0 || start.shiftKey) return;
    const { corner } = start.target.dataset;
    const { box, hint } = start.target.closest(".box")?.dataset ?? {};
    if (hint) return this.take(this.hints[hint]);
    if (!box && !stage.shares(start).every((share) => share >= 0 && share <= 1)) return;
    if (!box && !survey.newLabel) return survey.askClass();
    const [before, from] = [this.boxes, this.pixel(start)];
    const held = before[box] ?? { label: survey.newLabel, xyxy_px: [...from, ...from] };
    const moving = corner ? CORNERS[corner] : box ? [0, 1, 2, 3] : CORNERS.se;
    const at = box ? Number(box) : before.length;
    this.selected = box ? at : -1;
    const moved = (event) => {
      if (this.chip !== chip || (this.boxes === before && distance(start, event) < DRAG_PX)) return;
      const to = this.pixel(event);
      const shifted = (v, side) => (moving.includes(side) ? v + to[side % 2] - from[side % 2] : v);
      const dragged = { label: held.label, xyxy_px: tidy(held.xyxy_px.map(shifted)) };
      Object.assign(this, { boxes: before.toSpliced(at, 1, dragged), selected: at });
      this.draw();
    };
    const ended = () => {
      if (this.chip !== chip) return;
      const magnified = stage.sheet.clientWidth / (chip.window_px[2] - chip.window_px[0]);
      const isMove = box && !corner;
      if (this.boxes !== before && (isMove || !isSliver(this.boxes[at].xyxy_px, magnified)))
        return this.edit(this.boxes);
      Object.assign(this, { boxes: before, selected: box ? at : -1 });
      const amongPoints = before.length && before.every(({ xyxy_px }) => isPoint(xyxy_px));
      if (!box && (survey.marksPoints || amongPoints)) this.edit([...before, held], at);
      else this.draw();
    };
    stage.drag(start, moved, ended);
    return this.draw();
  }

  draw() {
    const { chip } = this;
    if (!chip) return fill(this.stage.overlay);
    const doubted = chip.checked ? [] : chip.findings.flatMap((finding) => finding.labels);
    const drawn = (kind, box, data = {}) => {
      const element = boxElement(kind, box, chip.window_px, this.survey.species.keyed);
      element.classList.toggle("doubted", kind === "own" && doubted.some((d) => sameBox(d, box)));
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
    const hints = this.hints.map((box, at) => drawn("hint", box, { hint: at }));
    this.stage.overlay.classList.toggle("crowded", own.length + hints.length > MOST_NAMED);
    fill(
      this.stage.overlay,
      place(h("div.core"), sharesOf(chip.core_px, chip.window_px)),
      chip.neighbours.map((box) => drawn("neighbour", box)),
      hints,
      own,
    );
    return this.survey.describe();
  }
}
