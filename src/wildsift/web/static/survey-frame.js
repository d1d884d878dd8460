// A whole aerial frame to pan and zoom. Its chips fill in the detail as they come into view.

import { boxElement, distance, DRAG_PX, isPoint, isSliver, sharesOf, tidy } from "./boxes.js";
import { clamp, fill, h, place } from "./dom.js";
import { Stage } from "./stage.js";
import { Aim } from "./survey-aim.js";

const MOST_DETAILS = 40; // chips in view; with more, each is too small to add anything
const MOST_MAGNIFIED = 4; // of the screen's pixels to the frame's
const LEAST_TO_MARK = 0.3; // any smaller, and a click would miss the animal
const DOUBLE_CLICK_MS = 400; // its second half would mark an animal twice, or bare ground

export const chipUrl = ({ file_id, head_hash }, number) =>
  `pictures/${file_id}/${number}/chip?${head_hash}`;

const holds = ([left, top, right, bottom], [x, y]) =>
  x >= left && x <= right && y >= top && y <= bottom;

export class WholeFrame {
  stage = new Stage((event) => !event.shiftKey && !this.isMeasuring);
  aim = new Aim(this.stage, (shares) => this.markAimed(shares));
  details = h("div.details-layer");
  frame = null;
  /** Where the pointer is while it is over the frame. */
  pointer = null;
  /** Whether the next drag draws a box, as one with Shift does. */
  isMeasuring = false;

  /** The `survey` has `species` and `marksPoints`, and is asked to `mark` and to `openChip`. */
  constructor(survey) {
    const { stage } = this;
    this.survey = survey;
    stage.picture.after(this.details);
    stage.moved = () => this.drawDetails();
    stage.element.classList.add("drawing", "whole-frame");
    stage.element.addEventListener("pointerdown", (event) => this.press(event));
    stage.element.addEventListener("pointermove", (event) => (this.pointer = event));
    stage.element.addEventListener("pointerleave", () => (this.pointer = null));
  }

  get window() {
    return [0, 0, ...this.frame.size_wh];
  }

  get magnified() {
    return this.stage.sheet.clientWidth / this.frame.size_wh[0];
  }

  /** The number of the chip under the cross or the pointer, or else in the middle of the view. */
  get chipInHand() {
    const { aim, pointer, stage } = this;
    return this.chipAt(this.pixel(aim.at ?? (pointer ? stage.shares(pointer) : stage.centre)));
  }

  pixel(shares) {
    return shares.map((share, axis) => clamp(share, 0, 1) * this.frame.size_wh[axis]);
  }

  chipAt(xy) {
    return this.frame.cores_px.findIndex((core) => holds(core, xy));
  }

  show(frame) {
    const { stage } = this;
    const isNew = frame.file_id !== this.frame?.file_id;
    if (JSON.stringify(frame) === JSON.stringify(this.frame)) return;
    this.frame = frame;
    if (isNew) {
      stage.sheet.hidden = true;
      fill(stage.note, "Reading the frame…");
      fill(this.details);
      stage.picture.src = `pictures/${frame.file_id}/overview?${frame.head_hash}`;
      stage.maxZoom = Math.max((MOST_MAGNIFIED * Math.max(...frame.size_wh)) / 600, 1);
      stage.zoomTo(1);
    }
    const drawn = (box) =>
      boxElement(box.score ? "hint" : "own", box, this.window, this.survey.species.keyed);
    const checked = (number) =>
      place(h("div.checked-chip"), sharesOf(frame.cores_px[number], this.window));
    fill(stage.overlay, frame.checked_chips.map(checked), frame.boxes.map(drawn));
  }

  /** Bring a box of the frame into the middle of the view. */
  centreOn(xyxy) {
    const [left, top, right, bottom] = sharesOf(xyxy, this.window);
    this.stage.zoomTo(this.stage.zoom, [(left + right) / 2, (top + bottom) / 2]);
  }

  drawDetails() {
    const { frame, stage } = this;
    if (!frame || stage.sheet.hidden) return;
    const view = stage.element.getBoundingClientRect();
    const [left, top] = this.pixel(stage.shares({ clientX: view.left, clientY: view.top }));
    const [right, bottom] = this.pixel(stage.shares({ clientX: view.right, clientY: view.bottom }));
    const inView = frame.cores_px.flatMap(([x0, y0, x1, y1], number) =>
      x0 < right && x1 > left && y0 < bottom && y1 > top ? [number] : [],
    );
    const isBlurred = stage.sheet.clientWidth * devicePixelRatio > stage.picture.naturalWidth;
    const wanted = new Set(isBlurred && inView.length <= MOST_DETAILS ? inView : []);
    for (const picture of [...this.details.children]) {
      if (!wanted.delete(Number(picture.dataset.number))) picture.remove();
    }
    for (const number of wanted) {
      const [x0, y0, x1, y1] = sharesOf(frame.windows_px[number], this.window).map((v) => 100 * v);
      const picture = h("img", { src: chipUrl(frame, number), alt: "", draggable: false });
      picture.dataset.number = number;
      picture.style.cssText = `left:${x0}%;top:${y0}%;width:${x1 - x0}%;height:${y1 - y0}%`;
      this.details.append(picture);
    }
  }

  press(start) {
    const { frame, stage, survey } = this;
    const shares = stage.shares(start);
    if (!frame || stage.sheet.hidden || start.button !== 0 || !holds([0, 0, 1, 1], shares)) return;
    const from = this.pixel(shares);
    if (start.shiftKey || this.isMeasuring) return this.drawBox(start, from);
    // A proposal may come up under the pointer just as she clicks its animal.
    const isOnBox = start.target.closest(survey.selection === "proposals" ? ".box.own" : ".box");
    const released = (end) => {
      const { clicked } = this;
      if (distance(start, end) >= DRAG_PX) return;
      this.clicked = end;
      const isSoon = clicked && end.timeStamp - clicked.timeStamp < DOUBLE_CLICK_MS;
      if (isSoon && distance(clicked, end) < DRAG_PX) return;
      if (isOnBox || !survey.marksPoints) survey.openChip(this.chipAt(from));
      else this.markPoint(shares);
    };
    return stage.element.addEventListener("pointerup", released, { once: true });
  }

  markPoint(shares) {
    const xy = this.pixel(shares);
    if (this.magnified < LEAST_TO_MARK) this.stage.zoomBy(0.7 / this.magnified, shares);
    else this.survey.mark([...xy, ...xy]);
  }

  markAimed(shares) {
    const [from, to] = [shares.slice(0, 2), shares.slice(2)];
    const xyxy = [...this.pixel(from), ...this.pixel(to)];
    if (isPoint(xyxy) && this.survey.marksPoints) this.markPoint(from);
    else if (!isSliver(xyxy, this.magnified)) this.survey.mark(xyxy);
  }

  measure(isMeasuring) {
    this.isMeasuring = isMeasuring;
    this.survey.describe();
  }

  drawBox(start, from) {
    const { stage } = this;
    const outline = h("div.region");
    let xyxy = [...from, ...from];
    const moved = (event) => {
      xyxy = tidy([...from, ...this.pixel(stage.shares(event))]);
      stage.overlay.append(place(outline, sharesOf(xyxy, this.window)));
    };
    stage.drag(start, moved, () => {
      outline.remove();
      this.measure(false);
      if (!isSliver(xyxy, this.magnified)) this.survey.mark(xyxy);
    });
  }
}
