// The sheet of stations as it is being typed. It is kept in the browser until it is saved.
// A row has `cells` by heading, and `was`: the saved row that it stands for. One that is only
// `suggested` by the folders is never saved until something is typed in it.

import { remembered } from "./api.js";
import { headingFor, isOfOneVisit } from "./station-columns.js";

const MOST_UNDOS = 100;

const inOrder = new Intl.Collator("en", { numeric: true }).compare;
const sortKey = ({ cells }) => [cells.station, cells.start ?? "", cells.folder].join(" \t");
const isSame = (one, other) =>
  Object.keys({ ...one, ...other }).every((heading) => one[heading] === other[heading]);

export const cellOf = (cells, heading) => (Object.hasOwn(cells, heading) ? cells[heading] : "");

/** Holds null unless there are edits. */
const keptDraft = () => remembered("stations", localStorage);

export const hasUnsavedStations = () => Boolean(keptDraft().get());
export const UNSAVED_STATIONS = "Your edits to the stations are not saved yet.";

export class Draft {
  stamp = "";
  rows = [];
  removed = [];
  headings = [];
  /** The number of the job that is saving it, if one is. */
  savedBy = null;
  /** Counts edits, to tell whether the server's check is of the sheet as it stands. */
  version = 0;
  undos = [];
  kept = keptDraft();

  get ownRows() {
    return this.rows.filter(({ suggested }) => !suggested);
  }

  get isEdited() {
    const isChanged = ({ cells, was }) => !isSame(cells, was ?? {});
    return this.removed.length > 0 || this.ownRows.some(isChanged);
  }

  /** What the server is sent. */
  get message() {
    const rows = this.ownRows.map(({ cells, was }) => ({ cells, was }));
    return { stamp: this.stamp, rows, removed: this.removed };
  }

  get copy() {
    const { stamp, removed, headings, savedBy } = this;
    const rows = this.rows.map(({ cells, was, suggested }) => ({ cells, was, suggested }));
    return structuredClone({ stamp, rows, removed, headings, savedBy });
  }

  keep() {
    this.version += 1;
    this.kept.set(this.isEdited ? this.copy : null);
  }

  /** Take up what this or another tab last kept, or else start from the saved sheet. */
  restore(copy = this.kept.get()) {
    this.version += 1;
    Object.assign(this, { stamp: "", rows: [], removed: [], headings: [], savedBy: null }, copy);
  }

  /** Call it before each step that Undo is to take back. */
  mark() {
    this.undos = [...this.undos, this.copy].slice(-MOST_UNDOS);
  }

  undo() {
    this.restore(this.undos.pop());
    this.keep();
  }

  /** Take the server's rows, which have this draft's edits laid over those that are saved now. */
  adopt({ stamp, rows, removed }, headings) {
    Object.assign(this, { stamp, rows, removed });
    this.headings = [...new Set([...headings, ...this.headings])];
    this.keep();
  }

  sort() {
    this.rows.sort((one, other) => inOrder(sortKey(one), sortKey(other)));
  }

  /** Make these the suggested rows, leaving those that stay in their places. */
  suggest(suggestions) {
    const waiting = new Map(suggestions.map((each) => [each.cells.folder, each]));
    this.rows = this.rows.filter((row) => {
      if (!row.suggested) return true;
      row.seen = waiting.get(row.cells.folder)?.seen;
      return waiting.delete(row.cells.folder);
    });
    for (const each of waiting.values()) this.rows.push({ ...each, was: null, suggested: true });
  }

  /** Left as a suggestion, the camera's other visit would fall under this row's dates. */
  accept(row) {
    for (const each of row.suggested ? this.rows : []) {
      if (each.cells.station === row.cells.station) each.suggested = false;
    }
  }

  set(row, heading, text) {
    const value = text.trim();
    if (value === cellOf(row.cells, heading)) return;
    this.accept(row);
    row.cells = { ...row.cells, [heading]: value };
    if (!value) delete row.cells[heading];
  }

  add(cells = {}, after = this.rows.at(-1)) {
    const row = { cells, was: null };
    this.rows.splice(this.rows.indexOf(after) + 1, 0, row);
    return row;
  }

  /** The camera's next period, at the same place or, if it was `moved`, at a new one. */
  addVisit(row, moved) {
    const ofCamera = ["folder", "camera", "time zone", "clock zone"];
    const stays = ([heading]) => (moved ? ofCamera.includes(heading) : !isOfOneVisit(heading));
    const cells = Object.fromEntries(Object.entries(row.cells).filter(stays));
    if (moved) cells.station = `${row.cells.station ?? ""} moved`.trim();
    this.accept(row);
    return this.add(row.cells.end ? { ...cells, start: row.cells.end } : cells, row);
  }

  remove(row) {
    this.rows = this.rows.filter((each) => each !== row);
    if (row.was) this.removed.push(row.was);
  }

  addColumns(names) {
    const headings = names.map((name) => headingFor(name, this.headings) ?? name);
    this.headings = [...new Set([...this.headings, ...headings])];
    return headings;
  }

  /** Copy a cell to the blank ones below it, and count them. */
  fillDown(row, heading) {
    const below = this.rows.slice(this.rows.indexOf(row) + 1);
    const blank = below.filter(({ cells }) => !cellOf(cells, heading));
    for (const each of blank) this.set(each, heading, cellOf(row.cells, heading));
    return blank.length;
  }

  clearColumn(heading) {
    for (const row of this.ownRows) this.set(row, heading, "");
  }

  /** Fill the blank cells under `headings` with what the photos say. */
  takeHints(headings) {
    for (const row of this.rows) {
      for (const heading of headings) {
        if (!row.cells[heading]) this.set(row, heading, row.seen?.hints[heading] ?? "");
      }
    }
  }
}
