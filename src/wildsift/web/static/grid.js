// A grid of events with a cursor and a selection. It changes only when the person asks.

import { call, pictureProblem, pictureUrl, save } from "./api.js";
import { chance, clamp, clockTime, counted, fill, h, labelText, toast } from "./dom.js";
import { labellingCommands, undo } from "./labelling.js";
import { openViewer, viewerCommands } from "./viewer.js";

const CAPTION_PX = 40;
const MOST_TILES = 200;

const lacksPicture = ({ picture, tile }) =>
  picture.complete && !picture.naturalWidth && !tile.frame.problem;

export class Grid {
  element = h("div.grid", { role: "listbox", ariaMultiSelectable: true, ariaLabel: "Events" });
  cells = [];
  cursor = 0;
  anchor = 0;
  selected = new Set();

  /**
   * `past(step)` is called when the cursor runs off an end, `changed(tiles)` after labels change,
   * and `undone(events)` after an undo of something that is not on this page.
   */
  constructor({ view = "crop", labels = true, guesses = true, past, changed, undone } = {}) {
    Object.assign(this, { view, labels, guesses, past, changed, undone });
    this.element.classList.toggle("whole", view === "whole");
  }

  get tile() {
    return this.cells[this.cursor]?.tile;
  }

  get tiles() {
    return this.cells.map(({ tile }) => tile);
  }

  /** The selection, or else the cell under the cursor. */
  get chosen() {
    const some = this.selected.size;
    return this.cells.filter((_, at) => (some ? this.selected.has(at) : at === this.cursor));
  }

  show(tiles, cursor = 0, nothing = "") {
    this.cells = tiles.map((tile, at) => this.cell(this.take(tile), at));
    fill(
      this.element,
      tiles.length ? this.cells.map((cell) => cell.element) : h("p.blank", nothing),
    );
    this.element.scrollTop = 0;
    this.moveTo(cursor);
  }

  /** Show the tiles that `loading` gives. Until they come, keys label nothing. */
  async load(loading) {
    const mine = (this.loading = loading);
    try {
      const shown = await loading;
      if (mine === this.loading && shown) this.show(...shown);
    } finally {
      if (mine === this.loading) this.loading = null;
    }
  }

  cell(tile, at) {
    const picture = h("img", { loading: at < 48 ? "eager" : "lazy", alt: "", draggable: false });
    const [note, caption] = [h("p.note"), h("figcaption")];
    const tick = h("span.tick", { title: "Select" });
    const frames = h(
      "span.frames",
      { title: counted(tile.frame_count, "frame") },
      tile.frame_count,
    );
    const frame = h("div.picture", picture, note, tick, tile.frame_count > 1 && frames);
    const element = h("figure.tile", { role: "option" }, frame, caption);
    const cell = { tile, element, picture, caption, saving: 0 };
    picture.onload = () => fill(note);
    picture.onerror = async () => fill(note, await pictureProblem(picture.src));
    picture.src = pictureUrl(tile.frame, this.view);
    element.dataset.event = tile.event;
    element.onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.target === tick) this.toggle(at);
      else if (at === this.cursor && !this.selected.size && !event.shiftKey) openViewer(this);
      else this.moveTo(at, event.shiftKey);
    };
    this.caption(cell);
    return cell;
  }

  caption({ tile, element, caption, saving, failed }) {
    const { suggestion, suggestion_score: score } = tile;
    const labels = this.labels ? tile.labels : tile.frame.labels;
    const guess = this.labels && suggestion;
    const verdict = this.labels ? tile.verdict : tile.frame.verdict;
    let said = h("span.guess", guess ? [`${guess}? `, h("small", chance(score))] : verdict);
    if (labels.length) said = h("span.label", labelText(labels));
    if (saving || failed) said = saving ? h("span.soft", "saving…") : h("span.fault", "not saved");
    const kind = labels[0]?.name === "empty" ? "empty" : "animal";
    element.dataset.saved = this.labels && labels.length && !saving && !failed ? kind : "";
    const where = `${tile.camera} · ${clockTime(tile.frame.captured_at)}`;
    const when = h("small", { title: where }, clockTime(tile.frame.captured_at));
    fill(caption, h("div", said, tile.frame.problem && h("span.badge", "damaged")), when);
  }

  /** Take in fresh labels. Each tile keeps its place and its picture. */
  update(tiles, cells = this.cells) {
    const fresh = new Map(tiles.map((tile) => [tile.event, tile]));
    for (const cell of cells) {
      cell.tile = this.take({
        ...cell.tile,
        ...fresh.get(cell.tile.event),
        frame: cell.tile.frame,
      });
      this.caption(cell);
    }
    this.changed?.(tiles);
  }

  take(tile) {
    return this.guesses ? tile : { ...tile, suggestion: null, verdict: "unlabelled" };
  }

  get columns() {
    return getComputedStyle(this.element).gridTemplateColumns.split(" ").length;
  }

  /** How many tiles fill the screen, so that a bulk label reaches none that is out of sight. */
  get capacity() {
    const { clientWidth, clientHeight } = this.element;
    const rowPx = (clientWidth / this.columns) * (this.view === "whole" ? 3 / 4 : 1) + CAPTION_PX;
    return clamp(this.columns * Math.floor(clientHeight / rowPx + 0.2), 4, MOST_TILES);
  }

  async refresh() {
    if (this.cells.length)
      this.update(
        await call(
          "tiles",
          this.tiles.map(({ event }) => event),
        ),
      );
  }

  retryPictures() {
    for (const { picture, tile } of this.cells) picture.src = pictureUrl(tile.frame, this.view);
  }

  moveTo(at, extend = false) {
    this.cursor = clamp(at, 0, this.cells.length - 1);
    if (!extend) this.anchor = this.cursor;
    const [first, last] = [this.anchor, this.cursor].sort((a, b) => a - b);
    this.select(extend ? (_, at) => first <= at && at <= last : () => false);
    this.cells[this.cursor]?.element.scrollIntoView({ block: "nearest" });
    dispatchEvent(new CustomEvent("cursor", { detail: this }));
  }

  step(by, extend = false) {
    const at = this.cursor + by;
    const off = by > 0 ? this.cursor >= this.cells.length - 1 : this.cursor === 0;
    if (off && this.past && !extend) return this.loading ?? this.past(Math.sign(by));
    return this.moveTo(at, extend);
  }

  select(wanted) {
    this.selected = new Set(this.cells.flatMap(({ tile }, at) => (wanted(tile, at) ? [at] : [])));
    this.cells.forEach(({ element }, at) => {
      element.ariaSelected = this.selected.has(at);
      element.classList.toggle("cursor", at === this.cursor);
    });
  }

  toggle(at) {
    const before = this.selected;
    this.moveTo(at);
    this.select((_, each) => before.has(each) !== (each === at));
  }

  /** Label the chosen events. `frame` is the one that the event view shows. */
  label(change, advance, frame = null, onlyFile = false) {
    const wanted = this.loading ? [] : this.chosen.filter(({ tile }) => change(tile.labels, tile));
    if (!wanted.length) return false;
    const cells = wanted.filter((cell) => frame || !lacksPicture(cell));
    if (cells.length < wanted.length) {
      toast(`Left out ${counted(wanted.length - cells.length, "event")} with no picture showing.`);
    }
    const labelling = ({ tile }) => ({
      event: tile.event,
      stamp: tile.stamp,
      file_id: (frame ?? tile.frame).file_id,
      labels: change(onlyFile ? frame.labels : tile.labels, tile) ?? tile.labels,
      only_file: onlyFile,
    });
    if (cells.length) this.send(cells, labelling);
    if (advance) this.advance(wanted.at(-1));
    return true;
  }

  /** A labelling is worked out when its turn comes, from what the saves before it left. */
  send(cells, labelling) {
    for (const cell of cells) this.caption(Object.assign(cell, { saving: cell.saving + 1 }));
    save(async () => {
      let answer;
      try {
        answer = await call("labels", cells.map(labelling));
      } finally {
        for (const cell of cells) Object.assign(cell, { saving: cell.saving - 1, failed: !answer });
        this.update(answer?.tiles ?? [], cells);
      }
      if (answer.stale.length) {
        const events = counted(answer.stale.length, "event");
        throw new Error(`${events} had just been labelled elsewhere. Label again to replace that.`);
      }
    });
  }

  /** Move past `last`, but do not leave the page while a bulk label has skipped some of it. */
  advance(last) {
    const ends = this.selected.size && last === this.cells.at(-1);
    const skipped = this.cells.findIndex((cell) => !cell.tile.labels.length && !cell.saving);
    if (ends && skipped >= 0) return this.moveTo(skipped);
    this.moveTo(this.cells.indexOf(last));
    return this.step(1);
  }

  undo() {
    return save(async () => {
      const events = (await undo())?.events ?? [];
      await this.refresh();
      const at = this.tiles.findIndex(({ event }) => events.includes(event));
      if (at >= 0) this.moveTo(at);
      else await this.undone?.(events);
    });
  }

  /** `more` are the view's own commands, which the event view has too. */
  commands(more = []) {
    const undoing = {
      keys: ["Z", "Ctrl+Z"],
      text: "Undo",
      place: "actions",
      run: () => this.undo(),
    };
    const viewing = viewerCommands();
    if (viewing) return [...viewing, undoing];
    const move = ({ key, shiftKey }) => {
      const steps = {
        ArrowLeft: -1,
        ArrowRight: 1,
        ArrowUp: -this.columns,
        ArrowDown: this.columns,
      };
      this.step(steps[key], shiftKey);
    };
    const arrows = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"];
    const swap = () => {
      this.view = this.view === "crop" ? "whole" : "crop";
      this.element.classList.toggle("whole", this.view === "whole");
      this.retryPictures();
    };
    const rest = (tile, at) => !this.labels || !(tile.labels.length || this.cells[at].saving);
    const place = "actions";
    return [
      ...(this.labels ? labellingCommands(this.label.bind(this), this.guesses) : []),
      undoing,
      { keys: ["Space"], text: "Open event", place, run: () => openViewer(this) },
      ...more,
      { keys: ["Ctrl+A"], text: "Select rest", place, run: () => this.select(rest) },
      { keys: ["W"], text: "Crop / whole", place, run: swap },
      { keys: arrows, text: "Move; with Shift, select a range", repeats: true, run: move },
      { keys: ["X"], text: "Select or unselect this one", run: () => this.toggle(this.cursor) },
      { keys: ["Escape"], text: "Select nothing", run: () => this.moveTo(this.cursor) },
    ];
  }
}
