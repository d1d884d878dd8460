// Importing labels from a sheet or another tool: first a preview, then the import, then Undo.

import { save } from "./api.js";
import { undoChange } from "./changes.js";
import { chooseFile, chooseFolder } from "./chooser.js";
import { counted, fileName, fill, h } from "./dom.js";
import { button, checkbox, field, ticked } from "./forms.js";
import { runJob } from "./jobs.js";
import { figure, notesOf } from "./parts.js";
import { inAppWords } from "./words.js";

const SUFFIXES = [".xlsx", ".csv", ".tsv", ".txt", ".json", ".zip"];

export class LabelImport {
  observer = h("input", { maxLength: 100 });
  tags = h("input", { placeholder: "Species" });
  folders = checkbox();
  outcome = h("div.outcome", { role: "status" });
  element = h(
    "section.card",
    h("h3", "Import labels"),
    h(
      "p.soft",
      "From a sheet of file and label, from Timelapse, camtrapR, Camtrap DP or Wildlife Insights, or from photos that are tagged or sorted into folders. You see first what would change.",
    ),
    h(
      "div.row",
      button("Choose a file…", () => this.choose(false)),
      button("Choose a folder…", () => this.choose(true)),
    ),
    h(
      "details",
      h("summary", "More options"),
      h(
        "div.fields",
        field("Whose labels are they?", this.observer, "For rows that do not say"),
        field("Group of tags", this.tags, "For a folder of tagged photos"),
        ticked(this.folders, "The folders' names are the labels"),
      ),
    ),
    this.outcome,
  );

  async choose(isFolder) {
    const title = "The labels to import";
    const path = await (isFolder
      ? chooseFolder({ title })
      : chooseFile({ title, suffixes: SUFFIXES }));
    if (path) await this.preview(path, isFolder);
  }

  preview(path, isFolder) {
    const ofFolder = { tag_group: this.tags.value.trim() || null, folders: this.folders.checked };
    const wanted = {
      path,
      observer: this.observer.value.trim() || null,
      ...(isFolder && ofFolder),
    };
    return this.run(
      { ...wanted, preview: true },
      button("Try again", () => this.preview(path, isFolder)),
    );
  }

  async run(wanted, again) {
    const name = fileName(wanted.path);
    fill(
      this.outcome,
      h("p.soft", `${wanted.preview ? "Reading" : "Importing"} ${name}…`),
      h("progress"),
    );
    try {
      const done = await runJob("import-labels", wanted);
      fill(this.outcome, done && this.report(done, name, wanted, again));
    } catch (error) {
      fill(this.outcome, h("p.warning", inAppWords(error.message)), h("div.row", again));
    }
    this.outcome.querySelector("button")?.focus();
    this.outcome.scrollIntoView({ block: "nearest" });
  }

  report(done, name, wanted, again) {
    const notes = [
      ...done.notes,
      done.outdated > 0 &&
        `${counted(done.outdated, "file")} keep the later labels that the project has.`,
      done.conflicts > 0 &&
        `Observers disagree on ${counted(done.conflicts, "file")}, which keep both labels.`,
      ...done.problems,
    ].filter(Boolean);
    const close = () => fill(this.outcome);
    const undo = () => save(() => undoChange(done.change)).then((isUndone) => isUndone && close());
    const actions = wanted.preview
      ? [
          button("Import them", () => this.run({ ...wanted, preview: false }, again), ".main"),
          button("Cancel", close),
        ]
      : [button("Close", close), done.change && button("Undo this import", undo)];
    return [
      h("b", wanted.preview ? `Preview of ${name}: nothing has changed yet` : `✓ Imported ${name}`),
      h(
        "div.row",
        figure(done.added, "files newly labelled"),
        figure(done.replaced, "with labels replaced"),
        figure(done.unchanged, "unchanged"),
        figure(done.left_out, "rows left out"),
      ),
      notesOf(notes),
      h("div.row", actions),
    ];
  }
}
