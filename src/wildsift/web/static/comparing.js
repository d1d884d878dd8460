// Starts the comparing of coats from the Individuals view, and says what came of it.

import { dialog, row } from "./dialogs.js";
import { counted, fill, h } from "./dom.js";
import { animals, button } from "./forms.js";
import { JobPanel, startJob } from "./jobs.js";

export class Comparing {
  notes = h("p.soft", { role: "status", hidden: true });

  /** `onDone` is given the species that was compared. */
  constructor(onDone) {
    const job = new JobPanel("identify", ([done]) => {
      const found = `Compared the coats of ${done.species}: ${counted(done.unnamed, "event")} to name.`;
      fill(this.notes, [found, ...done.notes].join(" ")).hidden = false;
      return onDone(done.species);
    });
    this.element = h("div.comparing", job.element, this.notes);
  }

  /** `species` is the one on view, if there is one. */
  button(species) {
    return button("Compare coats…", () => this.ask(species), species ? ".push" : ".push.main");
  }

  async ask(species) {
    const names = new Set([species, ...animals()].filter(Boolean));
    const choice = h(
      "select",
      { required: true },
      [...names].map((value) => h("option", { value }, value)),
    );
    const help = h(
      "p.soft",
      "It suits spotted and striped coats. Nothing is named until you confirm it.",
    );
    const chosen = await dialog(
      [row("Which species?", choice), help],
      () => choice.value,
      "Compare",
    );
    if (!chosen) return;
    this.notes.hidden = true;
    await startJob("identify", { species: chosen });
  }
}
