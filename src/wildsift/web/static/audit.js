// The audit: label a random sample, then the few events that could change a detection history.

import { call, known, settled } from "./api.js";
import { estimatesPanel, figures } from "./audit-figures.js";
import { dialog, row } from "./dialogs.js";
import { counted, fill, h, toast } from "./dom.js";
import { animals, button } from "./forms.js";
import { Grid } from "./grid.js";
import { isPartial } from "./jobs.js";

const USUAL_SIZE = 300;
const USUAL_MORE = 100;
const EMPTIES = "empty";

function introduction(onclick) {
  const gains = [
    ["How many there really are. ", "Each species' events are estimated, with an interval."],
    ["What was missed. ", "You learn how many animals were set aside as empty."],
    [
      "Which guesses to believe. ",
      "Those that prove right count as records, so you need not label them.",
    ],
  ];
  return h(
    "div.sample-start",
    { hidden: true },
    h("h2", "Check a sample"),
    h(
      "p.lead",
      `You need not label everything. Label about ${USUAL_SIZE} events that are drawn at random, with the model's guesses hidden. It takes about half an hour, and you can stop and come back.`,
    ),
    h(
      "ul",
      gains.map(([gain, how]) => h("li", h("b", gain), how)),
    ),
    h("div.row", h("button.main", { onclick }, "Draw a sample")),
  );
}

export class Audit {
  title = "Audit";
  summary = h("div.toolbar");
  panel = h("div.estimates");
  grid = new Grid({
    view: "whole",
    guesses: false, // the model's opinion would sway the check on it
    past: (step) => this.turnTo(step > 0 ? this.first + this.count : this.first - 1),
    changed: () => this.follow(),
    reveal: (events) => void this.goTo(this.events.findIndex((name) => events.includes(name))),
  });
  start = introduction(() => this.drawSample(false));
  element = h("div.column", this.start, this.summary, this.panel, this.grid.element);
  first = 0;
  count = 0;
  precision = 0.2;
  /** The events on offer for the histories, or null while the sample is on view. */
  candidates = null;
  /** Each species' widest interval so far, against which it is seen to close. */
  widest = new Map();

  get events() {
    return this.candidates ?? this.audit?.events.map(({ event }) => event) ?? [];
  }

  async open({ event } = {}) {
    await settled();
    if (!this.candidates?.includes(event)) this.candidates = null;
    await this.read();
    const next = event
      ? this.events.indexOf(event)
      : this.audit?.events.findIndex(({ missed }) => missed === null);
    if (this.events.length) return this.goTo(Math.max(next, 0));
    return this.grid.show([], 0, " ");
  }

  async read() {
    const reading = (this.reading = call(`audit?precision=${this.precision}`));
    const audit = await reading;
    if (reading !== this.reading && this.audit) return;
    this.audit = audit;
    this.draw();
  }

  /** Read again after a label, resting as long as each reading took: a large season's is slow. */
  async follow() {
    this.isBehind = true;
    if (this.isFollowing) return;
    this.isFollowing = true;
    try {
      while (this.isBehind) {
        this.isBehind = false;
        const started = performance.now();
        await this.read();
        await new Promise((resolve) => setTimeout(resolve, performance.now() - started));
      }
    } finally {
      this.isFollowing = false;
    }
  }

  /** Past the last of the candidates come the next best. */
  turnTo(at) {
    return this.candidates && at >= this.events.length ? this.offerCandidates() : this.goTo(at);
  }

  /** Show the page with event number `at`. */
  goTo(at) {
    if (!this.events[at]) return null;
    this.count = this.grid.capacity;
    this.first = at - (at % this.count);
    const names = this.events.slice(this.first, this.first + this.count);
    const tiles = settled().then(() => call("tiles", names));
    return this.grid.load(tiles.then((tiles) => [tiles, at - this.first]));
  }

  offerCandidates() {
    const offer = async () => {
      await settled();
      this.candidates = await call("audit/candidates");
      this.draw();
      [this.first, this.count] = [0, this.grid.capacity];
      const tiles = await call("tiles", this.candidates.slice(0, this.count));
      return [tiles, 0, "The model points to no event that would change a detection history."];
    };
    return this.grid.load(offer());
  }

  async drawSample(more) {
    if (isPartial())
      return toast("A sample is drawn from all the photos; let the run finish first.");
    const value = more ? USUAL_MORE : USUAL_SIZE;
    const size = h("input", { type: "number", min: 1, required: true, value });
    const focus = h(
      "select",
      h("option", { value: "" }, "every kind of event"),
      h("option", { value: EMPTIES }, "only what was called empty"),
      animals()
        .sort()
        .map((name) => h("option", { value: name }, `every kind, favouring ${name}`)),
    );
    const warning = "The checks so far stay as labels, but the estimates and the test start anew.";
    const body = [
      !more && this.audit && h("p.warning", warning),
      row(`How many events? ${value} is usual.`, size),
      row("Draw from", focus),
    ];
    const wanted = await dialog(body, () => {
      const empties = focus.value === EMPTIES;
      const find = focus.value && !empties ? [focus.value] : [];
      return { size: size.valueAsNumber, more, empties, find };
    });
    if (!wanted) return;
    await settled();
    await call("audit", wanted);
    if (!more) this.widest.clear();
    await this.open();
  }

  draw() {
    const { audit, candidates } = this;
    const histories = button("Mend histories", () => this.offerCandidates());
    this.panel.hidden = !audit || Boolean(candidates);
    this.start.hidden = Boolean(audit || candidates);
    dispatchEvent(new Event("state"));
    if (candidates) {
      const text = `${counted(candidates.length, "event")} could change a detection history: the likeliest for each station and occasion that nobody has confirmed.`;
      const back = button("Back to the sample", () => this.open());
      return fill(this.summary, h("p.intro", text), back);
    }
    if (!audit) {
      const text =
        "For occupancy alone, it may be enough to label the few events that could change a detection history.";
      return fill(this.summary, h("p.intro", text), histories);
    }
    const setPrecision = (precision) => {
      this.precision = precision;
      return this.read();
    };
    const show = (event) => this.goTo(this.events.indexOf(event));
    const isBehind = audit.unreached || !audit.current;
    const scrolled = [...this.panel.children].map(({ scrollTop }) => scrollTop);
    fill(this.panel, estimatesPanel(audit, this.widest, this.precision, setPrecision, show));
    scrolled.forEach((top, at) => (this.panel.children[at].scrollTop = top));
    return fill(
      this.summary,
      figures(audit),
      h(
        "div.together.push",
        button("Check more", () => this.drawSample(true), isBehind ? ".main" : ""),
        histories,
        button("New sample", () => this.drawSample(false), ".quiet"),
      ),
      this.notice(),
    );
  }

  /** One line, which is always there so that the tiles below stay where they are. */
  notice() {
    const { events, unreached, current, complete } = this.audit;
    const next = events.findIndex(({ missed }) => missed === null);
    if (next >= 0 && events.slice(next).some(({ missed }) => missed !== null)) {
      const resume = h("button.quiet", { onclick: () => this.open() }, "Go to it");
      return h(
        "p.notice.warning",
        "The figures stop at the first event that you skipped. ",
        resume,
      );
    }
    if (unreached) {
      const text = `${counted(unreached, "event")} came after the draw. Check more takes them in.`;
      return h("p.notice.warning", text);
    }
    if (!current) return h("p.notice.warning", "The verdicts have changed since; check more.");
    const onwards = h("a", { href: "#answers" }, "Go on to the answers ›");
    if (complete) return h("p.notice.fine", "The sample is finished. ", onwards);
    return h("p.notice.soft", "The model's guesses are hidden. Label every event, in this order.");
  }

  next() {
    const { audit } = this;
    const { to_review, set_aside } = known.state.totals;
    if (isPartial() || (!audit && !to_review && !set_aside)) return undefined;
    if (!audit) return { text: "Label some events that are drawn at random." };
    if (audit.unreached || !audit.current)
      return { text: "Press Check more, to sample what is new." };
    const left = audit.events.filter(({ missed }) => missed === null).length;
    if (left) return { text: `Label the ${counted(left, "event")} left in the sample.` };
    return { text: "Work out rates, activity and occupancy.", to: "answers", button: "Answers" };
  }

  commands() {
    const turn = (step) => () => this.turnTo(this.first + step * this.count);
    return this.grid.commands([
      { keys: ["N", "PageDown"], text: "Next page", place: "actions", run: turn(1) },
      { keys: ["P", "PageUp"], text: "Previous page", run: turn(-1) },
    ]);
  }
}
