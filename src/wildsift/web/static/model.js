// The side panel on learning: what runs in the background, how good the model is, recent yields.

import { call, known } from "./api.js";
import { byId, counted, fill, h, percent, thousands } from "./dom.js";

const SHOWN_CLASSES = 8;

async function retrain(apply) {
  await call("retrain", { apply });
  dispatchEvent(new Event("saved"));
}

const [heading, body] = [h("h2"), h("div.scores")];
const again = h("button", { onclick: () => retrain(false) }, "Retrain now");
const title = "Replace the project's verdicts with those of the retrained model";
const use = h("button", { onclick: () => retrain(true), title }, "Use for verdicts");
const buttons = h("div.buttons", again, use);
const [noteCount, noteList] = [h("summary"), h("div.scores")];
const cautions = h("details.soft", noteCount, noteList);

export function drawModel(yields) {
  const { card, busy, activities, problems, notes } = known.state.learning;
  const section = byId("model");
  if (section.hidden) fill(section, heading, body, buttons, cautions).hidden = false;
  fill(heading, "Model", busy && h("span.working", "retraining"));
  [again.disabled, use.disabled] = [busy, busy || !card];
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
