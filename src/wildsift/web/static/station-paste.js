// Cells that were copied in a spreadsheet go into the sheet of stations.

import { call } from "./api.js";
import { counted } from "./dom.js";
import { headingFor } from "./station-columns.js";

// A spreadsheet puts quotes around a cell that holds a tab or a line break.
const CELL = /(?:"((?:[^"]|"")*)"|([^\t\n]*))(\t|\n|$)/gy;

export function pastedLines(text) {
  const lines = [[]];
  const plain = text.replaceAll(/\r\n?/g, "\n").replace(/\n$/, "");
  for (const [, quoted, bare, end] of plain.matchAll(CELL)) {
    lines.at(-1).push((bare ?? quoted.replaceAll('""', '"')).replaceAll(/\s+/g, " ").trim());
    if (!end) break;
    if (end === "\n") lines.push([]);
  }
  return lines;
}

/** The headings in the first line, as an import would understand them. Null if it has none. */
export async function headerOf([first, ...rest], headings) {
  if (!rest.length) return null;
  const isOurs = first.some((text) => headingFor(text, headings));
  return (await call("stations/headings", first)) ?? (isOurs ? first : null);
}

/** Put `lines` in from the cell of `row` and `heading` on. Gives a sentence on how it went. */
export function paste(draft, lines, header, { row, heading }) {
  const headings = header
    ? header.map((text) => text && draft.addColumns([text])[0])
    : draft.headings.slice(draft.headings.indexOf(heading));
  const body = header ? lines.slice(1) : lines;
  if (body.some((line) => line.slice(headings.length).some(Boolean))) {
    throw new Error("That is wider than the sheet. Add columns, or copy the headings with it.");
  }
  const named = rowsByName(draft, body, headings, Boolean(header));
  const below = draft.rows.slice(draft.rows.indexOf(row));
  body.forEach((line, at) => {
    if (named && !line.some(Boolean)) return;
    const target = (named ?? below)[at] ?? draft.add();
    line.forEach((text, place) => headings[place] && draft.set(target, headings[place], text));
  });
  return `Pasted ${counted(body.length, "row")}${named ? ", each beside its name" : ""}.`;
}

/**
 * If the lines name folders or stations of the sheet, the row for each: her own list may be in
 * another order, and must not give one camera's dates to another.
 */
function rowsByName(draft, lines, headings, hasHeader) {
  const isFilled = (each) => lines.some((line) => line[headings.indexOf(each)]);
  const heading = ["folder", "station", "camera"].find(isFilled);
  if (!heading || lines[0].length < 2) return null;
  const plain = (name = "") => name.toLowerCase().replaceAll(/[\s_-]|(?<!\d)0+(?=\d)/g, "");
  const free = Map.groupBy(draft.rows, ({ cells }) => plain(cells[heading]));
  free.delete("");
  const last = new Map();
  const rows = lines.map((line) => {
    const name = plain(line[headings.indexOf(heading)]);
    const earlier = last.get(name);
    const row = free.get(name)?.shift() ?? (earlier && draft.addVisit(earlier, false));
    if (row) last.set(name, row);
    return row;
  });
  // A row without a folder gets that of its name, as in an import.
  return hasHeader || rows.some(Boolean) ? rows : null;
}
