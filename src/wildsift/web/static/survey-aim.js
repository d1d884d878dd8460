// Marking by keyboard: a cross that the arrows move over a stage, and that M marks at.

import { tidy } from "./boxes.js";
import { clamp, h, place } from "./dom.js";

export const ARROWS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
const [STRIDE_PX, FINE_STRIDE_PX] = [20, 3]; // on the screen
const EDGE_PX = 40; // nearer the edge of the view, the picture moves instead

export class Aim {
  cross = h("div.aim", { hidden: true });
  outline = h("div.region.aimed", { hidden: true });
  /** As shares of the picture: the cross while it is shown, and the first corner of a box. */
  at = null;
  corner = null;

  /** `mark` is given a box in shares of the picture, which for a point has no area. */
  constructor(stage, mark) {
    Object.assign(this, { stage, mark });
    stage.sheet.append(this.outline, this.cross);
  }

  set(at, corner = null) {
    const wasShown = Boolean(this.at);
    Object.assign(this, { at, corner });
    this.cross.hidden = !at;
    this.outline.hidden = !corner;
    if (at) place(this.cross, [...at, ...at]);
    if (corner) place(this.outline, tidy([...corner, ...at]));
    if (wasShown !== Boolean(at)) dispatchEvent(new Event("commands"));
  }

  move({ key, shiftKey }) {
    const { stage } = this;
    const size = [stage.sheet.clientWidth, stage.sheet.clientHeight];
    const room = [stage.element.clientWidth, stage.element.clientHeight];
    const stride = shiftKey ? FINE_STRIDE_PX : STRIDE_PX;
    const at = this.at.map((v, axis) => clamp(v + (stride * ARROWS[key][axis]) / size[axis], 0, 1));
    const reach = room.map((side, axis) => (side / 2 - EDGE_PX) / size[axis]);
    stage.zoomTo(
      stage.zoom,
      stage.centre.map((v, axis) => clamp(v, at[axis] - reach[axis], at[axis] + reach[axis])),
    );
    this.set(at, this.corner);
  }

  /** The first press shows the cross. A box takes two more, one for each corner. */
  press(isBox) {
    const { at, corner, stage } = this;
    if (stage.sheet.hidden) return;
    if (!at) this.set([...stage.centre]);
    else if (isBox && !corner) this.set(at, at);
    else {
      this.set(at);
      this.mark(tidy([...(corner ?? at), ...at]));
    }
  }

  /** They go before the view's own, whose arrows they take while the cross is shown. */
  commands(marksPoints) {
    const text = this.at ? "Mark here" : "Mark by keys";
    const zoom = (factor) => () => this.stage.zoomBy(factor, this.at);
    const aiming = [
      { keys: ["Shift+M"], text: "Start a box at the cross", run: () => this.press(true) },
      {
        keys: Object.keys(ARROWS),
        text: "Move the cross, or with Shift finely",
        repeats: true,
        run: (event) => this.move(event),
      },
      { keys: ["+", "="], text: "Zoom in on the cross", repeats: true, run: zoom(2) },
      { keys: ["-"], text: "Zoom out from the cross", repeats: true, run: zoom(0.5) },
      { keys: ["Escape"], text: "Put the cross away", run: () => this.set(null) },
    ];
    return [
      { keys: ["M"], text, place: "actions", run: () => this.press(!marksPoints) },
      ...(this.at ? aiming : []),
    ];
  }
}
