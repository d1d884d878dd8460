// A picture with things drawn over it, which fits its space and can be zoomed and dragged.

import { pictureProblem } from "./api.js";
import { clamp, fill, h } from "./dom.js";

const MAX_ZOOM = 16;

export class Stage {
  picture = h("img", { alt: "", draggable: false });
  overlay = h("div.overlay");
  sheet = h("div.sheet", this.picture, this.overlay);
  note = h("p.note");
  element = h("div.stage", this.sheet, this.note);
  zoom = 1;
  maxZoom = MAX_ZOOM;
  centre = [0.5, 0.5];
  /** Called when the picture has been moved or zoomed. */
  moved = () => {};

  /** `pans(event)` says whether a press starts a drag of the picture. */
  constructor(pans = () => true) {
    this.picture.onload = () => {
      fill(this.note);
      this.sheet.hidden = false;
      this.layOut();
    };
    this.picture.onerror = async () => {
      const url = this.picture.src;
      this.sheet.hidden = true;
      const problem = await pictureProblem(url);
      if (url === this.picture.src) fill(this.note, problem);
    };
    new ResizeObserver(() => this.layOut()).observe(this.element);
    this.element.onwheel = (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-clamp(event.deltaY, -100, 100) / 300), this.shares(event));
    };
    this.element.addEventListener("pointerdown", (start) => {
      if (!pans(start)) return;
      const [{ width, height }, [x, y]] = [this.sheet.getBoundingClientRect(), this.centre];
      this.drag(start, ({ clientX, clientY }) => {
        this.centre = [
          x - (clientX - start.clientX) / width,
          y - (clientY - start.clientY) / height,
        ];
        this.layOut();
      });
    });
  }

  drag(start, moved, ended = () => {}) {
    this.element.setPointerCapture(start.pointerId);
    this.element.onpointermove = moved;
    this.element.onlostpointercapture = () => {
      this.element.onpointermove = null;
      ended();
    };
  }

  /** Where a pointer is, as shares of the picture. */
  shares({ clientX, clientY }) {
    const { left, top, width, height } = this.sheet.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height];
  }

  /** Zoom so that the point `still` stays where it is. */
  zoomBy(factor, still = this.centre) {
    const zoom = clamp(this.zoom * factor, 1, this.maxZoom);
    this.zoomTo(
      zoom,
      still.map((at, axis) => at + ((this.centre[axis] - at) * this.zoom) / zoom),
    );
  }

  zoomTo(zoom, centre = [0.5, 0.5]) {
    Object.assign(this, { zoom: clamp(zoom, 1, this.maxZoom), centre });
    this.layOut();
  }

  layOut() {
    const room = [this.element.clientWidth, this.element.clientHeight];
    const natural = [this.picture.naturalWidth, this.picture.naturalHeight];
    if (!natural[0] || !room[0]) return;
    const scale = this.zoom * Math.min(room[0] / natural[0], room[1] / natural[1]);
    const size = natural.map((side) => side * scale);
    const edges = size.map((side, axis) => Math.min(room[axis] / side / 2, 0.5));
    this.centre = this.centre.map((at, axis) => clamp(at, edges[axis], 1 - edges[axis]));
    const [left, top] = size.map((side, axis) => `${room[axis] / 2 - side * this.centre[axis]}px`);
    Object.assign(this.sheet.style, { left, top, width: `${size[0]}px`, height: `${size[1]}px` });
    this.moved();
  }

  commands(focus = () => this.centre) {
    const zoomIn = () => this.zoomTo(2 * this.zoom, this.zoom > 1 ? this.centre : focus());
    const place = "actions";
    return [
      { keys: ["+", "="], text: "Zoom in", place, repeats: true, run: zoomIn },
      { keys: ["-"], text: "Zoom out", place, repeats: true, run: () => this.zoomBy(0.5) },
    ];
  }
}
