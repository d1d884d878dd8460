// The frames of an aerial survey: how to start on them, and taking in a new flight.

import { action, AerialScreen, card, figure, link, notesOf } from "./aerial.js";
import { known } from "./api.js";
import { chooseFile, chooseFolder } from "./chooser.js";
import { textInput } from "./dialogs.js";
import { h } from "./dom.js";
import { JobPanel, running, startJob } from "./jobs.js";

/** Ask for a saved detector, and search every frame with it. */
export async function searchWithSaved() {
  const detector = await chooseFile({ title: "Choose a saved detector", suffixes: [".model"] });
  if (!detector) return;
  await startJob("survey/search", { detector });
  location.hash = "#detector";
}

export class Frames extends AerialScreen {
  title = "Frames";
  notes = [];

  constructor() {
    super(
      "Frames",
      "The photos or orthomosaics of this survey. wildsift never changes them.",
      new JobPanel("survey start", (notes) => this.started(notes)),
    );
    this.intake = new JobPanel("survey search");
    this.intake.element.classList.add("card");
    this.panel.element.after(this.intake.element);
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

  body(standing) {
    return standing ? this.folder(standing) : this.beginnings();
  }

  beginnings() {
    const onsubmit = (event) => {
      event.preventDefault();
      this.isStarting = true;
      const classes = event.target.elements.animals.value.split(/[,;]/);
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
        h("div.row", action("Choose a detector…", searchWithSaved)),
      ),
    ];
  }

  folder({ folder, is_folder_there, has_detector, frames, searched, damaged, checked_chips }) {
    const find = async () => {
      const moved = await chooseFolder({ title: "Where are the frames now?" });
      if (moved) await startJob("survey/carry-on", { folder: moved });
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
          figure(checked_chips, "chips checked"),
        ),
        notesOf(this.notes),
        this.notes.length > 0 && h("div.row", link("Start marking", "boxes", true)),
      ),
      card(
        "A new flight",
        h("p", `Copy it into a folder of its own, inside the one above. ${then}`),
        h(
          "div.row",
          action("Add the new frames", () => startJob("survey/carry-on")),
        ),
      ),
    ];
  }
}
