// What an export asks besides its format.

import { chooseFile, chooseFolder } from "./chooser.js";
import { counted, fileName, fill, h } from "./dom.js";
import { GRIDS, SAMPLING_DESIGNS } from "./export-formats.js";
import { animals, button, checkbox, field, menu, ticked } from "./forms.js";
import { gap } from "./parts.js";

const EVERY_STATION = "*";
const USUAL_DETECTOR = "megadetector";
const USUAL_GRID = 0.1;

export class ExportForm {
  title = h("input", { required: true });
  contributors = h("textarea", { required: true, rows: 2 });
  design = Object.assign(menu(SAMPLING_DESIGNS), { required: true });
  lacking = h("div");
  taxa = null;
  taxaButton = button("Choose a sheet…", () => this.chooseTaxa());
  publish = checkbox({ onchange: () => this.show(this.asks) });
  detector = h("input", { required: true, spellcheck: false });
  hidden = h("div.row.hidden-species", { onchange: () => this.show(this.asks) });
  grid = menu({});
  undated = checkbox();
  link = checkbox();
  folder = null;
  place = h("span.path");
  parts = {
    description: h(
      "fieldset",
      this.lacking,
      h(
        "div.fields",
        field("Title of the study", this.title),
        field("Cameras were placed", this.design),
      ),
      h(
        "div.fields",
        field("Contributors, one a line", this.contributors),
        field("Scientific names", this.taxaButton, "Optional: columns label and scientific name"),
      ),
    ),
    people: h(
      "fieldset",
      ticked(
        this.publish,
        "Withhold photos of people",
        "For publishing. A detector looks at every photo first, which is slow. It can miss people, so look through what you publish.",
      ),
    ),
    detector: h(
      "fieldset.inner",
      field("Detector", this.detector, "It is downloaded the first time."),
    ),
    places: h(
      "fieldset",
      h(
        "span",
        "Hide where these species were",
        h("small", "Their stations' positions are rounded, in this export and in every later one."),
      ),
      this.hidden,
    ),
    grid: h("fieldset.inner", field("Round positions to", this.grid)),
    undated: h("fieldset", ticked(this.undated, "Leave out files with no time")),
    link: h(
      "fieldset",
      ticked(
        this.link,
        "Make links, not copies",
        "They take no space, but editing one changes the original. Windows allows links only in developer mode.",
      ),
    ),
  };
  element = h(
    "div.export-form",
    Object.values(this.parts),
    h(
      "div.place",
      h("span.soft", "Into"),
      this.place,
      button("Change…", () => this.chooseFolder()),
    ),
  );

  /** Start from what the project remembers. What she has typed here stays. */
  set(known) {
    const isFirst = !this.known;
    const hiding = JSON.stringify([known.sensitive, known.grid_degrees]);
    const chosen = hiding === this.hiding ? this.hiddenSpecies : known.sensitive;
    const degrees = hiding === this.hiding ? this.grid.value : (known.grid_degrees ?? USUAL_GRID);
    Object.assign(this, { known, hiding });
    if (isFirst) {
      this.title.value = known.title;
      this.contributors.value = known.contributors.join("\n");
      this.design.value = known.sampling_design ?? "";
      this.detector.value = known.detector ?? USUAL_DETECTOR;
    }
    const box = (value) =>
      ticked(
        checkbox({ value, checked: chosen.includes(value) }),
        value === EVERY_STATION ? "every station" : value,
      );
    fill(this.hidden, [...new Set([EVERY_STATION, ...known.sensitive, ...animals()])].map(box));
    const grids = Object.entries({ [degrees]: `${degrees}°`, ...GRIDS }).sort(([a], [b]) => a - b);
    fill(
      this.grid,
      grids.map(([value, text]) => h("option", { value }, text)),
    ).value = degrees;
    const { incomplete } = known;
    const text =
      "It needs a position, a time zone and dates. Some are missing for " +
      `${counted(incomplete.length, "station")}, such as ${incomplete[0]}.`;
    fill(this.lacking, gap([text], "stations", "Go to Stations"));
    this.lacking.hidden = !incomplete.length;
    this.drawPlace();
  }

  /** Show these parts. The others are disabled, so that nothing hidden holds the form up. */
  show(asks) {
    this.asks = asks;
    const shown = [
      ...asks,
      asks.includes("people") && this.publish.checked && "detector",
      asks.includes("places") && this.hiddenSpecies.length > 0 && "grid",
    ];
    for (const [name, part] of Object.entries(this.parts)) {
      part.hidden = part.disabled = !shown.includes(name);
    }
  }

  get hiddenSpecies() {
    return [...this.hidden.querySelectorAll(":checked")].map(({ value }) => value);
  }

  get order() {
    const asks = (part) => !this.parts[part].hidden;
    const lines = this.contributors.value.split("\n").map((line) => line.trim());
    return {
      folder: this.folder,
      ...(asks("detector") && { publish: true, detector: this.detector.value.trim() }),
      ...(asks("places") && {
        sensitive: this.hiddenSpecies,
        grid_degrees: Number(this.grid.value),
      }),
      ...(asks("description") && {
        title: this.title.value.trim(),
        contributors: lines.filter(Boolean),
        sampling_design: this.design.value,
        taxa: this.taxa,
      }),
      skip_undated: asks("undated") && this.undated.checked,
      link: asks("link") && this.link.checked,
    };
  }

  async chooseFolder() {
    const start = this.folder ?? undefined;
    this.folder =
      (await chooseFolder({ title: "Where shall the export go?", start })) ?? this.folder;
    this.drawPlace();
  }

  async chooseTaxa() {
    this.taxa = await chooseFile({
      title: "Your sheet of scientific names",
      suffixes: [".xlsx", ".csv", ".tsv"],
    });
    fill(this.taxaButton, this.taxa ? fileName(this.taxa) : "Choose a sheet…");
  }

  drawPlace() {
    fill(this.place, (this.place.title = this.folder ?? this.known.folder));
  }
}
