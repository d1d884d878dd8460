// What an audit has shown so far.

import { counted, h, percent, place, thousands } from "./dom.js";
import { figure } from "./parts.js";

const PRECISIONS = [0.1, 0.2, 0.3, 0.5];

const range = (values, write) => values.map(write).join(" to ");

export function figures({ events, misses, population }) {
  const done = events.filter(({ missed }) => missed !== null).length;
  const interval = misses && range(misses.rate_interval, (share) => percent(share, 1));
  return [
    figure(`${thousands(done)} / ${thousands(events.length)}`, "of the sample labelled"),
    population > 0 && [
      figure(
        misses ? percent(misses.rate, 1) : "–",
        misses ? `missed; 95% interval ${interval}` : "missed",
      ),
      figure(
        misses ? range([misses.fewest, misses.most], thousands) : "–",
        `animal events among ${counted(population, "event")} set aside`,
      ),
    ],
  ].flat();
}

/** `widest` keeps each species' widest interval. `show(event)` turns to an event. */
export function estimatesPanel(audit, widest, precision, setPrecision, show) {
  const choice = h(
    "select",
    { ariaLabel: "Wanted precision", onchange: () => setPrecision(Number(choice.value)) },
    PRECISIONS.map((value) =>
      h("option", { value, selected: value === precision }, `±${percent(value)}`),
    ),
  );
  const titles = ["", "named", "events", "95% interval", "", ["more checks for ", choice]];
  const header = h(
    "tr",
    [...titles, "model's guesses"].map((title) => h("th", title)),
  );
  const precisions = new Map(audit.precisions.map((each) => [each.species, each]));
  const rows = audit.estimates.map((each) => estimateRow(each, widest, precisions));
  const most = audit.most_of_unseen;
  const cells = ["any other", 0, "", range([0, most ?? 0], thousands)];
  if (most)
    rows.push(
      h(
        "tr.soft",
        cells.map((cell) => h("td", cell)),
      ),
    );
  const finds = audit.events.filter(({ found }) => found.length).reverse();
  const find = ({ event, found, missed }) =>
    h(
      "button.quiet",
      { title: event, onclick: () => show(event) },
      found.join(", "),
      missed && h("span.badge", "set aside"),
    );
  return [
    h("div", h("table", header, rows)),
    h("div.finds", h("h2", `Not guessed: ${thousands(finds.length)}`), finds.map(find)),
  ];
}

function estimateRow(estimate, widest, precisions) {
  const { species, checked_events, estimated_events, low, high, checks_needed } = estimate;
  const isKnown = estimated_events !== null;
  const shown = precisions.get(species);
  const records = shown?.least_score != null && ` from ${percent(shown.least_score)}: believed`;
  const needed = checks_needed === 0 ? h("span.fine", "enough") : checks_needed;
  return h(
    "tr",
    h("td", species),
    h("td", thousands(checked_events)),
    h("td", h("b", isKnown ? thousands(Math.round(estimated_events)) : "–")),
    h("td", range([low, high], thousands)),
    h("td", isKnown && bar(estimate, widest)),
    h("td", typeof needed === "number" ? `about ${thousands(needed)}` : needed),
    h("td", shown && `${shown.right} of ${shown.checked} right`, h("span.fine", records)),
  );
}

function bar({ species, estimated_events, low, high }, widest) {
  const [least, most] = widest.get(species) ?? [low, high];
  widest.set(species, [Math.min(least, low), Math.max(most, high)]);
  const scale = Math.max(most, high, 1);
  const part = (style, from, to) => place(h(style), [from / scale, 0, to / scale, 1]);
  return h(
    "div.interval",
    part("i.was", ...widest.get(species)),
    part("i.now", low, high),
    part("i.best", estimated_events, estimated_events),
  );
}
