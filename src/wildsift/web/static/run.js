// Sifting a folder: starting, watching, stopping and resuming a run, and adding new cards.

import { call, known } from "./api.js";
import { chooseFolder, hintText, keepElsewhere } from "./chooser.js";
import { dialog } from "./dialogs.js";
import { counted, fill, h, thousands } from "./dom.js";
import { FRESH } from "./filters.js";
import { isPartial, JobPanel, jobsKey, running, startJob } from "./jobs.js";
import { gap } from "./parts.js";
import { pageOf } from "./queue.js";
import { Names } from "./run-names.js";
import { inAppWords } from "./words.js";

const FIRST_EVENTS = 6;
const FIRST_WAIT_MS = 8000;

const LEADS = {
  new: "wildsift will name the animals and set the clear empties aside. You can review while it works.",
  running: "You can stop at any time, and carry on later. It goes on if you close this tab.",
  stopped: "The run has not finished. What it has done is kept, and it carries on from there.",
  done: "Copy each new card into a folder of its own under the photos' folder, then look for it here.",
};
const HEADINGS = {
  new: "Ready to sift",
  running: "Sifting the photos",
  stopped: "Partly sifted",
  done: "The photos are sifted",
};
const BUTTONS = { new: "Start", running: "Start", stopped: "Resume", done: "Look for new cards" };

const fact = (term, ...words) => [h("dt", term), h("dd", words)];

/** New photos may change what a camera's empty scene looks like, so old ones can be read again. */
function outcomeOf({ files_read, files_added }) {
  if (files_added) return `${counted(files_added, "new file")} sifted.`;
  return files_read ? `${counted(files_read, "file")} sifted.` : "No new files were found.";
}

export class Run {
  wide = true;
  about = null;
  /** What the last run of this launch came to. */
  summary = null;
  heading = h("h2", { tabIndex: -1 });
  lead = h("p.lead");
  facts = h("dl.facts");
  names = new Names(() => this.draw());
  panel = new JobPanel("run", (summary) => {
    this.summary = summary;
    this.read();
  });
  advice = h("p.warning", { role: "alert" });
  starter = h("button.main", { onclick: () => this.start() });
  elsewhere = h("button", { onclick: () => this.startElsewhere() }, "The photos are elsewhere…");
  mover = h("button", { onclick: keepElsewhere }, "Keep the project elsewhere…");
  outcome = h("span.soft", { role: "status" });
  buttons = h("div.row", this.starter, this.elsewhere, this.mover, this.outcome);
  kin = h("div.warning.row");
  remarks = h("section.card.remarks");
  element = h(
    "div.screen",
    this.heading,
    this.lead,
    h("section.card", this.facts, this.panel.element, this.advice, this.kin, this.buttons),
    this.remarks,
    this.names.element,
  );

  constructor() {
    // The tab counts the notes on every screen, and saving the stations may have mended some.
    addEventListener("polled", () => !running() && jobsKey() !== this.jobs && this.read());
    this.read();
  }

  get title() {
    const count = this.stationWarnings().length + this.warnings().length;
    return ["Run ", count > 0 && h("span.badge", { title: counted(count, "note") }, count)];
  }

  get stage() {
    if (running()?.name === "run") return "running";
    if (!known.project.has_catalog) return "new";
    return isPartial() ? "stopped" : "done";
  }

  async open() {
    this.awaitsFirst = !known.project.has_events;
    await this.read();
    if (this.stage === "new") this.starter.focus();
  }

  async read() {
    this.jobs = jobsKey();
    this.about = await call("run");
    this.names.show(this.about);
    this.drawRemarks();
    this.drawKin();
    this.draw();
    dispatchEvent(new Event("titles"));
  }

  stateChanged() {
    const state = `${this.stage} ${this.panel.job?.stage}`;
    if (state !== this.readAt) this.read();
    this.readAt = state;
    this.draw();
    if (this.awaitsFirst && known.state) this.reviewIfReady();
  }

  /** It waits a moment for a row of events, since a page that is on show never grows. */
  async reviewIfReady() {
    const { tiles } = await pageOf(FRESH, [], FIRST_EVENTS);
    if (tiles.length) this.firstAt ??= Date.now();
    const hasWaited = Date.now() > this.firstAt + FIRST_WAIT_MS;
    const isReady = tiles.length === FIRST_EVENTS || (tiles.length && (hasWaited || !isPartial()));
    const isBusy = document.querySelector("dialog[open], input:focus, textarea:focus");
    if (!this.awaitsFirst || !isReady || isBusy || !this.element.isConnected) return;
    if (this.stage === "stopped") return;
    this.awaitsFirst = false;
    location.hash = "events";
  }

  async start(folder = null) {
    if (!(await this.names.check())) return this.names.answer.scrollIntoView({ block: "nearest" });
    const replaces_import = Boolean(this.about?.is_imported);
    const warning = "This project's results were imported. A run replaces them; labels are kept.";
    if (replaces_import && !(await dialog(h("p", warning), () => true, "Run"))) return;
    this.summary = null;
    await startJob("run", { ...this.names.changes, folder, replaces_import });
    this.sent = true;
    this.heading.focus(); // Tab leads on to Stop, which a second Enter must not press
  }

  async startElsewhere() {
    const folder = await chooseFolder({ title: "Where are this project's photos now?" });
    if (folder) await this.start(folder);
  }

  draw() {
    const { stage, about, summary } = this;
    if (!about) return;
    const { job } = this.panel;
    if (this.sent && ["done", "stopped"].includes(job?.state) && stage !== "new") {
      [this.names.changes, this.sent] = [{}, false];
    }
    const isRenaming = stage === "done" && this.names.isEdited;
    fill(this.heading, HEADINGS[stage]);
    fill(this.lead, LEADS[stage]);
    setText(this.starter, isRenaming ? "Run with these names" : BUTTONS[stage]);
    this.buttons.hidden = this.names.element.inert = stage === "running";
    this.starter.disabled = this.elsewhere.disabled = Boolean(running());
    const isAdrift = [document.body, this.heading, this.panel.stopper].includes(
      document.activeElement,
    );
    if (this.wasRunning && stage !== "running" && isAdrift) this.starter.focus();
    this.wasRunning = stage === "running";
    this.mover.hidden = stage !== "new";
    this.elsewhere.hidden = stage === "new";
    setText(this.outcome, stage === "done" && summary ? outcomeOf(summary) : "");
    this.drawFacts(stage);
    this.drawAdvice(stage, job);
  }

  drawFacts(stage) {
    const { held, file_count, camera_count } = this.about;
    const counts = file_count
      ? `${counted(file_count, "file")} from ${counted(camera_count, "camera")}`
      : held && hintText(held);
    const facts = [
      fact("Photos", known.project.source, counts && h("span.soft", counts)),
      fact("Project", known.project.path, stage === "new" && h("span.soft", "for your results")),
      stage === "done" && fact("Model", this.about.made_with?.Model),
    ];
    // Redrawing would drop a path that is being selected, to be copied.
    if (h("dl", facts).textContent !== this.facts.textContent) fill(this.facts, facts);
  }

  drawAdvice(stage, job) {
    const { source } = known.project;
    const isUnrelated = job?.error_kind === "UnrelatedFolderError";
    const copying = this.about.is_on_card
      ? "Copy both cards into one folder on this computer, each into a folder of its own, and " +
        "choose that folder under “The photos are elsewhere”."
      : `To add a card to this study, copy it into a folder of its own under ${source}, and ` +
        "press “Look for new cards”.";
    const unrelated =
      `Those are not this project's photos, and a project reads one folder. ${copying} ` +
      "For another study, start a new project from the first screen.";
    const onCard =
      "These photos are on a memory card, which must stay in while you review. If the study has " +
      "more cards, first copy them all into one folder on this computer, and choose that.";
    const isOnCard = stage === "new" && this.about.is_on_card;
    setText(this.advice, isUnrelated ? unrelated : isOnCard ? onCard : "");
    this.advice.hidden = !this.advice.textContent;
    this.panel.element.classList.toggle("unsaid", isUnrelated);
  }

  /** A new card that was copied into or beside a study's folder is easily taken for a new study. */
  drawKin() {
    const { kin } = this.about;
    this.kin.hidden = !kin || this.stage !== "new";
    if (this.kin.hidden || this.kin.firstChild) return;
    const join = async () => {
      await call(`${kin.address}api/run`, { folder: known.project.source });
      location.replace(`${kin.address}#run`);
    };
    const text = `The project “${kin.name}” already reads ${kin.source}. Is this the same study?`;
    fill(this.kin, h("span", text), h("button", { onclick: join }, `Add these to “${kin.name}”`));
  }

  /** Those that are mended on the Stations screen. */
  stationWarnings() {
    const { clock_warnings = {}, mismatches = [] } = this.about ?? {};
    const clocks = Object.entries(clock_warnings).map(
      ([camera, why]) => `The clock of ${camera} may be wrong: ${why}.`,
    );
    return [...clocks, ...mismatches];
  }

  warnings() {
    const { unreadable_count } = this.about ?? {};
    const damaged = this.summary?.statuses.damaged;
    return [
      unreadable_count && `${counted(unreadable_count, "item")} could not be read; see below.`,
      damaged && `Damaged, and left for you to look at: ${counted(damaged, "file")}.`,
      ...(this.summary?.notes ?? []).map(inAppWords),
    ].filter(Boolean);
  }

  drawRemarks() {
    const { skipped = [], skipped_count } = this.about;
    const [ofStations, warnings] = [this.stationWarnings(), this.warnings()];
    const drawn = JSON.stringify([ofStations, warnings, skipped]);
    if (drawn === this.remarksDrawn) return;
    this.remarksDrawn = drawn;
    const more = skipped_count - skipped.length;
    const rows = skipped.map(({ path, reason }) => h("li", path, h("span.soft", ` ${reason}`)));
    const list = h("ul", rows, more > 0 && h("li.soft", `and ${thousands(more)} more`));
    const passed = h("summary", `Files and folders that were skipped: ${skipped_count}`);
    fill(
      this.remarks,
      h("h3", "Notes"),
      ofStations.length > 0 && gap(ofStations, "stations", "Go to Stations"),
      warnings.map((text) => h("p.warning", text)),
      skipped.length > 0 && h("details", passed, list),
    ).hidden = !ofStations.length && !warnings.length && !skipped.length;
  }

  next() {
    if (this.stage === "new") return { text: "Press Start. You can name your species later, too." };
    if (this.stage === "stopped") return { text: "Press Resume to finish the run." };
    if (this.stage !== "running") return null;
    return known.state?.totals.to_review && !this.awaitsFirst
      ? { text: "Label the results so far, while the run goes on.", to: "events", button: "Review" }
      : { text: "The review opens as soon as the first results are in." };
  }
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
