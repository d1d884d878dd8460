// The side panel on learning: what runs in the background, how good the model is, recent yields.

import { call, known } from "./api.js";
import { byId, counted, fill, h, percent, thousands } from "./dom.js";
import { undoVerdicts, useForVerdicts } from "./verdicts.js";

const SHOWN_CLASSES = 8;

async function retrain() {
  await call("retrain", {});
  dispatchEvent(new Event("saved"));
}

let changing = false;

/** Keep the buttons off while `work` takes its seconds. */
const patiently = (work) => async () => {
  changing = true;
  dispatchEvent(new Event("state"));
  try {
    await work();
  } finally {
    changing = false;
    dispatchEvent(new Event("state"));
  }
};

const [heading, body] = [h("h2"), h("div.scores")];
const again = h("button", { onclick: retrain }, "Retrain now");
const title = "See what the retrained model would change, and then decide";
const use = h("button", { onclick: patiently(useForVerdicts), title }, "Use for verdicts");
const back = h("button", { onclick: patiently(undoVerdicts) }, "Undo");
const inUse = h("div.applied", h("span.soft", "A retrained model gave the verdicts."), back);
const buttons = h("div.buttons", again, use);
const [noteCount, noteList] = [h("summary"), h("div.scores")];
const cautions = h("details.soft", noteCount, noteList);

export function drawModel(yields) {
  const { card, busy, activities, problems, notes } = known.state.learning;
  const section = byId("model");
  if (section.hidden) fill(section, heading, body, buttons, inUse, cautions).hidden = false;
  fill(heading, "Model", (busy || changing) && h("span.working", busy ? "retraining" : "working"));
  again.disabled = back.disabled = busy || changing;
  use.disabled = busy || changing || !card;
  inUse.hidden = !known.state.applied;
  const bars = Object.values(activities).map(([stage, value, max]) =>
    h(
      "label.activity",
      `${stage}: ${thousands(value)} of ${thousands(max)}`,
      h("progress", { max, value }),
    ),
  );
  const waiting = !card && !problems.train && "It learns from your labels as you go.";
  fill(
    body,
    yields.found.length > 0 && chart(yields),
    card && scores(card),
    [waiting, ...new Set(Object.values(problems))].map((text) => text && h("p.soft", text)),
    bars,
  );
  fill(noteCount, `${counted(notes.length, "note")} on this model`);
  fill(
    noteList,
    notes.map((note) => h("p", note)),
  );
  cautions.hidden = !notes.length;
}

function scores({ validation, split }) {
  const share = (value) => (value === null ? "–" : percent(value));
  const classes = Object.entries(validation.classes).sort((a, b) => b[1].events - a[1].events);
  const isTarget = ([name]) => known.state.targets.includes(name);
  const rows = classes
    .filter((each, at) => at < SHOWN_CLASSES || isTarget(each))
    .map(([name, { events, precision, recall }]) =>
      h(
        "tr",
        [name, thousands(events), share(precision), share(recall)].map((v) => h("td", v)),
      ),
    );
  const header = h(
    "tr",
    ["", "events", "precision", "recall"].map((text) => h("th", text)),
  );
  const summary = [h("b", `${percent(validation.accuracy)} right`), ` on unseen ${split}s`];
  return h("div.validation", h("p", summary), h("table", header, rows));
}

function chart({ name, found }) {
  const bars = found.map(({ targets, of }) => {
    const bar = h("i");
    bar.style.height = `${2 + (30 * targets) / of}px`;
    return h("span", { title: `${targets} of ${of}` }, String(targets), bar);
  });
  return h("div.yields", h("p.soft", `Found on recent pages: ${name}`), h("div", bars));
}
