// Checking a survey: chip by chip, or looking over whole frames.

import { writeAddress } from "./address.js";
import { call, holding, preload, Refusal, remembered, save } from "./api.js";
import { BoxEditor, without } from "./boxes.js";
import { askName } from "./dialogs.js";
import { clamp, fill, h, toast } from "./dom.js";
import { Menu } from "./fields.js";
import { jobsKey } from "./jobs.js";
import { Species } from "./species.js";
import { Aim } from "./survey-aim.js";
import { atTheEnd, commands, describe, proposing, selections } from "./survey-controls.js";
import { chipUrl, WholeFrame } from "./survey-frame.js";
import { samePlace, Steps } from "./survey-steps.js";

const POLL_MS = 1500;
const CHANGED_ELSEWHERE =
  "this chip was changed in another tab. Those boxes are shown now, and yours are dashed. Redo puts yours in their place.";

const path = ({ file_id, number }) => `chips/${file_id}/${number}`;

export class Survey {
  title = "Mark and check";
  menu = new Menu("Chips", (selection) => this.choose(selection));
  progress = h("div.rest");
  toolbar = h("div.toolbar", this.menu.element, this.progress);
  caption = h("div.details");
  species = new Species("classes");
  editor = new BoxEditor(this);
  aim = new Aim(this.editor.stage, (shares) => this.editor.addAimed(shares));
  whole = new WholeFrame(this);
  element = h("div.column", this.toolbar, this.editor.stage.element, this.caption);
  store = remembered("survey");
  steps = new Steps();
  chips = [];
  at = 0;
  frameAt = 0;
  isWhole = false;
  turns = Promise.resolve();
  waiting = 0;

  constructor() {
    setInterval(() => this.poll().catch(() => {}), POLL_MS); // the page's own poll says what is wrong
    addEventListener("renamed", ({ detail: { old, name } }) => {
      const before = this.store.get();
      this.species.typed.delete(old);
      if (before?.chosenLabel === old) this.store.set({ ...before, chosenLabel: name });
    });
  }

  get draft() {
    return this.steps.draft;
  }

  get wouldLoseEdits() {
    return Boolean(this.draft);
  }

  get address() {
    return this.isWhole ? "boxes" : `boxes?chips=${this.selection}`;
  }

  get marksPoints() {
    return this.overview?.marks_points;
  }

  get newLabel() {
    return this.chosenLabel ?? this.species.all[0];
  }

  /** Whatever asks the server takes its turn, so that quick keys act in the order of pressing. */
  inTurn(act) {
    this.waiting += 1;
    const done = this.turns.then(act).finally(() => (this.waiting -= 1));
    this.turns = done.catch(() => {});
    return done;
  }

  async readOverview() {
    this.jobs = jobsKey();
    this.overview = await call("survey");
    this.species.update(this.overview.classes);
  }

  /** The address may name the `chips` to check. */
  open({ chips: wanted } = {}) {
    writeAddress("boxes", { chips: null }); // or a reload would start them afresh
    return this.inTurn(async () => {
      await this.readOverview();
      const offered = selections(this.overview).map(([name]) => name);
      const before = this.store.get() ?? {};
      const place = this.draft?.place ?? before.place;
      this.chosenLabel = before.chosenLabel;
      if (!this.draft && offered.includes(wanted)) {
        await this.list(wanted);
        return this.loadFirst();
      }
      if (offered.includes(before.selection)) await this.list(before.selection);
      else await this.listFirst(offered);
      const isKnown = (file_id) => this.overview.frames.some(([id]) => id === file_id);
      if (this.draft && !isKnown(place.file_id)) this.steps.dropDraft();
      const isBare = this.selection === "proposals" && !this.overview.has_marks;
      if (!this.draft && (before.isWhole ?? isBare)) return this.loadFrame(before.frameAt ?? 0);
      return place && isKnown(place.file_id) ? this.goTo(place) : this.loadFirst();
    });
  }

  /** A job that has ended may have brought frames, classes or a sample to draw. */
  stateChanged() {
    if (!this.overview || this.waiting || jobsKey() === this.jobs) return;
    this.inTurn(async () => {
      await this.readOverview();
      this.describe();
    });
  }

  /** The first selection with something left to check. */
  async listFirst(offered) {
    const useful = ["findings", "detections"].filter((name) => offered.includes(name));
    for (const selection of useful) {
      await this.list(selection);
      if (this.chips.some(({ checked }) => !checked)) return;
    }
    if (!useful.length) await this.list(this.marksPoints ? "proposals" : "all");
  }

  async list(selection) {
    const isProposed = selection === "proposals";
    this.chips = isProposed ? [] : (await call(`chips?selection=${selection}`)).chips;
    Object.assign(this, { selection, at: -1 });
  }

  choose(selection) {
    return this.inTurn(async () => {
      if (!(await this.saveDraft())) return this.describe();
      await this.list(selection);
      return this.loadFirst();
    });
  }

  async loadFirst() {
    if (this.selection === "proposals" && (await this.propose()))
      return this.load(this.chips.length - 1);
    return this.load(this.chips.findIndex(({ checked }) => !checked));
  }

  /** Add the best chip that has not been shown yet to the list. Gives whether there is one. */
  async propose() {
    this.proposals = await call("proposals");
    const next = this.proposals.chips.find((each) => !this.chips.some((c) => samePlace(c, each)));
    return next && this.chips.push(next);
  }

  async poll() {
    const isIdle = () => this.selection === "proposals" && !this.waiting;
    if (!isIdle() || !this.element.isConnected || document.hidden) return;
    this.proposals = await call("proposals");
    const frame = this.isWhole && (await this.readFrame());
    if (!isIdle()) return;
    if (frame && frame.file_id === this.whole.frame?.file_id) this.whole.show(frame);
    if (!this.isWhole && !this.chips[this.at]) await this.inTurn(() => this.loadFirst());
    this.describe();
  }

  /** Show a chip, which joins the list if it is not in it. */
  goTo({ file_id, number }) {
    const place = { file_id, number };
    const at = this.chips.findIndex((each) => samePlace(each, place));
    if (at >= 0) return this.load(at);
    this.chips.splice(this.at + 1, 0, place);
    return this.load(this.at + 1);
  }

  async load(at) {
    const { editor } = this;
    const { stage } = editor;
    const listed = this.chips[clamp(at, 0, this.chips.length - 1)];
    const chip = listed && (await call(`${path(listed)}?selection=${this.selection}`));
    this.at = this.chips.indexOf(listed);
    this.setWhole(false);
    if (!chip) {
      stage.sheet.hidden = true;
      stage.picture.removeAttribute("src");
      const why = this.selection === "proposals" && proposing(this.proposals);
      fill(stage.note, why || "There is no such chip. Choose another selection above.");
    } else if (
      stage.picture.getAttribute("src") !== chipUrl(chip, chip.number) ||
      stage.sheet.hidden
    ) {
      stage.sheet.hidden = true;
      fill(stage.note);
      stage.picture.src = chipUrl(chip, chip.number);
      stage.zoomTo(1);
    }
    if (chip) listed.checked = chip.checked;
    const { boxes, stamp, nearby } = (samePlace(this.draft?.place, chip) && this.draft) || {};
    editor.show(boxes ? { ...chip, stamp, nearby } : (chip ?? null), boxes);
    this.describe();
    const next = this.chips[this.at + 1];
    if (next)
      call(path(next)).then(
        (chip) => preload(chipUrl(chip, chip.number)),
        () => {},
      );
  }

  readFrame() {
    return call(`frames/${this.overview.frames[this.frameAt][0]}?selection=${this.selection}`);
  }

  async loadFrame(at) {
    this.frameAt = clamp(at, 0, this.overview.frames.length - 1);
    const frame = await this.readFrame();
    this.setWhole(true);
    this.whole.show(frame);
    this.describe();
  }

  loadFrameOf({ file_id }) {
    return this.loadFrame(this.overview.frames.findIndex(([id]) => id === file_id));
  }

  setWhole(isWhole) {
    const { stage } = isWhole ? this.whole : this.editor;
    this.isWhole = isWhole;
    if (stage.element !== this.element.children[1])
      this.element.children[1].replaceWith(stage.element);
    dispatchEvent(new Event("commands"));
  }

  showWhole() {
    return this.inTurn(async () => {
      if (!(await this.saveDraft())) return;
      const { chip } = this.editor;
      await (chip ? this.loadFrameOf(chip) : this.loadFrame(this.frameAt));
      if (chip) this.whole.centreOn(chip.core_px);
    });
  }

  showChips() {
    const isFresh = this.selection === "proposals" || this.at < 0;
    return this.inTurn(() => (isFresh ? this.loadFirst() : this.load(this.at)));
  }

  openChip(number) {
    const { file_id } = this.whole.frame;
    return this.inTurn(() => this.goTo({ file_id, number }));
  }

  step(by) {
    return this.inTurn(() =>
      this.isWhole ? this.loadFrame(this.frameAt + by) : this.stepChips(by),
    );
  }

  async stepChips(by) {
    if (!(await this.saveDraft())) return;
    const isProposed = this.selection === "proposals";
    if (isProposed && by > 0 && !this.chips[this.at + by]) await this.propose();
    if (by > 0 && !this.chips[this.at + by]) await this.listLater();
    if (this.chips[this.at + by]) await this.load(this.at + by);
    else if (by > 0) toast(atTheEnd(isProposed));
  }

  /** Add the chips of frames that have been searched since the list was made. */
  async listLater() {
    if (!["detections", "weak"].includes(this.selection)) return;
    const listed = new Set(this.chips.map(path));
    const { chips } = await call(`chips?selection=${this.selection}`);
    this.chips = this.chips.concat(chips.filter((chip) => !listed.has(path(chip))));
  }

  /** Edits are never dropped: leaving a chip that has some accepts it. */
  leave() {
    return this.inTurn(() => this.saveDraft());
  }

  async saveDraft() {
    return !this.draft || this.accept();
  }

  /** A chip that was not on the screen when the key was pressed is not accepted by it. */
  acceptAndGoOn() {
    const { chip, stage } = this.editor;
    if (this.waiting || !chip || stage.sheet.hidden) return null;
    return this.inTurn(async () => (await this.accept()) && this.stepChips(1));
  }

  edited(boxes) {
    const { file_id, number, stamp, nearby } = this.editor.chip;
    const place = { file_id, number };
    this.steps.add({ kind: "edit", selection: this.selection, place, stamp, nearby, boxes });
  }

  /** Save the chip on show. `record` takes the step that this makes. */
  async accept(record = (step) => this.steps.add(step)) {
    const { editor, selection } = this;
    const { chip, boxes } = editor;
    const place = { file_id: chip.file_id, number: chip.number };
    const [added, removed] = [without(boxes, chip.nearby), without(chip.nearby, boxes)];
    editor.chip = null; // so that nothing is edited meanwhile
    const fine = await save(async () => {
      try {
        const fresh = await call(path(chip), { boxes: added, removed, stamp: chip.stamp });
        record({ kind: "save", selection, place, boxes, stamp: chip.stamp, change: fresh.change });
        this.chips[this.at].checked = true;
        editor.show(fresh);
      } catch (error) {
        editor.chip = chip;
        if (error instanceof Refusal && (await this.showOthers(chip, boxes)))
          throw new Error(CHANGED_ELSEWHERE);
        throw error;
      }
    });
    this.describe();
    return fine;
  }

  /** If another tab has saved the chip, show its boxes, and keep `ours` for a redo. */
  async showOthers(chip, ours) {
    const theirs = await call(`${path(chip)}?selection=${this.selection}`);
    if (theirs.stamp === chip.stamp) return false;
    const { file_id, number, stamp } = theirs;
    const { selection } = this;
    const place = { file_id, number };
    this.steps.dropDraft({
      kind: "edit",
      selection,
      place,
      stamp,
      nearby: chip.nearby,
      boxes: ours,
    });
    this.chips[this.at].checked = theirs.checked;
    this.editor.show({ ...theirs, hints: ours });
    return true;
  }

  /** Save one animal of the whole frame. */
  async mark(xyxy_px) {
    const place = { file_id: this.whole.frame.file_id };
    if (!this.newLabel) await this.askClass();
    if (!this.newLabel) return null;
    const step = {
      kind: "mark",
      selection: this.selection,
      place,
      box: { label: this.newLabel, xyxy_px },
    };
    return this.inTurn(() => this.saveMark(step, (change) => this.steps.add({ ...step, change })));
  }

  async saveMark({ place, box }, record) {
    if (await save(async () => record((await call(`frames/${place.file_id}`, { box })).change)))
      await this.loadFrameOf(place);
  }

  /** Relabel the selected box. With none selected, choose the class of new ones. */
  label(name) {
    if (!this.isWhole && this.editor.selected >= 0) this.editor.alter(() => ({ label: name }));
    else this.chosenLabel = name;
    this.describe();
  }

  async askClass() {
    const name = await askName(
      "Class",
      this.species.all.map((name) => ({ name })),
    );
    if (!name) return;
    this.species.add(name);
    this.label(name);
    dispatchEvent(new Event("commands"));
  }

  describe() {
    const { selection, isWhole, frameAt, chosenLabel } = this;
    this.store.set({ selection, place: this.chips[this.at], isWhole, frameAt, chosenLabel });
    holding(this.draft);
    describe(this);
  }

  commands() {
    return commands(this);
  }
}
