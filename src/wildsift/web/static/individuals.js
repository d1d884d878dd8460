// Individuals: an unnamed animal beside who it may be. Only a key press gives it a name.

import { readAddress, writeAddress } from "./address.js";
import { call, save } from "./api.js";
import { change, undo } from "./changes.js";
import { Comparing } from "./comparing.js";
import { clamp, counted, fill, h, thousands, toast } from "./dom.js";
import { closeUp, drawSheets, whereAndWhen } from "./individual-sheets.js";
import { Stage } from "./stage.js";

const NOT_STARTED =
  "Tell animals apart by their coats. wildsift proposes who each one is, and you confirm it.";

const nameOf = ({ individuals }) => individuals[0] ?? "another with no name";
const scoreOf = ({ score }) => (score === null ? "same moment" : score.toFixed(2));

/** Two stages that move as one. Close-ups have the body in the same place, so the coats line up. */
function linkedStages() {
  const stages = [new Stage(), new Stage()];
  let isFollowing = false;
  stages.forEach((stage, at) => {
    stage.moved = () => {
      if (isFollowing) return;
      isFollowing = true;
      stages[1 - at].zoomTo(stage.zoom, stage.centre);
      isFollowing = false;
    };
  });
  return stages;
}

function verdict({ seen, offers, is_probably_new, look_alikes }) {
  if (seen.coat === null)
    return "No coat was found here, or it came after Compare coats was pressed.";
  const alike = look_alikes > 0 && ` It looks like ${counted(look_alikes, "other")} with no name.`;
  if (is_probably_new) return ["Probably new: no known coat matches well.", alike];
  return [!offers.length && "There is nobody to compare it with.", alike];
}

export class Individuals {
  title = "Individuals";
  toolbar = h("div.toolbar");
  stages = linkedStages();
  captions = [h("p"), h("p")];
  offers = h("div.offers");
  matching = h(
    "div.matching",
    h(
      "div.sides",
      this.stages.map((stage, at) => h("div.column", this.captions[at], stage.element)),
    ),
    this.offers,
  );
  sheets = h("div.sheets");
  comparing = new Comparing((species) => {
    writeAddress("individuals", { species });
    return this.open();
  });
  element = h(
    "div.column.individuals",
    this.toolbar,
    this.comparing.element,
    this.matching,
    this.sheets,
  );
  showsPatches = true;
  skipped = [];

  async open() {
    await this.read(this.data?.case?.seen.file);
  }

  /** Keys do nothing meanwhile, or they would decide on an animal that is not on view yet. */
  async read(file) {
    this.isBusy = true;
    try {
      const before = this.data?.case?.seen.event;
      this.data = await call("individuals/read", {
        species: readAddress().settings.species,
        file,
        skipped: this.skipped,
      });
      if (this.skipped.includes(this.data.case?.seen.file)) this.skipped = []; // all have been seen
      if (before !== this.data.case?.seen.event) this.flank = null;
      this.chosen = 0;
      this.stages[0].zoomTo(1);
      this.draw();
    } finally {
      this.isBusy = false;
    }
  }

  get offer() {
    return this.data?.case?.offers[this.chosen];
  }

  get isMatching() {
    return Boolean(this.data?.case) && !readAddress().settings.show;
  }

  /** What is saved with a name. A coat can only match one of the same flank. */
  flankWith(offer) {
    const noted = (offer?.own ?? this.data.case.seen).flank;
    return noted || (this.flank ?? (offer && offer.score !== null ? offer.other.flank : ""));
  }

  draw() {
    const { choices, species, unnamed, sheets } = this.data;
    const go = (settings) => () => {
      writeAddress("individuals", settings(), true);
      this.open();
    };
    const tab = (text, show) =>
      h(
        "button",
        { ariaPressed: !show === this.isMatching, onclick: go(() => ({ show, name: null })) },
        text,
      );
    const options = choices.map((name) => h("option", { selected: name === species }, name));
    const choice = h("select", { ariaLabel: "Species" }, options);
    choice.onchange = go(() => ({ species: choice.value, name: null }));
    fill(
      this.toolbar,
      choices.length
        ? [
            choice,
            tab(`${thousands(unnamed)} to name`, null),
            tab(counted(sheets.length, "individual"), "all"),
          ]
        : h("p.intro", NOT_STARTED),
      this.isMatching && h("p.intro", h("b", verdict(this.data.case))),
      this.comparing.button(species),
    );
    this.matching.hidden = !this.isMatching;
    this.sheets.hidden = this.isMatching;
    if (this.isMatching) this.drawCase();
    else drawSheets(this.sheets, this.data, (path, body) => this.decide(path, body));
    dispatchEvent(new Event("commands"));
  }

  drawCase() {
    const { offer } = this;
    const { seen, offers } = this.data.case;
    const sides = [offer?.own ?? seen, offer?.other];
    this.stages.forEach((stage, side) => {
      stage.element.parentElement.hidden = !sides[side];
      if (!sides[side]) return;
      const url = closeUp(sides[side]);
      if (stage.picture.getAttribute("src") !== url) stage.picture.src = url;
      const ring = (patch, at) => {
        const element = h("i.matched", at + 1);
        const [left, top] = patch.slice(2 * side).map((share) => `${100 * share}%`);
        Object.assign(element.style, { left, top });
        return element;
      };
      fill(stage.overlay, this.showsPatches && offer?.patches.map(ring));
    });
    const own = { ...sides[0], flank: this.flankWith(offer) };
    fill(this.captions[0], h("b", "Who is this?"), whereAndWhen(own));
    if (offer)
      fill(
        this.captions[1],
        h("b", `${nameOf(offer.other)} · ${scoreOf(offer)}`),
        whereAndWhen(offer.other),
      );
    const button = (each, at) =>
      h(
        "button",
        { ariaPressed: at === this.chosen, onclick: () => this.choose(at) },
        h("img", { src: closeUp(each.other), alt: "" }),
        h("span", h("b", each.other.individuals[0] ?? "no name"), ` ${scoreOf(each)}`),
      );
    fill(this.offers, offers.map(button));
  }

  choose(at) {
    this.chosen = clamp(at, 0, Math.max(this.data.case.offers.length - 1, 0));
    this.draw();
  }

  /** Make a change, and then show the animal of the file `next`, or with null the next in turn. */
  decide(path, body, next = this.data.case?.seen.file) {
    this.isBusy = true;
    return save(async () => {
      try {
        const { name } = await change(`individuals/${path}`, {
          species: this.data.species,
          ...body,
        });
        if (name) toast(`Saved as ${name}. Z undoes that.`);
      } finally {
        await this.read(next);
      }
    });
  }

  confirm(offer) {
    const now = this.data.case;
    const body = { file: now.seen.file, other: offer?.other.file, flank: this.flankWith(offer) };
    this.decided = now.seen.file;
    this.decide("confirm", body, null);
  }

  reject() {
    this.decided = this.data.case.seen.file;
    this.decide("reject", { file: this.decided, other: this.offer.other.file });
  }

  skip() {
    this.skipped.push(this.data.case.seen.file);
    return this.read(null);
  }

  set(settings) {
    Object.assign(this, settings).draw();
  }

  commands() {
    const command = (keys, text, place, run) => ({
      keys,
      text,
      place,
      run: () => this.isBusy || run(),
    });
    const takeBack = () => save(() => undo().then(() => this.read(this.decided)));
    const undoing = command(["Z", "Ctrl+Z"], "Undo", "actions", takeBack);
    if (!this.isMatching) return [undoing];
    const flank = (key, side) =>
      command([key], `Its ${side} flank`, "actions", () =>
        this.set({ flank: this.flank === side ? "" : side }),
      );
    const { offer } = this;
    const onOffer = offer && [
      command(["Y"], "The same", "species", () => this.confirm(this.offer)),
      command(["X"], "Not the same", "species", () => this.reject()),
    ];
    return [
      ...(onOffer ?? []),
      command(["N"], "A new individual", "species", () => this.confirm(null)),
      command(["ArrowLeft"], "Back one", "actions", () => this.choose(this.chosen - 1)),
      command(["ArrowRight"], "Next candidate", "actions", () => this.choose(this.chosen + 1)),
      command(["ArrowUp"], "Previous animal", "actions", () =>
        this.read(this.skipped.pop() ?? this.data.case.seen.file),
      ),
      command(["ArrowDown"], "Skip this animal", "actions", () => this.skip()),
      flank("L", "left"),
      flank("R", "right"),
      ...this.stages[0].commands(),
      command(["P"], "Patches", "actions", () => this.set({ showsPatches: !this.showsPatches })),
      undoing,
    ];
  }
}
