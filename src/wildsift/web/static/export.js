// Export: the results in another tool's format, under a new name each time.

import { call, settled } from "./api.js";
import { fileName, fill, h, thousands } from "./dom.js";
import { ExportForm } from "./export-form.js";
import { FORMATS } from "./export-formats.js";
import { button, ticked } from "./forms.js";
import { LabelImport } from "./import-labels.js";
import { JobPanel, startJob } from "./jobs.js";
import { gap, notesOf } from "./parts.js";
import { hasUnsavedStations, UNSAVED_STATIONS } from "./station-draft.js";

const MOST_COUNTS = 8;

/** What the last "export" job wrote, and the ways to it. */
export function written({ out, is_file, counts = [], notes }) {
  const name = fileName(out);
  const listed = counts.slice(0, MOST_COUNTS).map(([what, count]) => `${thousands(count)} ${what}`);
  return [
    h("b", `✓ Wrote ${name}`),
    h("p.soft.path", out),
    listed.length > 0 && h("p", listed.join(" · "), counts.length > MOST_COUNTS && " · …"),
    notesOf(notes),
    h(
      "div.row",
      button("Show in folder", () => call("export/show", {})),
      is_file && h("a.button", { href: "api/export/file", download: name }, "Download"),
    ),
  ];
}

export class Export {
  title = "Export";
  wide = true;
  format = "xlsx";
  formats = h("div.formats", { role: "radiogroup", ariaLabel: "Format" });
  heading = h("div");
  form = new ExportForm();
  job = new JobPanel("export", (done) => this.exported(done));
  refusal = h("p.warning", { role: "alert", hidden: true });
  done = h("div.done", { role: "status", hidden: true });
  unsaved = gap([UNSAVED_STATIONS], "stations", "Go to Stations");
  order = h(
    "div.order",
    [this.heading, this.unsaved, this.form.element],
    h("div.row", h("button.main", "Export")),
    [this.job.element, this.refusal, this.done],
  );
  labels = new LabelImport();
  element = h(
    "div.screen.study.exporting",
    h("h2", "Export"),
    h(
      "p.lead",
      "Take the results to another tool. Nothing is overwritten, and your photos are only read.",
    ),
    h("form.card.export", { onsubmit: (event) => this.export(event) }, this.formats, this.order),
    this.labels.element,
  );

  async open() {
    this.unsaved.hidden = !hasUnsavedStations();
    await settled();
    const known = await call("export");
    const choice = (value) => {
      const onchange = () => this.choose(value, true);
      const input = h("input", {
        type: "radio",
        name: "format",
        checked: value === this.format,
        onchange,
      });
      return ticked(input, FORMATS[value]?.name ?? value);
    };
    const formats = new Set([...Object.keys(FORMATS), ...known.formats]);
    if (!this.formats.children.length) fill(this.formats, [...formats].map(choice));
    this.form.set(known);
    this.choose(this.format);
  }

  choose(format, isOther = false) {
    const { name = format, text = "", asks = [] } = FORMATS[(this.format = format)] ?? {};
    fill(this.heading, h("h3", name), h("p.soft", text));
    this.form.show(asks);
    if (isOther) this.done.hidden = this.refusal.hidden = true;
    if (isOther) this.order.classList.add("other-format");
  }

  /** A long form leaves the job's progress, and its failure, below the edge of the window. */
  stateChanged() {
    const { number, state } = this.job.job ?? {};
    if (this.seenState === `${number} ${state}`) return;
    this.seenState = `${number} ${state}`;
    this.order.classList.remove("other-format");
    this.job.element.scrollIntoView({ block: "nearest" });
  }

  async export(event) {
    event.preventDefault();
    this.done.hidden = this.refusal.hidden = true;
    try {
      await startJob("export", { format: this.format, ...this.form.order });
    } catch (error) {
      fill(this.refusal, error.message).hidden = false;
    }
  }

  async exported(done) {
    fill(this.done, written(done)).hidden = false;
    if (this.element.isConnected) await this.open();
    this.done.scrollIntoView({ block: "nearest" });
  }
}
