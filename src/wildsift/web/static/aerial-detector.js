// An aerial survey's detector: training one from the marks, and searching the frames with it.

import { action, AerialScreen } from "./aerial.js";
import { savedDetectors } from "./aerial-saved.js";
import { call } from "./api.js";
import { counted, h } from "./dom.js";
import { JobPanel, running, startJob } from "./jobs.js";
import { card, figure, link, notesOf } from "./parts.js";

const NETWORK_ANIMALS = 100; // with fewer, a network raises many false alarms on new ground
const NETWORK =
  "With this many animals you can also train a network, which takes much longer, but finds more of a dense herd and searches faster.";

const total = (tallies, which) => Object.values(tallies).reduce((n, each) => n + each[which], 0);

export class Detector extends AerialScreen {
  title = "Detector";

  constructor() {
    super(
      "Detector",
      "A detector learns from your marks, and then searches every frame for you.",
      new JobPanel("survey search", (notes) => {
        this.notes = notes;
        this.draw();
      }),
    );
  }

  async read() {
    await super.read();
    if (!this.saved || !running()) this.saved = await call("survey/detectors");
  }

  body(standing) {
    if (running()?.name === "survey search") return standing?.has_detector && this.search(standing);
    if (!standing) return this.others();
    return [standing.has_detector && this.search(standing), this.training(standing), this.others()];
  }

  search({ frames, searched, waiting, damaged, tallies }) {
    const isOn = running()?.name === "survey search";
    const unchecked = total(tallies, "unchecked");
    const resume = () => startJob("survey/carry-on");
    const state = isOn ? "So far" : waiting ? "The search is not finished" : "The search is done";
    return card(
      state,
      h(
        "div.figures",
        figure(searched, `of ${counted(frames, "frame")} searched`),
        figure(unchecked, "detections, not checked"),
        figure(total(tallies, "checked"), "animals that you checked"),
        damaged > 0 && figure(damaged, "damaged"),
      ),
      isOn && h("p.soft", "You can correct these frames meanwhile. Stopping loses none of them."),
      !isOn && !waiting && notesOf(this.notes),
      h(
        "div.row",
        !isOn && waiting > 0 && action("Resume the search", resume, { main: true }),
        unchecked > 0 && link("Correct the detections", "boxes?chips=detections"),
      ),
    );
  }

  training({ has_detector, tallies, checked_chips, sample }) {
    const animals = total(tallies, "checked");
    const train = (architecture) => () => startJob("survey/train", { architecture });
    const learnt = `${counted(animals, "animal")} and ${counted(checked_chips, "checked chip")}`;
    const { network_refusal } = this.saved;
    const network =
      animals >= NETWORK_ANIMALS && `${NETWORK} ${network_refusal?.replaceAll("`", "") ?? ""}`;
    return card(
      has_detector ? "Train a new one" : "Train a detector",
      h(
        "p",
        animals ? `It learns from your ${learnt}, and then searches.` : "Mark some animals first.",
        has_detector &&
          animals > 0 &&
          " Its detections take the place of the present ones; your checks stay.",
        animals > 0 && sample?.checked > 0 && " They will need a new random sample.",
      ),
      network && h("p.soft", network),
      h(
        "div.row",
        action("Train and search", train("patches"), { main: !has_detector, disabled: !animals }),
        network &&
          action("Train a network", train("centres"), { disabled: Boolean(network_refusal) }),
      ),
    );
  }

  others() {
    return card("Saved detectors", savedDetectors(this.saved));
  }
}
