// An aerial survey's rows of the "Next" bar. Which one is due is for the server to say.

import { running } from "./jobs.js";

const BY_TOPIC = {
  "survey mark": ["Find three or more animals, and click each.", "boxes", "Mark"],
  "survey propose": [
    "Check the proposed chips, or pieces of frames: mend their marks, and accept each.",
    "boxes?chips=proposals",
    "Proposals",
  ],
  "survey train": ["When the proposals come up empty, train a detector.", "detector", "Detector"],
  "survey detect": ["Search the frames with your detector.", "detector", "Detector"],
  "survey resume": ["Search the frames that are left.", "detector", "Detector"],
  "survey check": [
    "Check a random sample, to learn what the detector missed.",
    "boxes?chips=sample",
    "Sample",
  ],
  "survey map": ["Put the animals on a map.", "map", "Map"],
  "survey estimate": ["Estimate the total for the whole area.", "estimate", "Estimate"],
  "survey export": ["Export the results.", "files", "Export"],
};

const isAerial = ({ project }) => project.kind === "aerial";
const topicOf = ({ project }) => project.facts.step?.topic;

export const AERIAL_STEPS = [
  {
    due: (known) => isAerial(known) && running() && topicOf(known) === "survey resume",
    text: "You can correct the first frames meanwhile.",
    to: "boxes?chips=detections",
    button: "Correct",
  },
  { due: (known) => isAerial(known) && running(), text: "Wait for that to finish." },
  {
    due: (known) => isAerial(known) && known.project.drive_problem,
    text: "Plug the frames' drive in, or show where they are now.",
    to: "frames",
    button: "Frames",
  },
  {
    due: (known) => isAerial(known) && !known.project.is_survey,
    text: "Name your animals and start marking, or choose a saved detector.",
    to: "frames",
    button: "Frames",
  },
  ...Object.entries(BY_TOPIC).map(([topic, [text, to, button]]) => ({
    due: (known) => isAerial(known) && topicOf(known) === topic,
    text,
    to,
    button,
  })),
  {
    due: isAerial,
    text: "All is up to date. Add a new flight when it comes.",
    to: "frames",
    button: "Frames",
  },
];
