// The answers' table of species, and their plots.

import { known } from "./api.js";
import { fill, h, percent, thousands } from "./dom.js";
import { field, menu } from "./forms.js";
import { figure } from "./parts.js";

const PLOTS = {
  rates: "Detection rates",
  occupancy: "Occupancy",
  activity: "Daily activity",
  activity_sun: "Daily activity, by the sun",
  covariates: "Occupancy by covariate",
  overlap: "Overlap in activity",
  overlap_sun: "Overlap, by the sun",
  map: "Rates at the stations",
  history: "Detection history",
};
const WIDE = ["map", "history"];

function interval(values, digits) {
  if (!values) return h("span.soft", "–");
  const fraction = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  const [best, low, high] = values.map((value) => value.toLocaleString("en", fraction));
  return [h("b", best), " ", low !== high && h("span.soft", `(${low} to ${high})`)];
}

function isAnimal({ name }) {
  const kind = known.state.species.find((each) => each.name === name)?.kind ?? name;
  return !["person", "vehicle"].includes(kind);
}

export function totals({ stations, trap_days, species, unverified }) {
  const events = species.reduce((sum, each) => sum + each.events, 0);
  return h(
    "div.row",
    figure(stations, stations === 1 ? "station" : "stations"),
    figure(Math.round(trap_days), "trap-days"),
    figure(species.filter(isAnimal).length, "species"),
    figure(events, "independent events on record"),
    unverified > 0 && figure(unverified, "unverified"),
  );
}

/** The table and its footnotes. Most of the doubts about occupancy hold for many species. */
export function speciesTable({ species, stations }) {
  const doubts = [...new Set(species.flatMap(({ warnings }) => warnings))];
  const letter = (doubt) => String.fromCharCode("a".charCodeAt(0) + doubts.indexOf(doubt));
  const marks = ({ warnings }) =>
    warnings.length > 0 &&
    h("sup", { title: warnings.join(" ") }, warnings.map(letter).sort().join(","));
  const columns = {
    species: ({ name }) => h("b", name),
    events: ({ events }) => thousands(events),
    "named by people": ({ share_confirmed }) => percent(share_confirmed),
    "estimated in all": ({ estimated }) => interval(estimated, 0),
    stations: (each) => `${each.stations} of ${stations}`,
    "per 100 trap-days": ({ rate }) => interval(rate, 1),
    occupancy: (each) => [interval(each.psi, 2), marks(each)],
    detection: ({ p }) => interval(p, 2),
  };
  const cells = Object.values(columns);
  const row = (each) =>
    h(
      "tr",
      cells.map((cell) => h("td", cell(each))),
    );
  const header = h(
    "tr",
    Object.keys(columns).map((title) => h("th", title)),
  );
  const footnotes = doubts.map((doubt) => h("p", h("sup", letter(doubt)), ` ${doubt}`));
  return [
    h("table.answers-table", header, species.map(row)),
    footnotes.length > 0 && h("div.caveats", footnotes),
  ];
}

function plot({ file, kind, species }, made_at) {
  const src = `api/answers/plots/${encodeURIComponent(file)}?${made_at}`;
  const alt = [PLOTS[kind], species.join(" and ")].filter(Boolean).join(": ");
  const saving = h("a", { href: src, download: file, ariaLabel: `Save ${alt}` }, "Save");
  const caption = h("figcaption", h("span", alt), saving);
  return h(WIDE.includes(kind) ? "figure.broad" : "figure", h("img", { src, alt }), caption);
}

/** The plots of all species, and below them those of the one that is chosen. */
export function plots({ plots, made_at }) {
  const kinds = Object.keys(PLOTS);
  const drawn = (isWanted) =>
    plots
      .filter(isWanted)
      .sort((one, other) => kinds.indexOf(one.kind) - kinds.indexOf(other.kind))
      .map((each) => plot(each, made_at));
  const names = [...new Set(plots.flatMap(({ species }) => species))];
  const choice = menu({});
  fill(
    choice,
    names.map((name) => h("option", { value: name }, name)),
  );
  const own = h("div.plots");
  choice.onchange = () =>
    fill(
      own,
      drawn(({ species }) => species.includes(choice.value)),
    );
  choice.onchange();
  return [
    h(
      "div.plots",
      drawn(({ species }) => !species.length),
    ),
    names.length > 0 && [field("Plots of", choice), own],
  ];
}
