// The timeline beside the sheet of stations. The server lays it out, as it does the report's.

import { h } from "./dom.js";

const HEIGHT = 28;
const BAR = 18;
const BREAK_PX = 22;

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const frame = (width, ...children) => svg("svg", { width, height: HEIGHT }, ...children);

function rules({ ticks, breaks }) {
  const cuts = breaks.map((x) => `M${x + 6} 0v${HEIGHT}m${BREAK_PX - 12} 0V0`);
  return [
    svg("path", { class: "tick", d: ticks.map(([x]) => `M${x} 0v${HEIGHT}`).join("") }),
    svg("path", { class: "cut", d: cuts.join("") }),
  ];
}

export function axis(layout) {
  const dates = layout.ticks.map(([x, day]) => svg("text", { x: x + 3, y: 18 }, day));
  return frame(layout.width_px, ...rules(layout), ...dates);
}

/** One row's periods and outages, and a mark for each day's files. */
export function lane(layout, bars) {
  const bottom = (HEIGHT + BAR) / 2;
  const marks = { counted: "", stray: "" };
  const periods = [];
  for (const [x, width, kind, title, height] of bars) {
    if (kind in marks) marks[kind] += `M${x} ${bottom}h${width}v${(2 - BAR) * height}h${-width}z`;
    else {
      const place = { class: kind, x, width, y: bottom - BAR, height: BAR, rx: 2 };
      periods.push(svg("rect", place, svg("title", {}, title)));
    }
  }
  const files = Object.entries(marks).map(([kind, d]) => svg("path", { class: kind, d }));
  return frame(layout.width_px, ...rules(layout), ...periods, ...files);
}

const KEY = {
  working: "at work",
  outage: "outage",
  assumed: "first to last photo",
  counted: "photos",
  stray: "not counted",
};

export const legend = () =>
  h(
    "p.legend",
    Object.entries(KEY).map(([kind, text]) => h("span", h(`i.${kind}`), text)),
  );
