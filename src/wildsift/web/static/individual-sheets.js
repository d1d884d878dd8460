// The known individuals, and each one's sheet: its best pictures, sightings and stations.

import { readAddress } from "./address.js";
import { pictureUrl } from "./api.js";
import { askName } from "./dialogs.js";
import { clockTime, counted, fill, h, toast } from "./dom.js";

export function closeUp(seen) {
  if (seen.coat === null) return pictureUrl(seen, "whole");
  return `api/individuals/${seen.file_id}/${seen.number}?${seen.content_hash}${seen.coat}`;
}

const flankText = ({ flank }) => (flank ? `${flank} flank` : "flank not noted");

export const whereAndWhen = (seen) =>
  h(
    "span.soft",
    { title: seen.file },
    [seen.station, clockTime(seen.time), flankText(seen), seen.file.split("/").at(-1)].join(" · "),
  );

const picture = (seen) => h("img", { src: closeUp(seen), alt: "", loading: "lazy" });

function card(species, { name, best, sightings, stations }) {
  const href = `#individuals?${new URLSearchParams({ species, show: "all", name })}`;
  const facts = `${counted(sightings.length, "event")} at ${counted(stations.length, "station")}`;
  return h("a", { href }, picture(best[0]), h("b", name), h("span.soft", facts));
}

function sheet({ name: old, best, sightings, stations }, all, decide) {
  const others = all.filter(({ name }) => name !== old);
  const boxes = sightings.map(({ file }) => h("input", { type: "checkbox", value: file }));
  const rename = async () => {
    const name = await askName(`Rename ${old} to, or merge it into`, others);
    if (name) decide("rename", { old, new: name });
  };
  const split = (asksName) => async () => {
    const files = boxes.filter(({ checked }) => checked).map(({ value }) => value);
    if (!files.length) return toast(`First tick the sightings that are not ${old}.`);
    const name = asksName
      ? await askName(`Split ${counted(files.length, "event")} off as`, others)
      : null;
    if (name || !asksName) decide("split", { old, files, new: name });
  };
  const visits = (station) =>
    `${station} (${sightings.filter((each) => each.station === station).length})`;
  const sighting = (seen, at) =>
    h("label", picture(seen), h("span", boxes[at], " ", whereAndWhen(seen)));
  return [
    h(
      "div.heading",
      h("h3", old),
      h("button", { onclick: rename }, "Rename or merge…"),
      h("button", { onclick: split(true) }, "Split the ticked off…"),
      h("button", { onclick: split(false) }, "Take the name off the ticked"),
    ),
    h("p", `Stations: ${stations.map(visits).join(", ")}`),
    h("h2", "Best pictures"),
    h(
      "div.cards.best",
      best.map((seen) => h("div", picture(seen), flankText(seen))),
    ),
    h("h2", counted(sightings.length, "sighting")),
    h("div.cards", sightings.map(sighting)),
  ];
}

/** The sheet that the address names, or else everyone. `decide(path, body)` makes a change. */
export function drawSheets(element, { species, sheets }, decide) {
  const wanted = sheets.find(({ name }) => name === readAddress().settings.name);
  const everyone = () =>
    h(
      "div.cards",
      sheets.map((each) => card(species, each)),
    );
  fill(element, wanted ? sheet(wanted, sheets, decide) : everyone());
}
