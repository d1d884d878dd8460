// Below the sheet of stations: what goes in the current cell, and a list of all that is amiss.

import { counted, fill, h } from "./dom.js";
import { button } from "./forms.js";
import { column } from "./station-columns.js";
import { inAppWords } from "./words.js";

const MOST_LISTED = 100;

export class StationNotes {
  about = h("div.about-cell");
  list = h("div.problems");

  constructor(draft, grid) {
    Object.assign(this, { draft, grid });
  }

  /** A problem of no cell is that some folders have no row. */
  goTo({ cells: [first] }) {
    const suggestion = this.draft.rows.find(({ suggested }) => suggested);
    this.grid.focus(first?.row ?? suggestion, first?.heading ?? "start");
  }

  /** What is wrong with the current cell, or else what goes in it. */
  drawAbout() {
    const { row, heading } = this.grid.current ?? {};
    if (!row) return void fill(this.about);
    const isHere = (cell) => cell.row === row && cell.heading === heading;
    const problem = this.grid.problems.find(({ cells }) => cells.some(isHere));
    const { title, help } = column(heading);
    fill(
      this.about,
      h("b", `${title} of ${row.cells.station ?? "a new row"}`),
      problem ? h(`p.is-${problem.kind}`, inAppWords(problem.text)) : h("p.soft", help),
    );
  }

  drawList() {
    const problems = [...this.grid.problems, ...this.guessedEffort()];
    const state = JSON.stringify(problems.map(({ text }) => text));
    if (state === this.drawn && this.list.contains(document.activeElement)) return;
    this.drawn = state;
    const line = (problem) => {
      const name = problem.kind === "fault" && problem.cells[0].row.cells.station;
      const text = (name ? `${name}: ` : "") + inAppWords(problem.text);
      return button(text, () => this.goTo(problem), `.is-${problem.kind}`);
    };
    const more = problems.length - MOST_LISTED;
    const none = this.grid.layout
      ? h("p.fine", "✓ The sheet and the photos agree.")
      : h("p.soft", "Reading the folders…");
    fill(
      this.list,
      problems.slice(0, MOST_LISTED).map(line),
      more > 0 && h("p.soft", `and ${counted(more, "other")}`),
      !problems.length && none,
    );
  }

  guessedEffort() {
    const rows = this.draft.rows.filter(({ seen }) => seen?.dates_assumed);
    if (!rows.length) return [];
    const [row] = rows;
    const heading = row.cells.start && !row.cells.end ? "end" : "start";
    const text = `Effort in ${counted(rows.length, "row")} is a guess, from the first photo to the last. Give the true start and end.`;
    return [{ kind: "warning", text, cells: [{ row, heading }] }];
  }
}
