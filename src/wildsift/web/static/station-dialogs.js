// What the sheet of stations asks before it adds columns, takes the photos' word or loads a file.

import { chooseFile } from "./chooser.js";
import { dialog, row, textInput } from "./dialogs.js";
import { fileName, h } from "./dom.js";
import { checkbox, menu, ticked } from "./forms.js";
import { furtherColumns } from "./station-columns.js";

const SHEETS = [".xlsx", ".csv", ".tsv", ".txt", ".json", ".zip"];

/** Gives the headings to add. */
export function askColumns(headings) {
  const further = furtherColumns(headings);
  const names = Object.keys(further).map((name) => [name, name]);
  const kind = menu({ "": "My own, such as habitat or bait", ...Object.fromEntries(names) });
  const name = textInput({ required: true, pattern: ".*[\\p{L}\\p{N}].*" });
  kind.onchange = () => (name.disabled = Boolean(kind.value));
  const read = () => further[kind.value] ?? [name.value.trim()];
  return dialog([row("Which column?", kind), row("Its heading", name)], read, "Add");
}

/** Gives the headings whose blank cells are to take what the photos say. */
export function askHints(hasPositions) {
  const positions = checkbox({ checked: hasPositions, disabled: !hasPositions });
  const dates = checkbox();
  const body = [
    h("h3", "Fill blank cells from the photos"),
    ticked(
      positions,
      "Positions",
      hasPositions ? "As the cameras recorded them." : "The photos hold none.",
    ),
    ticked(
      dates,
      "Start and end, from the first and last photo",
      "To start from. A camera usually worked longer, so they count as a guess until you correct them.",
    ),
  ];
  const read = () => [
    ...(positions.checked ? ["latitude", "longitude"] : []),
    ...(dates.checked ? ["start", "end"] : []),
  ];
  return dialog(body, read, "Fill in");
}

/** Gives what `stations/import` takes. */
export async function askSheet() {
  const path = await chooseFile({ title: "Your sheet of cameras", suffixes: SHEETS });
  if (!path) return null;
  const zone = textInput({ placeholder: "such as Europe/Zagreb" });
  const grid = textInput({ placeholder: "such as 33T or EPSG:32633" });
  zone.setAttribute("list", "time-zones");
  const body = [
    h("h3", fileName(path)),
    h("p.lead", "Its rows are saved at once, in place of the earlier rows of the same cameras."),
    row("Time zone, if the sheet has none", zone),
    row("Grid, if it has eastings and northings but no zone", grid),
  ];
  const read = () => ({
    path,
    time_zone: zone.value.trim() || null,
    crs: grid.value.trim() || null,
  });
  return dialog(body, read, "Load");
}
