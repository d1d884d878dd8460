// A grid of events with a cursor and a selection. It changes only when the person asks.

import { call, pictureProblem, pictureUrl, save } from "./api.js";
import { clamp, clockTime, counted, fill, h, labelText, percent, toast } from "./dom.js";
import { labellingCommands, undo } from "./labelling.js";
import { openViewer, viewerCommands } from "./viewer.js";

export class Grid {
  element = h("div.grid", { role: "listbox", ariaMultiSelectable: true, ariaLabel: "Events" });
  cells = [];
  cursor = 0;
  anchor = 0;
  selected = new Set();

  /** `past(step)` is called when the cursor runs off an end; `changed` after labels change. */
  constructor({ view = "crop", labels = true, past, changed, undone } = {}) {
    Object.assign(this, { view, labels, past, changed, undone });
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
    this.cells = tiles.map((tile, at) => this.cell(tile, at));
    this.element.classList.toggle("whole", this.view === "whole");
    fill(this.element, tiles.length ? this.cells.map((cell) => cell.element) : h("p.blank", nothing));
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
    const frames = h("span.frames", { title: counted(tile.frame_count, "frame") }, tile.frame_count);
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
    let said = h("span.guess", guess ? [`${guess}? `, h("small", percent(score))] : verdict);
    if (labels.length) said = h("span.label", labelText(labels));
    if (saving || failed) said = saving ? h("span.soft", "saving…") : h("span.fault", "not saved");
    const kind = labels[0]?.name === "empty" ? "empty" : "animal";
    element.dataset.saved = labels.length && !saving && !failed ? kind : "";
    const where = `${tile.camera} · ${clockTime(tile.frame.captured_at)}`;
    const when = h("small", { title: where }, clockTime(tile.frame.captured_at));
    fill(caption, h("div", said, tile.frame.problem && h("span.badge", "damaged")), when);
  }

  /** Take in fresh labels. Each tile keeps its place and its picture. */
  update(tiles) {
    const fresh = new Map(tiles.map((tile) => [tile.event, tile]));
    for (const cell of this.cells.filter(({ tile }) => fresh.has(tile.event))) {
      cell.tile = { ...fresh.get(cell.tile.event), frame: cell.tile.frame };
      this.caption(cell);
    }
    this.changed?.(tiles);
  }

  async refresh() {
    if (this.cells.length) this.update(await call("tiles", this.tiles.map(({ event }) => event)));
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
    if (this.loading) return null;
    const cells = this.chosen.filter(({ tile }) => change(tile.labels, tile));
    if (!cells.length) return null;
    const unseen = ({ picture, tile }) => picture.complete && !picture.naturalWidth && !tile.frame.problem;
    const seen = frame ? cells : cells.filter((cell) => !unseen(cell));
    if (seen.length < cells.length) {
      toast(`Left out ${counted(cells.length - seen.length, "event")} with no picture showing.`);
    }
    const mark = (fields) =>
      seen.forEach((cell) => this.caption(Object.assign(cell, fields(cell))));
    mark((cell) => ({ saving: cell.saving + 1 }));
    const send = async () => {
      const labellings = seen.map(({ tile }) => ({
        event: tile.event,
        stamp: tile.stamp,
        file_id: (frame ?? tile.frame).file_id,
        labels: change(onlyFile ? frame.labels : tile.labels, tile) ?? tile.labels,
        only_file: onlyFile,
      }));
      const { tiles, stale } = await call("labels", labellings);
      const fresh = new Map(tiles.map((tile) => [tile.event, tile]));
      for (const cell of seen) {
        cell.tile = { ...(fresh.get(cell.tile.event) ?? cell.tile), frame: cell.tile.frame };
      }
      this.update(tiles);
      if (stale.length) {
        throw new Error(
          `${counted(stale.length, "event")} had just been labelled elsewhere, and kept that ` +
            "label. Label again to replace it.",
        );
      }
    };
    const saving = seen.length && save(send);
    const stamps = seen.map(({ tile }) => tile.stamp);
    saving?.then?.((fine) =>
      mark((cell) => ({
        saving: cell.saving - 1,
        failed: !fine && cell.tile.stamp === stamps[seen.indexOf(cell)],
      })),
    );
    if (advance) {
      const many = this.selected.size;
      this.moveTo(this.cells.indexOf(cells.at(-1)));
      const skipped = this.cells.findIndex((cell) => !cell.tile.labels.length && !cell.saving);
      if (many && skipped >= 0 && this.cursor === this.cells.length - 1) this.moveTo(skipped);
      else this.step(1);
    }
    return saving;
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
    const undoing = { keys: ["Z", "Ctrl+Z"], text: "Undo", place: "actions", run: () => this.undo() };
    const viewing = viewerCommands();
    if (viewing) return [...viewing, undoing];
    const columns = () => getComputedStyle(this.element).gridTemplateColumns.split(" ").length;
    const move = ({ key, shiftKey }) => {
      const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns(), ArrowDown: columns() };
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
      ...(this.labels ? labellingCommands((...change) => this.label(...change)) : []),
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
