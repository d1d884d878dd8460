// An aerial survey's counts as they stand, with what a person has checked apart from the rest.

import { action, AerialScreen, outdated, pageLink, tallies, unsearched } from "./aerial.js";
import { counted, h, thousands } from "./dom.js";
import { JobPanel, startJob } from "./jobs.js";
import { card, link } from "./parts.js";

export const countsTable = (rows) =>
  tallies(
    ["", "Checked by you", "Detected, not checked", "Together"],
    rows.map(([name, { checked, unchecked }]) =>
      h(
        "tr",
        h("td", name),
        h("td", h("b", thousands(checked))),
        h("td.guess", thousands(unchecked)),
        h(unchecked ? "td.guess" : "td", thousands(checked + unchecked)),
      ),
    ),
  );

export const updateCounts = () => startJob("survey/counts");

/** For a screen that has nothing to show until the frames have been searched. */
export const needsDetector = (what) =>
  card(
    "Nothing has been searched yet",
    h("p", `${what} once a detector has searched the frames.`),
    h("div.row", link("Go to the detector", "detector")),
  );

export class Counts extends AerialScreen {
  title = "Counts";

  constructor() {
    super(
      "Counts",
      "The animals in the frames. One in two overlapping frames is here twice; the map counts it once.",
      new JobPanel("survey counts"),
    );
  }

  body(standing) {
    const { has_detector, searched, damaged, counts } = standing;
    const rows = Object.entries(standing.tallies);
    if (!has_detector) {
      const marks = rows.length > 0 && card("Your marks so far", countsTable(rows));
      return [marks, needsDetector("There are counts")];
    }
    const hasGuesses = rows.some(([, { unchecked }]) => unchecked);
    const harmed = `${counted(damaged, "damaged frame")} may hold more than was found.`;
    const update = (text) => action(text, updateCounts);
    return [
      unsearched(standing),
      card(
        `In ${counted(searched, "searched frame")}`,
        countsTable(rows),
        h(
          "p.soft",
          "A detector misses some animals and imagines others. The estimate allows for both.",
        ),
        damaged > 0 && h("p.warning", harmed),
        hasGuesses && h("div.row", link("Correct the detections", "boxes?chips=detections")),
      ),
      card(
        "The report",
        h("p", "Pictures of the animals, drawn at random from each class, and the fullest frames."),
        counts === "current" && h("div.row", pageLink("Open the report", "report.html")),
        counts === "absent" && h("div.row", update("Make the report")),
        counts === "outdated" && outdated("the animals have changed since.", update("Update")),
      ),
    ];
  }
}
