// The screens of a project, in the order of their tabs. A screen is an object with a `title` and an
// `element`. It may have:
//   wide             true for one without the labelling panel
//   open(settings)   called whenever it comes on show, with the settings in the address
//   stateChanged()   called whenever `known` has been read again, while it is on show
//   commands()       its keys
//   next()           what the bar at the bottom says while it is on show: {text, to, button}
//   address          the part of it that is on show, if a step's `to` can name that
//   leave()          whether it may be left now
//   wouldLoseEdits   true while closing the tab would

import { Counts } from "./aerial-counts.js";
import { Detector } from "./aerial-detector.js";
import { Estimate } from "./aerial-estimate.js";
import { SurveyExport } from "./aerial-export.js";
import { Frames } from "./aerial-frames.js";
import { SurveyMap } from "./aerial-map.js";
import { Answers } from "./answers.js";
import { Audit } from "./audit.js";
import { Background } from "./background.js";
import { Export } from "./export.js";
import { Individuals } from "./individuals.js";
import { Queue } from "./queue.js";
import { Run } from "./run.js";
import { SpeciesList } from "./species-list.js";
import { Stations } from "./stations.js";
import { Survey } from "./survey.js";

const hasEvents = (project) => project.has_events;
const isAerial = (project) => project.kind === "aerial";
const hasFrames = (project) => isAerial(project) && project.is_survey;

export const SCREENS = [
  { name: "run", when: (project) => project.kind === "traps", make: () => new Run() },
  { name: "events", when: hasEvents, make: () => new Queue() },
  { name: "stations", when: hasEvents, make: () => new Stations() },
  { name: "audit", when: hasEvents, make: () => new Audit() },
  { name: "answers", when: hasEvents, make: () => new Answers() },
  { name: "export", when: hasEvents, make: () => new Export() },

  { name: "species", when: hasEvents, make: () => new SpeciesList() },
  { name: "backgrounds", when: hasEvents, make: () => new Background() },
  { name: "individuals", when: hasEvents, make: () => new Individuals() },

  { name: "frames", when: isAerial, make: () => new Frames() },
  { name: "boxes", when: (project) => project.is_survey, make: () => new Survey() },
  { name: "detector", when: isAerial, make: () => new Detector() },
  { name: "counts", when: hasFrames, make: () => new Counts() },
  { name: "map", when: hasFrames, make: () => new SurveyMap() },
  { name: "estimate", when: hasFrames, make: () => new Estimate() },
  { name: "files", when: hasFrames, make: () => new SurveyExport() },
];
