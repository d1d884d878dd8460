// The bar that says what to do next: what the screen on show says, or else the first step that is due.

import { AERIAL_STEPS } from "./aerial-steps.js";
import { known } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { running } from "./jobs.js";
import { hasUnsavedStations } from "./station-draft.js";

/** In the order of the work. `due` is given `known`; `to` names the screen where it is done. */
const STEPS = [
  ...AERIAL_STEPS,

  {
    due: ({ project }) => project.drive_problem && !running(),
    text: "Plug the photos' drive in, or press “The photos are elsewhere”.",
    to: "run",
    button: "Run",
  },
  {
    due: ({ project }) => project.facts.step?.topic === "run" && !running(),
    text: "The run has not finished, so these results are partial.",
    to: "run",
    button: "Resume",
  },
  {
    due: ({ state }) => running()?.name === "run" && state?.totals.to_review > 0,
    text: "Label these while the run goes on. Later pages take in its new results.",
    to: "events",
    button: "Review",
  },
  { due: () => running()?.name === "run", text: "Wait for the run to finish." },
  { due: hasUnsavedStations, text: "Save the stations.", to: "stations", button: "Stations" },
  {
    due: ({ project }) => project.facts.step?.topic === "review",
    text: "Label the events: press a species' key, or its button.",
    to: "events",
    button: "Review",
  },
];

/** The screen and its name, for each of the other topics of the server's step. */
const PLACES = {
  stations: ["stations", "Stations"],
  sample: ["audit", "Audit"],
  answers: ["answers", "Answers"],
  export: ["export", "Export"],
  "new cards": ["run", "Run"],
};

export function dueStep() {
  const { topic, words } = known.project.facts.step ?? {};
  const [to, button] = PLACES[topic] ?? [];
  return STEPS.find(({ due }) => due(known)) ?? (to && { text: `${words}.`, to, button });
}

let drawn;

export function drawNext(name, screen) {
  const step = screen.next?.() ?? dueStep();
  const to = ![name, screen.address].includes(step?.to) && step?.to;
  const summary = JSON.stringify([step, to]);
  if (summary === drawn) return;
  drawn = summary;
  fill(
    byId("next"),
    step && h("span", { title: step.text }, h("b", "Next "), step.text),
    to && h("a.button.main", { href: `#${to}` }, `${step.button} ›`),
  );
}
