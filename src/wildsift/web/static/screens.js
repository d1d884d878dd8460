// The screens of a project, in the order of their tabs. A screen is an object with a `title` and an
// `element`. It may have:
//   wide             true for one without the labelling panel
//   open(settings)   called whenever it comes on show, with the settings in the address
//   stateChanged()   called whenever `known` has been read again, while it is on show
//   commands()       its keys
//   next()           what the bar at the bottom says while it is on show: {text, to, button}
//   leave()          whether it may be left now

import { Audit } from "./audit.js";
import { Background } from "./background.js";
import { Individuals } from "./individuals.js";
import { Queue } from "./queue.js";
import { SpeciesList } from "./species-list.js";
import { Survey } from "./survey.js";

const hasEvents = (project) => project.has_events;

export const SCREENS = [
  { name: "events", when: hasEvents, make: () => new Queue() },

  { name: "audit", when: hasEvents, make: () => new Audit() },

  { name: "species", when: hasEvents, make: () => new SpeciesList() },
  { name: "backgrounds", when: hasEvents, make: () => new Background() },
  { name: "individuals", when: hasEvents, make: () => new Individuals() },

  { name: "boxes", when: (project) => project.is_survey, make: () => new Survey() },
];
