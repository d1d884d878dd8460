// The sheet of stations on the screen: a line of fields for each row, with its timeline beside it.
// Only the current row's fields are reached by Tab, so that Tab soon leaves a long sheet.

import { fill, h, thousands } from "./dom.js";
import { column } from "./station-columns.js";
import { cellOf } from "./station-draft.js";
import { axis, lane } from "./station-timeline.js";

const ROW_PX = 29;
const SPARE_ROWS = 12;
const STEPS = { ArrowUp: -1, ArrowDown: 1, Enter: 1, PageUp: -15, PageDown: 15 };
const GRAVITY = ["warning", "undecided", "fault"];

export class StationGrid {
  head = h("div.line.head");
  body = h("div.lines");
  zones = h(
    "datalist",
    { id: "time-zones" },
    Intl.supportedValuesOf("timeZone").map((value) => h("option", { value })),
  );
  element = h("div.station-grid", this.head, this.body, this.zones);
  /** The element of each row that is drawn, and its fields by heading. */
  lines = new Map();
  layout = null;
  problems = [];
  /** The cell that was last in use: {row, heading}. */
  current = null;
  currentPlace = 0;
  marked = new Map();

  /** `on` has typed(row, heading, text), pasted(text) and moved(). */
  constructor(draft, on) {
    Object.assign(this, { draft, on });
    this.element.onscroll = () => this.drawLines();
    new ResizeObserver(() => this.drawLines()).observe(this.element);
    const listen = (type, act) => this.body.addEventListener(type, act);
    listen("focusin", ({ target }) => this.enter(target.cell));
    listen("input", ({ target }) => on.typed(target.cell.row, target.cell.heading, target.value));
    listen("keydown", (event) => this.press(event));
    listen("paste", (event) => {
      const text = event.clipboardData.getData("text/plain");
      if (!/[\t\n]/.test(text.replace(/\r?\n$/, ""))) return;
      event.preventDefault();
      on.pasted(text);
    });
  }

  enter(cell) {
    this.current = cell;
    this.drawLines();
    this.on.moved();
  }

  press(event) {
    const { key, target, shiftKey } = event;
    const { row, heading } = target.cell;
    const { rows, headings } = this.draft;
    const isAll = target.selectionEnd - target.selectionStart === target.value.length;
    const sideways = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (sideways && isAll && !shiftKey) {
      this.focus(row, headings[headings.indexOf(heading) + sideways] ?? heading);
    } else if (STEPS[key] && !event.altKey && !event.isComposing) {
      const at = rows.indexOf(row) + (key === "Enter" && shiftKey ? -1 : STEPS[key]);
      this.focus(rows[Math.max(0, Math.min(at, rows.length - 1))], heading);
    } else return;
    event.preventDefault();
  }

  focus(row, heading) {
    if (!this.draft.rows.includes(row)) return;
    this.current = { row, heading };
    this.drawLines();
    const { fields } = this.lines.get(row);
    const input = fields.get(heading) ?? fields.get("station");
    input.focus({ preventScroll: true });
    input.select();
    input.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  draw() {
    const { rows, headings } = this.draft;
    const hadFocus = this.body.contains(document.activeElement);
    if (JSON.stringify(headings) !== this.drawnHeadings) this.drawHead();
    if (!rows.includes(this.current?.row)) {
      const row = rows[Math.min(this.currentPlace, rows.length - 1)];
      this.current = row ? { row, heading: this.current?.heading ?? "station" } : null;
    }
    this.marked = this.gravest();
    this.body.style.height = `${rows.length * ROW_PX}px`;
    this.drawLines();
    if (this.layout) fill(this.dates, axis(this.layout));
    if (hadFocus && !this.body.contains(document.activeElement)) {
      this.focus(this.current?.row, this.current?.heading);
    }
  }

  /** Only the rows in sight have a line, and the current one, which may be being typed in. */
  drawLines() {
    const { scrollTop, clientHeight } = this.element;
    const first = Math.floor(scrollTop / ROW_PX) - SPARE_ROWS;
    const last = Math.ceil((scrollTop + clientHeight) / ROW_PX) + SPARE_ROWS;
    const wanted = new Map();
    this.draft.rows.forEach((row, at) => {
      if (row === this.current?.row) this.currentPlace = at;
      if (row === this.current?.row || (first <= at && at <= last)) wanted.set(row, at);
    });
    for (const [row, { element }] of this.lines) {
      if (!wanted.has(row) && this.lines.delete(row)) element.remove();
    }
    for (const [row, at] of wanted) {
      if (!this.lines.has(row)) this.lines.set(row, this.newLine(row));
      const { element } = this.lines.get(row);
      element.style.top = `${at * ROW_PX}px`;
      if (!element.parentNode) this.body.append(element);
      this.drawRow(row);
    }
  }

  drawHead() {
    const columns = this.draft.headings.map(column);
    this.drawnHeadings = JSON.stringify(this.draft.headings);
    this.lines.clear();
    fill(this.body);
    const widths = columns.map(({ widthPx }) => widthPx);
    this.element.style.setProperty("--cells", widths.map((px) => `${px}px`).join(" "));
    this.element.style.setProperty("--cells-width", `${widths.reduce((a, b) => a + b, 0)}px`);
    this.dates = h("span");
    fill(
      this.head,
      columns.map(({ title, help }) => h("span", { title: help }, title)),
      h("div.when", this.dates, h("span", "files")),
    );
  }

  newLine(row) {
    const fields = new Map();
    for (const heading of this.draft.headings) {
      const input = h("input", { autocomplete: "off", spellcheck: false, cell: { row, heading } });
      input.name = heading;
      if (heading.endsWith("zone") && heading !== "utm zone")
        input.setAttribute("list", "time-zones");
      fields.set(heading, input);
    }
    const when = h("div.when");
    return { element: h("div.line", [...fields.values()], when), fields, when };
  }

  /** For each row that has problems, the gravest kind in each of its cells. */
  gravest() {
    const marked = new Map();
    for (const kind of GRAVITY) {
      for (const { cells } of this.problems.filter((each) => each.kind === kind)) {
        for (const { row, heading } of cells) {
          marked.set(row, new Map(marked.get(row)).set(heading, kind));
        }
      }
    }
    return marked;
  }

  drawRow(row) {
    const line = this.lines.get(row);
    if (!line) return;
    const isCurrent = row === this.current?.row;
    const marks = this.marked.get(row) ?? new Map();
    const { cells, was, suggested, seen } = row;
    const state = JSON.stringify([cells, was, suggested, seen?.hints, isCurrent, [...marks]]);
    if (state !== line.state) {
      line.state = state;
      line.element.classList.toggle("suggested", Boolean(suggested));
      line.element.classList.toggle("current", isCurrent);
      for (const [heading, input] of line.fields) {
        const value = cellOf(cells, heading);
        if (input.value.trim() !== value) input.value = value;
        const isEdited = !suggested && value !== cellOf(was ?? {}, heading);
        input.className = marks.has(heading)
          ? `has-${marks.get(heading)}`
          : isEdited
            ? "edited"
            : "";
        input.ariaInvalid = marks.get(heading) === "fault";
        input.ariaLabel = `${column(heading).title} of ${cells.station ?? "a new row"}`;
        input.placeholder = cellOf(seen?.hints ?? {}, heading);
        input.title = value;
        input.tabIndex = isCurrent ? 0 : -1;
      }
    }
    const drawing = JSON.stringify([seen?.bars, seen?.file_count, this.layout]);
    if (drawing === line.drawing || !this.layout) return;
    line.drawing = drawing;
    const count = seen ? thousands(seen.file_count) : "";
    fill(line.when, lane(this.layout, seen?.bars ?? []), h("span", count));
  }
}
