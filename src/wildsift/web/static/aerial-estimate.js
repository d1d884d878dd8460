// An aerial survey's estimate: its random sample, its area, and the totals with their intervals.

import { action, AerialScreen, outdated, tallies, unsearched } from "./aerial.js";
import { call } from "./api.js";
import { chooseFile } from "./chooser.js";
import { counted, fileName, h, thousands } from "./dom.js";
import { JobPanel, running, startJob } from "./jobs.js";
import { card, link, notesOf } from "./parts.js";
import { inAppWords } from "./words.js";

const LEAST_CHIPS = 30;

const short = (value) =>
  value.toLocaleString(
    "en",
    value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
const whole = (value) => thousands(Math.round(value));
/** Rounded outwards, so that it never looks narrower than it is. */
const interval = ({ low, high }) =>
  low === null ? "none" : `${whole(Math.floor(low))} to ${whole(Math.ceil(high))}`;

async function estimateFrom(kind, options) {
  const path = await chooseFile(options);
  if (path) await startJob("survey/estimate", { [kind]: path });
}

const chooseArea = () =>
  estimateFrom("area", { title: "Choose the survey's area", suffixes: [".geojson", ".json"] });
const chooseUnits = () =>
  estimateFrom("units", { title: "Choose a sheet of counts", suffixes: [".csv", ".xlsx"] });

/** Each class with its strata under it, and then all classes together. */
function table(estimate) {
  const classes = Object.entries(estimate.classes);
  const row = (kind, name, each) =>
    h(
      kind,
      h("td", name),
      h("td", h("b", whole(each.total))),
      h("td", interval(each)),
      h("td", short(each.density)),
      h("td", short(each.counted)),
      h("td", `${short((100 * each.sampled_area) / each.area)}%`),
    );
  const rows = ([name, each]) => {
    const strata = Object.entries(each.strata);
    const parts = strata.length > 1 ? strata : [];
    return [row("tr", name, each), ...parts.map((part) => row("tr.part", ...part))];
  };
  const density = estimate.from_units ? "Density" : "Per km²";
  const seen = estimate.from_units ? "Counted" : "Detected or checked";
  const headings = ["", "Estimated total", "95% interval", density, seen, "Area sampled"];
  const together = classes.length > 1 ? [["All", estimate]] : [];
  return tallies(headings, [...classes, ...together].flatMap(rows));
}

function corrected({ corrections, sampled_chips, from_units }) {
  if (from_units) return h("p.soft", "From the sheet's counts as they stand, with no correction.");
  const factors = Object.entries(corrections).map(([name, by]) => `${name} × ${by.toFixed(2)}`);
  const chips = `${counted(sampled_chips, "chip")} checked at random`;
  return factors.length > 0 && h("p.soft", `Corrected by ${chips}: ${factors.join(", ")}.`);
}

export class Estimate extends AerialScreen {
  title = "Estimate";

  constructor() {
    super(
      "Estimate",
      "How many animals the whole area holds, from the part that you flew.",
      new JobPanel("survey estimate"),
    );
  }

  async read() {
    [this.estimate] = await Promise.all([call("survey/estimate"), super.read()]);
  }

  next() {
    const { sample } = this.standing ?? {};
    if (!sample || sample.is_enough || this.estimate?.from_units || running()) return null;
    const text = "Check the sample, so that the estimate allows for the detector's errors.";
    return { text, to: "boxes?chips=sample", button: "Sample" };
  }

  body(standing) {
    return [
      standing.has_detector && unsearched(standing),
      this.estimate && this.result(standing),
      this.sample(standing),
      this.area(standing),
    ];
  }

  result(standing) {
    const { estimate } = this;
    const isOutdated = standing.estimate === "outdated";
    const again = () =>
      startJob("survey/estimate", { [estimate.from_units ? "units" : "area"]: estimate.source });
    const isDoubtful = (note) => note.startsWith("Not corrected");
    return card(
      `From ${fileName(estimate.source)}`,
      isOutdated &&
        outdated(
          "the animals, the frames or that file have changed since.",
          action("Estimate again", again, { main: true }),
        ),
      h(isOutdated ? "div.outdated" : "div", table(estimate)),
      !isOutdated && corrected(estimate),
      !isOutdated &&
        estimate.notes.filter(isDoubtful).map((note) => h("p.warning", inAppWords(note))),
      !isOutdated && notesOf(estimate.notes.filter((note) => !isDoubtful(note))),
    );
  }

  sample({ sample }) {
    const title = "The random sample";
    if (!sample) return card(title, h("p", "It can be drawn once every frame has been searched."));
    const { drawn, checked, is_enough, is_census, was_voided } = sample;
    if (is_census) return card(title, h("p", "You have checked every chip, so none is needed."));
    const state = is_enough
      ? "That is enough to allow for the detector's errors. More would narrow the interval."
      : `About ${Math.min(drawn || LEAST_CHIPS, LEAST_CHIPS)} are needed to allow for the detector's errors.`;
    const soFar = drawn
      ? `You have checked ${thousands(checked)} of ${counted(drawn, "chip")}.`
      : "";
    const voided = was_voided ? "The frames or detections have changed since the last sample." : "";
    return card(
      title,
      h("p", `${soFar}${voided} ${state}`),
      h("div.row", link("Check the sample", "boxes?chips=sample", !is_enough)),
    );
  }

  area({ has_detector, sample, searched, placed }) {
    const main = !this.estimate && Boolean(sample?.is_enough);
    return card(
      "The area",
      h(
        "p",
        "Give the survey's boundary, or its strata, as a GeoJSON file from QGIS or geojson.io.",
      ),
      searched > 0 &&
        !placed &&
        h(
          "p.warning",
          "The ground that the frames show is unknown. Give what is lacking under ",
          h("a", { href: "#map" }, "Map"),
          " first.",
        ),
      h(
        "div.row",
        action("Choose the area…", chooseArea, { main, disabled: !has_detector || !placed }),
        action("Use a sheet of counts instead…", chooseUnits),
      ),
    );
  }
}
