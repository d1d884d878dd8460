// Answers: rates, activity and occupancy, with what they still lack.

import { plots, speciesTable, totals } from "./answer-figures.js";
import { AnswerForm } from "./answer-form.js";
import { call, known, settled } from "./api.js";
import { clockTime, counted, fill, h } from "./dom.js";
import { button } from "./forms.js";
import { isPartial, JobPanel, running, startJob } from "./jobs.js";
import { card, gap, notesOf } from "./parts.js";
import { hasUnsavedStations, UNSAVED_STATIONS } from "./station-draft.js";
import { inAppWords } from "./words.js";

const MENDED_IN = {
  run: ["run", "Go to the run"],
  review: ["events", "Label events"],
  stations: ["stations", "Go to Stations"],
  sample: ["audit", "Check a sample"],
};
const TABLES = {
  "events.csv": "Each independent event, as a camtrapR record table",
  "species_rates.csv": "Each species' rate in the whole study",
  "rates.csv": "Each species' rate at each station",
  "estimates.csv": "Each species' events, as the sample estimates them",
  "effort.csv": "Each station's trap-days",
  "stations.csv": "Positions and covariates",
  "activity.csv": "Events by hour of the day",
  "activity_density.csv": "Activity curves",
  "overlap.csv": "Overlap of each pair of species",
  "overlap_sun.csv": "The same, by sun time",
  "history.csv": "Detection histories",
  "history_effort.csv": "Each occasion's trap-days",
  "history_dates.csv": "Each occasion's first day",
  "occupancy.csv": "Each species' occupancy",
  "occupancy_models.csv": "Occupancy with covariates",
  "occupancy_coefficients.csv": "Those models' terms",
  "unmarked.R": "Loads the histories into R",
  "methods.txt": "A paragraph for your paper",
};

function gapLine([topic, gaps]) {
  const [screen, action] = MENDED_IN[topic];
  const texts = gaps.map(([text]) => text);
  return gap(texts, screen, action);
}

/** Only a record is in a rate, however sure the model was of the other events. */
function unverifiedLine({ unverified }) {
  const text =
    `With ${counted(unverified, "event")} unverified, the events, rates and occupancy ` +
    "below are a minimum.";
  return unverified > 0 && gap([text], ...MENDED_IN.review);
}

function tables(files) {
  const link = (name) => [
    h("a", { href: `api/answers/tables/${encodeURIComponent(name)}`, download: name }, name),
    h("span.soft", TABLES[name]),
  ];
  return h(
    "div.tables",
    Object.keys(TABLES)
      .filter((name) => files.includes(name))
      .map(link),
  );
}

function season({ first_day, last_day }) {
  const ends = [first_day && `from ${first_day}`, last_day && `to ${last_day}`].filter(Boolean);
  return ends.length ? `The season ${ends.join(" ")}` : "The whole study";
}

export class Answers {
  title = "Answers";
  wide = true;
  form = new AnswerForm((question) => this.make(question));
  job = new JobPanel("answers", (edits) => this.made(edits));
  refusal = h("p.warning", { role: "alert", hidden: true });
  outdated = h("p.warning.outdated", { hidden: true });
  gaps = h("div");
  found = h("div");
  element = h(
    "div.screen.study",
    h(
      "h2",
      "Answers",
      h("a", { href: "api/answers/report", target: "_blank" }, "Open the run's report ↗"),
    ),
    h(
      "p.lead",
      "Detection rates, daily activity and occupancy, with tables and plots for a paper.",
    ),
    this.gaps,
    h("section.card", this.form.element, this.job.element, this.refusal, this.outdated),
    this.found,
  );

  constructor() {
    addEventListener("focus", () => this.element.isConnected && this.open());
  }

  async open() {
    await settled();
    this.standing = await call("answers");
    this.draw();
    dispatchEvent(new Event("state"));
  }

  async make(question) {
    this.refusal.hidden = true;
    try {
      await startJob("answers", question);
      this.isAwaited = true;
    } catch (error) {
      fill(this.refusal, error.message).hidden = false;
    }
  }

  async made(edits) {
    fill(this.refusal, edits.map(inAppWords).join(" ")).hidden = !edits.length;
    this.form.isTouched = false;
    this.drawn = null;
    await this.open();
    if (this.isAwaited) this.found.scrollIntoView({ behavior: "smooth" });
    this.isAwaited = false;
  }

  /** Another job that ends, such as a run, may have put the answers out of date. */
  stateChanged() {
    const job = running()?.name;
    const hasEnded = this.lastJob && this.lastJob !== "answers" && !job;
    this.lastJob = job;
    if (hasEnded) this.open();
  }

  draw() {
    const { summary, is_current, files } = this.standing;
    const gaps = [...this.standing.gaps];
    if (hasUnsavedStations()) gaps.push([UNSAVED_STATIONS, "stations"]);
    this.form.set(this.standing);
    fill(this.form.submit, summary ? "Make them again" : "Make the answers");
    const stale = "These answers are out of date: labels, stations or photos have changed since.";
    fill(this.outdated, stale).hidden = !summary || is_current;
    this.found.classList.toggle("stale", !is_current);
    const lacking = card(
      "Still a guess, or missing",
      [...Map.groupBy(gaps, ([, topic]) => topic)].map(gapLine),
    );
    fill(this.gaps, gaps.length > 0 && lacking);
    const state = JSON.stringify([summary, files]);
    if (state === this.drawn) return;
    this.drawn = state;
    fill(this.found, summary && this.cards(summary, files));
  }

  cards(summary, files) {
    const none =
      "No event is a record yet. Label some events, or check a sample, and make the answers again.";
    const key =
      "In brackets are 95% intervals. Occupancy is the share of stations that a species used, and detection the chance of seeing it there in one occasion.";
    return [
      card(
        [season(summary), h("small", `made ${clockTime(summary.made_at)}`)],
        totals(summary),
        summary.species.length
          ? [unverifiedLine(summary), ...speciesTable(summary), h("p.soft", key)]
          : h("p", none),
        notesOf(summary.notes),
      ),
      summary.plots.length > 0 && card("Plots", plots({ ...summary, made_at: Date.now() })),
      card(
        "Tables",
        tables(files),
        h(
          "div.row",
          button("Show in folder", () => call("answers/show", {})),
        ),
      ),
      card("Methods", h("p", summary.methods)),
    ];
  }

  next() {
    if (!this.standing || isPartial()) return undefined;
    if (!this.standing.summary)
      return { text: "Make the answers. You can make them again at any time." };
    if (!this.standing.is_current)
      return { text: "Make the answers again, to take in what has changed." };
    if (known.project.facts.step?.topic in MENDED_IN) return undefined; // that step comes first
    return {
      text: "Take the records to R, Timelapse or a repository.",
      to: "export",
      button: "Export",
    };
  }
}
