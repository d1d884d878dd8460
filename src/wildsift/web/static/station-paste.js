// Cells that were copied in a spreadsheet go into the sheet of stations.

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

/** Put `lines` in from the cell of `row` and `heading` on. Gives a sentence on how it went. */
export function paste(draft, lines, row, heading) {
  const [first, ...rest] = lines;
  const hasHeader = rest.length > 0 && first.some((text) => headingFor(text, draft.headings));
  const headings = hasHeader
    ? first.map((text) => text && draft.addColumns([text])[0])
    : draft.headings.slice(draft.headings.indexOf(heading));
  const body = hasHeader ? rest : lines;
  if (body.some((line) => line.slice(headings.length).some(Boolean))) {
    throw new Error("That is wider than the sheet. Add columns, or copy the headings with it.");
  }
  const named = rowsByName(draft, body, headings);
  const below = draft.rows.slice(draft.rows.indexOf(row));
  body.forEach((line, at) => {
    if (named && !line.some(Boolean)) return;
    const target = (named ?? below)[at] ?? draft.add();
    line.forEach((text, place) => headings[place] && draft.set(target, headings[place], text));
  });
  return `Pasted ${body.length} row${body.length === 1 ? "" : "s"}${named ? ", each beside its name" : ""}.`;
}

/**
 * If the lines name folders or stations of the sheet, the row for each: her own list may be in
 * another order, and must not give one camera's dates to another.
 */
function rowsByName(draft, lines, headings) {
  const heading = ["folder", "station"].find((each) => headings.includes(each));
  if (!heading || lines[0].length < 2) return null;
  const plain = (name = "") => name.toLowerCase().replaceAll("\\", "/");
  const free = Map.groupBy(draft.rows, ({ cells }) => plain(cells[heading]));
  free.delete("");
  const last = new Map();
  const rows = lines.map((line) => {
    const name = plain(line[headings.indexOf(heading)]);
    const earlier = last.get(name);
    const row = free.get(name)?.shift() ?? (earlier && draft.addVisit(earlier, true));
    if (row) last.set(name, row);
    return row;
  });
  return rows.some(Boolean) ? rows : null;
}
