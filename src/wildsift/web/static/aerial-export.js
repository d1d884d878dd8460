// Handing over an aerial survey's tables, layers and annotations. What is out of date is not offered.

import { action, AerialScreen, fileUrl, outdated, unsearched } from "./aerial.js";
import { updateCounts } from "./aerial-counts.js";
import { call } from "./api.js";
import { fill, h } from "./dom.js";
import { written } from "./export.js";
import { JobPanel, startJob } from "./jobs.js";
import { card, link } from "./parts.js";

const COUNTS = {
  "counts.csv": "A row for each frame",
  "detections.csv": "A row for each animal, with its place, and whether you checked it",
};
const MAP = {
  "detections.geojson": "The animals, for QGIS",
  "frames.geojson": "The ground that each frame shows",
  "proximity.geojson": "Counts, density and proximity on a grid",
};
const ESTIMATE = {
  "estimate.csv": "Totals and densities with intervals, by class and stratum",
  "transects.csv": "Each transect's count and area",
  "transects.geojson": "Each transect's ground",
};
const UNITS_ESTIMATE = { "units-estimate.csv": "Totals and densities from your sheet of counts" };
const FORMATS = { CVAT: "cvat", COCO: "coco", YOLO: "yolo", "Pascal VOC": "voc", CSV: "csv" };

/** `remedy` makes the files while they are not current. */
function files(title, state, described, remedy) {
  const row = ([name, what]) =>
    h(
      "div.listed",
      h("div", h("b", name), h("span.soft", ` · ${what}`)),
      h("a.button", { href: fileUrl(name), ariaLabel: `Download ${name}` }, "Download"),
    );
  return card(
    title,
    state === "current" && Object.entries(described).map(row),
    state === "outdated" && outdated("the survey has changed since.", remedy),
    state === "absent" && h("div.row", h("span.soft.grow", "Not made yet."), remedy),
  );
}

export class SurveyExport extends AerialScreen {
  title = "Export";

  constructor() {
    super(
      "Export",
      "Tables for a spreadsheet, layers for a GIS, and annotations for labelling tools.",
      new JobPanel("survey counts"),
    );
    const done = (result) =>
      fill(this.below, h("div.done", { role: "status" }, written(result))).scrollIntoView();
    this.exporting = new JobPanel("export", done);
    this.exporting.element.classList.add("card");
    this.below.before(this.exporting.element);
  }

  async read() {
    [this.estimate] = await Promise.all([call("survey/estimate"), super.read()]);
  }

  body(standing) {
    const { has_detector, counts, map, estimate } = standing;
    const estimates = this.estimate?.from_units ? UNITS_ESTIMATE : ESTIMATE;
    const annotations = Object.entries(FORMATS).map(([text, format]) =>
      action(text, async () => {
        fill(this.below);
        await startJob("survey/export", { format });
        this.exporting.element.scrollIntoView();
      }),
    );
    return [
      has_detector && unsearched(standing),
      has_detector && files("Counts", counts, COUNTS, action("Update", updateCounts)),
      has_detector && files("Map", map, MAP, link("Go to the map", "map")),
      files("Estimate", estimate, estimates, link("Go to the estimate", "estimate")),
      card(
        "Annotations",
        h("p", "Every animal as a box or point. Those that you checked have no score."),
        h("div.row", annotations),
      ),
    ];
  }
}
