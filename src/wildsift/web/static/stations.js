// Stations: where and when each camera stood, on a sheet that is checked as it is typed.

import { call, known } from "./api.js";
import { counted, fill, h, toast } from "./dom.js";
import { button } from "./forms.js";
import { runJob, running, startJob } from "./jobs.js";
import { column } from "./station-columns.js";
import { askColumns, askHints, askSheet } from "./station-dialogs.js";
import { cellOf, Draft } from "./station-draft.js";
import { StationGrid } from "./station-grid.js";
import { StationNotes } from "./station-notes.js";
import { headerOf, paste, pastedLines } from "./station-paste.js";
import { legend } from "./station-timeline.js";
import { inAppWords } from "./words.js";

const CHECK_AFTER_MS = 400;
const NEWS_MS = 5000;
const INTRO =
  "When did each camera work, and where? Grey text is only what the photos suggest: it is not saved until you type in its place.";

export class Stations {
  title = "Stations";
  wide = true;
  draft = new Draft();
  grid = new StationGrid(this.draft, {
    typed: (row, heading, text) => this.type(row, heading, text),
    pasted: (text) => this.paste(text),
    moved: () => this.drawCurrent(),
  });
  status = h("span", { role: "status" });
  undoer = button("Undo", () => this.undo(), ".quiet");
  discarder = button("Discard", () => this.discard(), ".quiet");
  saver = button("Save", () => this.save(), ".main");
  notice = h("p.warning", { role: "alert", hidden: true });
  notes = new StationNotes(this.draft, this.grid);
  rowActions = [
    button("Another visit", () => this.addVisit(false)),
    button("Camera moved", () => this.addVisit(true)),
    button("Copy down", () => this.fillDown()),
    button("Clear column", () => this.clearColumn()),
    button("Delete row", () => this.remove()),
  ];
  tools = h(
    "div.row",
    button("Add a station", () => this.addStation()),
    button("Add a column…", () => this.addColumns()),
    button("Fill from photos…", () => this.takeHints()),
    button("Load a sheet…", () => this.load()),
    button("Download", () => this.download()),
    h("span.push"),
    [this.status, this.undoer, this.discarder, this.saver],
  );
  element = h(
    "div.column.stations",
    { onkeydown: (event) => this.press(event) },
    h("div.sheet-top", h("h2", "Stations"), h("p.soft", INTRO)),
    [this.tools, this.notice, this.grid.element],
    h(
      "div.sheet-bottom",
      h("div", h("div.row", this.rowActions), this.notes.about),
      h("div", legend(), this.notes.list),
    ),
  );

  constructor() {
    addEventListener("polled", () => this.followJobs());
    addEventListener("focus", () => this.element.isConnected && this.check());
    addEventListener("storage", ({ key }) => key === this.draft.kept.key && this.reload());
    this.draft.restore();
  }

  async open() {
    this.draw();
    this.followJobs();
    await this.check();
  }

  reload() {
    this.draft.restore();
    this.draft.undos = [];
    this.lock(Boolean(this.draft.savedBy));
    if (this.element.isConnected) this.open();
  }

  /** Ask the server what the sheet comes to. One check is under way at a time. */
  check() {
    clearTimeout(this.timer);
    this.isBehind = true;
    if (!this.isChecking) this.checked = this.catchUp();
    return this.checked;
  }

  async catchUp() {
    this.isChecking = true;
    try {
      while (this.isBehind && !this.draft.savedBy) await this.checkOnce();
    } catch (error) {
      this.say(error.message);
      this.grid.problems = [];
    }
    this.isChecking = false;
  }

  async checkOnce() {
    const { draft, grid } = this;
    const { version, stamp, isEdited } = draft;
    let rows = draft.ownRows;
    this.isBehind = false;
    const checked = await call("stations/check", draft.message);
    const isNew = checked.draft.stamp !== stamp;
    if (draft.version !== version) {
      this.isBehind = true;
      if (isNew) return;
    } else {
      if (isNew) draft.adopt(checked.draft, checked.headings);
      if (isNew) rows = checked.draft.rows;
      draft.suggest(checked.suggestions);
      if (isNew) draft.sort();
    }
    if (isNew && isEdited) {
      this.say(
        "The saved sheet has changed meanwhile. Your edits are laid over it: look them over.",
      );
    }
    rows.forEach((row, at) => (row.seen = checked.seen[at]));
    const placed = ([at, heading]) => ({ row: rows[at], heading });
    grid.problems = checked.problems.map((each) => ({ ...each, cells: each.cells.map(placed) }));
    grid.layout = { ticks: checked.ticks, breaks: checked.breaks, width_px: checked.width_px };
    this.draw();
  }

  /** Make one edit that Undo can take back. Gives what `edit` does. */
  change(edit) {
    this.draft.mark();
    this.typing = null;
    try {
      return edit();
    } finally {
      this.edited();
      this.draw();
    }
  }

  edited() {
    this.say(null);
    this.draft.keep();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.check(), CHECK_AFTER_MS);
  }

  type(row, heading, text) {
    if (this.typing?.row !== row || this.typing.heading !== heading) this.draft.mark();
    this.typing = { row, heading };
    this.draft.set(row, heading, text);
    this.edited();
    this.grid.drawRow(row);
    this.drawStatus();
  }

  press(event) {
    const run = { s: this.save, d: this.fillDown, z: this.undo }[event.key.toLowerCase()];
    if (!run || !(event.ctrlKey || event.metaKey) || event.altKey || event.shiftKey) return;
    event.preventDefault();
    run.call(this);
  }

  async paste(text) {
    const [lines, cell] = [pastedLines(text), this.grid.current];
    try {
      const header = await headerOf(lines, this.draft.headings);
      toast(this.change(() => paste(this.draft, lines, header, cell)));
    } catch (error) {
      this.say(error.message);
    }
  }

  addStation() {
    this.grid.focus(
      this.change(() => this.draft.add()),
      "station",
    );
  }

  addVisit(moved) {
    const row = this.change(() => this.draft.addVisit(this.grid.current.row, moved));
    this.grid.focus(row, moved ? "station" : row.cells.start ? "end" : "start");
  }

  remove() {
    this.change(() => this.draft.remove(this.grid.current.row));
    this.grid.focus(this.grid.current?.row, this.grid.current?.heading);
  }

  fillDown() {
    const { row, heading } = this.grid.current ?? {};
    if (!row || !cellOf(row.cells, heading)) return;
    const count = this.change(() => this.draft.fillDown(row, heading));
    toast(`Copied to ${counted(count, "blank cell")} below.`);
  }

  clearColumn() {
    const { heading } = this.grid.current;
    this.change(() => this.draft.clearColumn(heading));
    toast(`Cleared ${column(heading).title}. Undo brings it back.`);
  }

  async addColumns() {
    const names = await askColumns(this.draft.headings);
    if (!names) return;
    const [heading] = this.change(() => this.draft.addColumns(names));
    this.grid.focus(this.grid.current?.row, heading);
  }

  async takeHints() {
    const headings = await askHints(this.draft.rows.some(({ seen }) => seen?.hints.latitude));
    if (headings) this.change(() => this.draft.takeHints(headings));
  }

  undo() {
    if (!this.draft.undos.length) return;
    this.typing = null;
    this.draft.undo();
    this.draw();
    this.check();
  }

  discard() {
    this.draft.mark();
    this.startAfresh();
  }

  async startAfresh() {
    this.lock(true);
    this.draft.restore(null);
    this.draft.keep();
    this.say(null);
    await this.check();
    this.draw();
    this.lock(false);
  }

  async save() {
    const { draft } = this;
    if (!draft.isEdited || draft.savedBy) return;
    const { stamp } = draft;
    await this.check();
    if (draft.stamp !== stamp) return;
    const faults = this.grid.problems.filter(({ kind }) => kind === "fault");
    if (faults.length) {
      this.say(`Not saved yet: correct ${counted(faults.length, "cell")} marked red.`);
      return this.notes.goTo(faults[0]);
    }
    this.say(null);
    try {
      this.lock(true);
      draft.savedBy = (await startJob("stations/save", draft.message)).number;
      draft.keep();
    } catch (error) {
      this.refused(error.message);
    }
    this.drawStatus();
  }

  /** What is typed while the sheet is being saved would be lost with the draft. */
  lock(isLocked) {
    this.element.classList.toggle("locked", isLocked);
    for (const part of this.element.children) part.inert = isLocked;
    const isNowhere = [document.body, this.saver].includes(document.activeElement);
    if (!isLocked && isNowhere) this.grid.focus(this.grid.current?.row, this.grid.current?.heading);
  }

  refused(reason) {
    this.lock(false);
    this.say(`Not saved yet: ${reason} What you typed is kept here.`);
  }

  /** The draft goes only once its job has saved it, which may be after a reload. */
  followJobs() {
    const { draft } = this;
    const job = known.project.jobs.stations;
    const other = running()?.number;
    if (this.lastRunning && !other && this.element.isConnected) this.check(); // new cards, perhaps
    this.lastRunning = other;
    // Another tab may have started a job that this one has yet to hear of.
    const isRecent = Date.now() - draft.savedBy / 1000 < NEWS_MS;
    if (!draft.savedBy || (isRecent && !(job?.number >= draft.savedBy))) return;
    if (other === draft.savedBy) return this.lock(true);
    if (job?.number === draft.savedBy && job.state === "done") {
      draft.undos = [];
      return this.startAfresh().then(() => toast("The stations are saved."));
    }
    const { savedBy } = draft;
    draft.savedBy = null;
    draft.keep();
    this.refused((job?.number === savedBy && job.error) || "saving was stopped.");
    this.check();
  }

  async load() {
    const wanted = await askSheet();
    if (!wanted) return;
    this.say(null);
    try {
      const done = await runJob("stations/import", wanted);
      await this.check();
      if (!done) return;
      const shown = new Set(this.grid.problems.map(({ text }) => inAppWords(text)));
      const notes = done.notes.map(inAppWords).filter((note) => !shown.has(note));
      toast(`Loaded ${counted(Object.keys(done.counts).length, "station")}.`);
      if (notes.length) this.say(notes.join(" "));
    } catch (error) {
      this.say(`Nothing was loaded. ${error.message}`);
    }
  }

  async download() {
    const rows = this.draft.rows.map(({ cells }) => ({ cells }));
    const headers = { "content-type": "application/json" };
    const options = { method: "POST", headers, body: JSON.stringify({ rows }) };
    const response = await fetch("api/stations/workbook", options);
    if (!response.ok) throw new Error("The sheet could not be written; try again.");
    const href = URL.createObjectURL(await response.blob());
    h("a", { href, download: "stations.xlsx" }).click();
  }

  say(text) {
    fill(this.notice, text && inAppWords(text)).hidden = !text;
  }

  draw() {
    this.grid.draw();
    this.drawStatus();
    this.drawCurrent();
    this.notes.drawList();
    dispatchEvent(new Event("state"));
  }

  drawStatus() {
    const { isEdited, savedBy, undos, rows } = this.draft;
    const saved = rows.some(({ was }) => was) ? "Saved" : "";
    fill(this.status, savedBy ? "Saving…" : isEdited ? "Not saved yet" : saved);
    this.status.className = isEdited ? "unsaved" : "fine";
    this.saver.disabled = this.discarder.disabled = !isEdited;
    this.undoer.disabled = !undos.length;
  }

  drawCurrent() {
    const row = this.grid.current?.row;
    for (const each of this.rowActions) each.disabled = !row;
    if (row?.suggested) this.rowActions.at(-1).disabled = true; // its photos would bring it back
    this.notes.drawAbout();
  }

  next() {
    if (this.draft.isEdited)
      return { text: "Save the sheet. Until then it is only kept in this browser." };
    if (!this.draft.rows.some(({ was }) => was)) {
      return {
        text: "Type when you set and fetched each camera, paste from Excel, or load your sheet.",
      };
    }
    return undefined;
  }
}
