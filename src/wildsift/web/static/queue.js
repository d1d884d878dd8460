// The review queue, a page at a time. A page never changes; retraining shows in the next one.

import { call, known, pictureUrl, preload, remembered, settled } from "./api.js";
import { counted, fill, h, menu, thousands, toast } from "./dom.js";
import { Grid } from "./grid.js";

const ORDERS = [
  ["target", "Likely target"],
  ["uncertain", "Most uncertain"],
  ["time", "Time"],
];
const SHOWN = [
  ["unlabelled", "Unlabelled"],
  ["labelled", "Labelled"],
  ["all", "All"],
];
const VERDICTS = [
  ["kept", "Not empty"],
  ["occupied", "Occupied"],
  ["unsure", "Unsure"],
  ["empty", "Empty"],
  ["all", "Any"],
];
const FRESH = { order: "target", show: "unlabelled", verdict: "kept" };
const REMEMBERED_PAGES = 400; // what a browser's session storage is sure to hold

export class Queue {
  title = "Events";
  toolbar = h("div.toolbar");
  footer = h("div.pager");
  grid = new Grid({
    past: (step) => this.turn(step),
    changed: (tiles) => this.tally(tiles),
    undone: (events) => this.returnTo(events),
  });
  element = h("div.column", this.toolbar, this.grid.element, this.footer);
  store = remembered("queue");
  /** Each page has its `events`, and the names `given` to those that are labelled. */
  place = this.store.get() ?? { search: FRESH, pages: [], page: 0, cursor: 0, remaining: 0 };
  /** While the repeats of a false trigger are shown, they take the page's place. */
  repeats = null;

  open() {
    this.draw();
    return this.goTo(this.place.page, this.place.cursor);
  }

  remember() {
    const { pages, page } = this.place;
    const dropped = Math.min(Math.max(pages.length - REMEMBERED_PAGES, 0), page);
    const cursor = this.repeats ? this.place.cursor : this.grid.cursor;
    this.place.cursor = cursor;
    this.store.set({ ...this.place, pages: pages.slice(dropped), page: page - dropped });
  }

  /** Start again from the top. If the server refuses the search, the old one stays. */
  search(changes) {
    const search = { ...this.place.search, ...changes };
    return this.grid.load(this.fetchPage(search, [])).finally(() => this.draw());
  }

  async fetchPage(search, before) {
    const turn = (this.turns = {});
    await settled();
    const skip = before.flatMap(({ events }) => events);
    const { tiles, upcoming, remaining } = await call("page", {
      search,
      skip,
      count: this.grid.capacity,
    });
    if (turn !== this.turns) return null;
    if (!tiles.length && before.length) {
      this.place.remaining = 0;
      toast("That was the last page. “From the top” brings back any that you skipped.");
      return null;
    }
    const pages = [...before, { events: tiles.map(({ event }) => event), given: {} }];
    this.place = { search, pages: tiles.length ? pages : [], page: before.length, remaining };
    this.repeats = null;
    this.tally(tiles);
    setTimeout(() => upcoming.forEach((frame) => preload(pictureUrl(frame, this.grid.view))), 500);
    return [tiles, 0, "No event is left here. Widen the filters, or audit what was set aside."];
  }

  goTo(page, cursor = 0) {
    const { search, pages } = this.place;
    const again = async () => {
      await settled();
      const tiles = await call("tiles", pages[page].events);
      [this.place.page, this.repeats] = [page, null];
      this.tally(tiles);
      return [tiles, cursor];
    };
    const loading = pages[page] ? again() : this.fetchPage(search, pages);
    return this.grid.load(loading).finally(() => this.draw());
  }

  turn(step) {
    if (this.repeats) return step > 0 && this.goTo(this.place.page, this.place.cursor);
    const page = this.place.page + step;
    return page >= 0 && this.goTo(page, step > 0 ? 0 : Infinity);
  }

  /** Show what an undo changed. This runs within a save, so it must not wait for it. */
  returnTo(events) {
    const among = (name) => events.includes(name);
    const page = this.place.pages.findLastIndex((each) => each.events.some(among));
    if (page >= 0) this.goTo(page, this.place.pages[page].events.findIndex(among));
  }

  tally(tiles) {
    for (const { events, given } of this.place.pages.slice(-12)) {
      for (const { event, labels } of tiles.filter(({ event }) => events.includes(event))) {
        if (labels.length) given[event] = labels.map(({ name }) => name);
        else delete given[event];
      }
    }
    dispatchEvent(new Event("state"));
  }

  /** The targets found on each recent page that has labels, and what counts as one. */
  yields() {
    const { search, pages } = this.place;
    const wanted = search.target ? [search.target] : known.state.find;
    const isTarget = (name) => (wanted.length ? wanted.includes(name) : name !== "empty");
    const found = pages.slice(-12).flatMap(({ events, given }) => {
      const labelled = Object.values(given);
      const targets = labelled.filter((names) => names.some(isTarget)).length;
      return labelled.length ? [{ targets, of: events.length }] : [];
    });
    return { name: wanted.join(", ") || "any animal", found };
  }

  async showRepeats() {
    if (!this.grid.tile) return;
    this.remember();
    await settled();
    const name = this.grid.tile.event;
    const tiles = await call("repeats", { name });
    if (!tiles.length) return toast("No event that awaits review changed only in that place.");
    this.repeats = tiles;
    this.grid.show(tiles);
    // Animals cross the same place, and most have no guess until the model has learnt them.
    this.grid.select(({ event, suggestion, verdict }) =>
      suggestion ? suggestion === "empty" : verdict !== "occupied" || event === name,
    );
    this.draw();
  }

  /** Redraw when the menus' choices have changed, but never under an open menu. */
  stateChanged() {
    const { labels, classes, cameras } = known.state;
    const choices = JSON.stringify([labels.map(([name]) => name).sort(), classes, cameras]);
    if (choices !== this.choices && !this.toolbar.contains(document.activeElement)) {
      this.choices = choices;
      this.draw();
    }
  }

  draw() {
    const { search, pages, page, remaining } = this.place;
    this.footer.hidden = Boolean(this.repeats);
    if (this.repeats) {
      const text =
        `${counted(this.repeats.length, "event")} of ${this.repeats[0].camera} changed only in ` +
        "this place. Those that may hold an animal are not selected; Ctrl+A adds them. " +
        "Look them over, then press E.";
      const back = h("button", { onclick: () => this.turn(1) }, "Back to the queue");
      return fill(this.toolbar, h("p.intro", text), back);
    }
    const { cameras, labels, classes, find } = known.state;
    const pairs = (names) => names.map((name) => [name, name]);
    const filter = (label, field, options, also = () => ({})) =>
      menu(label, options, search[field], (value) =>
        this.search({ [field]: value, ...also(value) }),
      );
    const day = (label, field) => {
      const input = h("input", { type: "date", ariaLabel: label, value: search[field] ?? "" });
      // A year that is being typed passes through 0002, 0020 and 0202.
      input.onchange = () =>
        input.value[0] !== "0" && this.search({ [field]: input.value || null });
      return h("label.field", h("span", label), input);
    };
    const animals = classes.filter((name) => name !== "empty");
    const names = [...new Set([...labels.map(([name]) => name), ...classes])].sort();
    const similar = search.order === "similar" ? [["similar", "Similar to a frame"]] : [];
    const targets = [
      ["", find.join(", ") || "Any animal"],
      ...pairs(animals.filter((a) => a !== find.join())),
    ];
    fill(
      this.toolbar,
      filter("Order", "order", [...ORDERS, ...similar]),
      animals.length > 1 && search.order === "target" && filter("Target", "target", targets),
      filter("Show", "show", SHOWN, (show) => ({
        verdict: show === "unlabelled" ? "kept" : "all",
      })),
      filter("Verdict", "verdict", VERDICTS),
      filter("Label", "label", [["", "Any"], ...pairs(names)], (label) =>
        label ? { show: search.show === "labelled" ? "labelled" : "all", verdict: "all" } : {},
      ),
      filter("Camera", "camera", [["", "All"], ...pairs(cameras)]),
      h("div.days", day("From", "first_day"), day("To", "last_day")),
    );
    const more = remaining ? `${thousands(remaining)} more to come` : "the last";
    const last = page >= pages.length - 1;
    return fill(
      this.footer,
      h("button.quiet", { disabled: !page, onclick: () => this.turn(-1) }, "‹ Previous"),
      h("span.soft", `Page ${page + 1}${last ? `, ${more}` : ` of ${pages.length} seen`}`),
      h("button.quiet", { onclick: () => this.turn(1) }, "Next ›"),
      h("button.quiet", { onclick: () => this.search({}) }, "From the top"),
    );
  }

  commands() {
    const similar = () => {
      const like_frame_id = this.grid.tile?.frame.frame_id;
      return like_frame_id && this.search({ order: "similar", like_frame_id, verdict: "all" });
    };
    const back = { keys: ["Escape"], text: "Back to the queue", run: () => this.turn(1) };
    const place = "actions";
    return this.grid.commands([
      ...(this.repeats ? [back] : []),
      { keys: ["F"], text: "Find similar", place, run: similar },
      { keys: ["D"], text: "Repeats", place, run: () => this.showRepeats() },
      { keys: ["N", "PageDown"], text: "Next page", run: () => this.turn(1) },
      { keys: ["P", "PageUp"], text: "Previous page", run: () => this.turn(-1) },
    ]);
  }
}
