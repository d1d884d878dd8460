// The frames of an aerial survey: how to start on them, and taking in a new flight.

import { action, AerialScreen } from "./aerial.js";
import { savedDetectors } from "./aerial-saved.js";
import { call, known, save } from "./api.js";
import { undoChange } from "./changes.js";
import { chooseFolder, keepElsewhere } from "./chooser.js";
import { askName, textInput } from "./dialogs.js";
import { counted, h, toast } from "./dom.js";
import { JobPanel, running, startJob } from "./jobs.js";
import { card, figure, link, notesOf } from "./parts.js";

const ANY = "animal";

export class Frames extends AerialScreen {
  title = "Frames";
  notes = [];

  constructor() {
    super(
      "Frames",
      "The photos or orthomosaics of this survey. wildsift never changes them.",
      new JobPanel("survey start", (notes) => this.started(notes)),
    );
    this.intake = new JobPanel("survey search", () => this.tookIn());
    this.intake.element.classList.add("card");
    this.panel.element.after(this.intake.element);
  }

  async read() {
    await super.read();
    if (!this.standing) this.saved = await call("survey/detectors");
  }

  async open() {
    await super.open();
    this.parts.querySelector("input")?.focus();
  }

  /** Notes are read first. With none, there is no reason to stay. */
  started(notes) {
    this.notes = notes;
    if (this.isStarting && !notes.length && this.element.isConnected) location.hash = "#boxes";
    this.isStarting = false;
    return this.refresh();
  }

  takeIn(folder) {
    this.framesBefore = this.standing.frames;
    return startJob("survey/carry-on", { folder });
  }

  async tookIn() {
    const { framesBefore } = this;
    if (framesBefore === undefined) return;
    this.framesBefore = undefined;
    await this.refresh();
    const added = this.standing.frames - framesBefore;
    toast(added > 0 ? `${counted(added, "frame")} added.` : "The folder has no new frames.");
  }

  body(standing) {
    return standing ? this.folder(standing) : this.beginnings();
  }

  beginnings() {
    const onsubmit = (event) => {
      event.preventDefault();
      this.isStarting = true;
      const classes = (event.target.elements.animals.value.trim() || ANY).split(/[,;]/);
      return startJob("survey/start", { classes });
    };
    const names = textInput({ name: "animals", placeholder: "elephant, giraffe", maxLength: 400 });
    return [
      h("p.path", known.project.source),
      card(
        "Start from nothing",
        h("p", "Click a few animals, and wildsift proposes others and learns to find the rest."),
        h(
          "form.row.ends",
          { onsubmit },
          h("label.grow", h("span", "Which animals are you counting?"), names),
          h("button.main", { disabled: Boolean(running()) }, "Start marking"),
        ),
      ),
      card(
        "Or search with a saved detector",
        h("p", "One that was trained on similar ground, from about the same height."),
        savedDetectors(this.saved),
      ),
      h(
        "div.row",
        h(
          "p.soft.grow",
          "Your marks and results will be kept in ",
          h("span.path", known.project.path),
        ),
        action("Keep the project elsewhere…", keepElsewhere),
      ),
    ];
  }

  folder(standing) {
    const { folder, is_folder_there, has_detector, frames, searched, damaged } = standing;
    const problems = Object.entries(standing.problems).map(([file, why]) => `${file}: ${why}`);
    const find = async () => {
      const moved = await chooseFolder({ title: "Where are the frames now?" });
      if (moved) await this.takeIn(moved);
    };
    if (!is_folder_there) {
      return card(
        "The folder cannot be found",
        h("p.path", folder),
        h("p", "Plug its drive in, or show where it is now. Your marks and checks stay with it."),
        h("div.row", action("Find the folder…", find, { main: true })),
      );
    }
    const then = has_detector ? "Only the new frames are searched." : "";
    return [
      card(
        "In the folder",
        h("p.path", folder),
        h(
          "div.figures",
          figure(frames, frames === 1 ? "frame" : "frames"),
          has_detector && figure(searched, "searched"),
          damaged > 0 && figure(damaged, "damaged"),
          figure(standing.checked_chips, "chips checked"),
        ),
        notesOf([...this.notes, ...problems]),
        this.notes.length > 0 && h("div.row", link("Start marking", "boxes", true)),
      ),
      card(
        "A new flight",
        h("p", `Copy it into a folder of its own, inside the one above. ${then}`),
        h(
          "p.soft",
          "It joins this survey's counts. To count the same ground again, start a new project.",
        ),
        h(
          "div.row",
          action("Add the new frames", () => this.takeIn()),
        ),
      ),
      standing.classes.length > 0 && this.names(standing),
    ];
  }

  names({ classes, has_detector }) {
    const row = (name) =>
      h(
        "div.listed",
        h("b", name),
        h("button", { onclick: () => this.rename(name), ariaLabel: `Rename ${name}` }, "Rename…"),
      );
    const undo = async () => {
      if (await save(() => undoChange(this.renaming))) this.renaming = null;
      await this.refresh();
    };
    return card(
      "The animals' names",
      classes.map(row),
      has_detector &&
        h("p.soft", "Your marks take a new name at once, and detections once you train again."),
      this.renaming && h("div.row", h("button", { onclick: undo }, "Undo the renaming")),
    );
  }

  async rename(old) {
    const others = this.standing.classes.filter((name) => name !== old).map((name) => ({ name }));
    const name = await askName(`A new name for ${old}`, others);
    if (!name) return;
    await save(async () => {
      this.renaming = (await call("survey/rename", { old, new: name })).change;
      dispatchEvent(new CustomEvent("renamed", { detail: { old, name } }));
    });
    await this.refresh();
  }
}
