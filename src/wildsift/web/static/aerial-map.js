// An aerial survey's map, and giving the positions or the height that its frames lack.

import { action, AerialScreen, fileUrl, outdated, pageLink, unsearched } from "./aerial.js";
import { countsTable, needsDetector } from "./aerial-counts.js";
import { call } from "./api.js";
import { chooseFile } from "./chooser.js";
import { counted, h } from "./dom.js";
import { JobPanel, running, startJob } from "./jobs.js";
import { card, notesOf } from "./parts.js";

const HEIGHT = "height above ground";

const draw = (options = {}) => startJob("survey/map", options);

const area = (km2) =>
  km2 >= 1 ? `${km2.toFixed(1)} km²` : `${Number((100 * km2).toPrecision(3))} ha`;

function numberForm(label, input, button, submit) {
  const onsubmit = (event) => {
    event.preventDefault();
    return submit(event.target.elements[input.name].valueAsNumber);
  };
  return h(
    "form.row.ends",
    { onsubmit },
    h("label", h("span", label), h("input", { type: "number", step: "any", ...input })),
    h("button", { disabled: Boolean(running()) }, button),
  );
}

async function chooseLog(offset) {
  const flight_log = await chooseFile({
    title: "Choose the flight log",
    suffixes: [".csv", ".xlsx"],
  });
  if (flight_log) await draw({ flight_log, clock_offset_seconds: offset || 0 });
}

export class SurveyMap extends AerialScreen {
  title = "Map";

  constructor() {
    super("Map", "Where the animals were found, each counted once.", new JobPanel("survey map"));
  }

  async read() {
    [this.mapped] = await Promise.all([call("survey/map"), super.read()]);
  }

  body(standing) {
    if (!standing.searched) return needsDetector("There is a map");
    const hasPositions = (standing.lacking.position ?? 0) < standing.searched;
    const cards = [hasPositions && this.map(standing), this.positions(standing)];
    const isLacking = standing.placed < standing.searched && standing.map !== "current";
    return [unsearched(standing), isLacking ? cards.reverse() : cards];
  }

  map({ map }) {
    const { mapped } = this;
    const button = (text) => action(text, () => draw(), { main: true });
    if (map === "outdated")
      return card("The map", outdated("the animals have changed since.", button("Draw it again")));
    if (map === "absent" || !mapped) {
      const what = "It shows the ground that was photographed, with each animal on it.";
      return card("The map", h("p", what), h("div.row", button("Draw the map")));
    }
    const rows = Object.entries(mapped.animals).map(([name, all]) => {
      const checked = mapped.checked[name];
      return [name, { checked, unchecked: all - checked }];
    });
    const ground = mapped.photographed_km2 ? `, showing ${area(mapped.photographed_km2)}` : "";
    const src = `${fileUrl("map.png")}?${this.panel.job?.number}`;
    return card(
      `${counted(mapped.frames, "frame")}${ground}`,
      countsTable(rows),
      h("img.map", { src, alt: "The photographed ground, and the animals on it" }),
      h(
        "div.row",
        h("p.soft.grow", `Not counted again: ${counted(mapped.repeats, "repeat sighting")}.`),
        pageLink("Density and proximity", "map.html"),
      ),
      notesOf(mapped.notes),
    );
  }

  positions({ lacking, height_m }) {
    const lacks = Object.entries(lacking).map(
      ([what, n]) => `${counted(n, "frame")} with no ${what}`,
    );
    const height = { name: "height", min: 1, max: 10000, required: true };
    return card(
      "Positions",
      lacks.length > 0
        ? h("p.warning", `These cannot be placed on the ground: ${lacks.join("; ")}.`)
        : h("p", "Every frame can be placed. In hills, a flight log gives truer heights."),
      lacking[HEIGHT] > 0 &&
        numberForm("Flying height, in metres", height, "Use this height", (height_m) =>
          draw({ height_m }),
        ),
      !lacking[HEIGHT] &&
        height_m &&
        numberForm(
          "The height that you gave, in metres",
          { ...height, defaultValue: height_m },
          "Correct the height",
          (height_m) => draw({ height_m }),
        ),
      h(
        "p.soft",
        "A flight log is a table with latitude, longitude, and file or time. It can add height_m, yaw_deg and focal_35mm.",
      ),
      numberForm(
        "The log's clock minus the camera's, in seconds",
        { name: "offset", placeholder: "0" },
        "Choose a flight log…",
        chooseLog,
      ),
    );
  }
}
