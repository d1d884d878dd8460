// The review queue, a page at a time. A page never changes; retraining shows in the next one.

import { writeAddress } from "./address.js";
import { call, known, pictureUrl, preload, remembered, settled } from "./api.js";
import { counted, fill, h, thousands, toast } from "./dom.js";
import { Filters, FRESH } from "./filters.js";
import { Grid } from "./grid.js";
import { isPartial } from "./jobs.js";
import { dueStep } from "./next.js";

const ASK_AGAIN_MS = 1000;
const REMEMBERED_PAGES = 400; // what a browser's session storage is sure to hold
const CATCHING_UP = "The events are being brought up to date.";

function eventCount() {
  const { to_review, labelled, set_aside } = known.state.totals;
  return to_review + labelled + set_aside;
}

function whyNone(search) {
  if (search.show === "conflicts") return "No observers disagree about any event here.";
  if (isPartial()) return "No event is here yet. More come as the run goes on.";
  return "No event is left here. Widen the filters, or audit what was set aside.";
}

/** While a run goes on, the ranked events end with those that it has yet to judge. They can wait. */
export async function pageOf(search, skip, count) {
  const page = await call("page", { search, skip, count });
  if (!isPartial() || search.order !== FRESH.order || search.show !== FRESH.show) return page;
  const tiles = page.tiles.filter(({ frame }) => frame.frame_id);
  return { ...page, tiles, remaining: page.remaining + page.tiles.length - tiles.length };
}

export class Queue {
  title = "Events";
  filters = new Filters((changes) => this.search(changes));
  notice = h("div.toolbar", { hidden: true });
  footer = h("div.pager");
  grid = new Grid({
    past: (step) => this.turn(step),
    changed: (tiles) => this.tally(tiles),
    reveal: (events) => this.returnTo(events),
  });
  element = h("div.column", this.filters.element, this.notice, this.grid.element, this.footer);
  store = remembered("queue");
  /** Each page has its `events`, and the names `given` to those that are labelled. */
  place = this.store.get() ?? { search: FRESH, pages: [], page: 0, cursor: 0, remaining: 0 };
  /** While the repeats of a false trigger are shown, they take the page's place. */
  repeats = null;

  /** `settings` come from the address. Without a search in them, the last one goes on. */
  async open(settings) {
    const names = Object.keys(FRESH);
    const search = Object.fromEntries(names.map((name) => [name, settings[name] ?? FRESH[name]]));
    const differs = (name) => String(search[name] ?? "") !== String(this.place.search[name] ?? "");
    const isNew = names.some((name) => name in settings) && names.some(differs);
    [this.wanted, this.opening] = [this.place.search, settings];
    this.draw();
    if (isNew) await this.search(search, false).catch((error) => toast(error.message, true));
    // The page that she left before new cards came would pass for the last.
    else if (eventCount() > this.place.eventCount) await this.search({}, false);
    if (this.opening !== settings) return; // Back was pressed again meanwhile
    if (!isNew || !this.grid.cells.length) await this.goTo(this.place.page, this.place.cursor);
    writeAddress("events", { ...FRESH, ...this.place.search });
    if (settings.event) await this.showEvent(settings.event);
  }

  /** An event that is on none of the pages, as one may be since it was labelled, joins this one. */
  async showEvent(name) {
    if (this.grid.tile?.event === name) return;
    const { pages, page } = this.place;
    if (!pages.some(({ events }) => events.includes(name))) {
      (pages[page] ??= { events: [], given: {} }).events.unshift(name);
    }
    const at = pages.findLastIndex(({ events }) => events.includes(name));
    await this.goTo(at, pages[at].events.indexOf(name));
  }

  remember() {
    const { pages, page } = this.place;
    const dropped = Math.min(Math.max(pages.length - REMEMBERED_PAGES, 0), page);
    const cursor = this.repeats || !this.grid.tile ? this.place.cursor : this.grid.cursor;
    this.place.cursor = cursor;
    this.store.set({ ...this.place, pages: pages.slice(dropped), page: page - dropped });
  }

  /** Start again from the top. If the server refuses the search, the old one stays. */
  async search(changes, step = true) {
    // A filter may be changed before the answer to the last change has come.
    const search = (this.wanted = { ...this.wanted, ...changes });
    this.filters.set(search); // their height decides how many tiles fit
    try {
      await this.grid.load(this.fetchPage(search, []));
      if (search === this.wanted) writeAddress("events", { ...FRESH, ...search }, step);
    } finally {
      if (search === this.wanted) this.wanted = this.place.search;
      this.draw();
    }
  }

  async fetchPage(search, before) {
    const turn = (this.turns = {});
    await settled();
    const skip = before.flatMap(({ events }) => events);
    const { tiles, upcoming, remaining } = await pageOf(search, skip, this.grid.capacity);
    if (turn !== this.turns) return null;
    const isCatchingUp = !tiles.length && remaining > 0 && !isPartial();
    if (isCatchingUp && before.length) {
      toast(`${CATCHING_UP} Turn the page again in a moment.`);
      return null;
    }
    if (!tiles.length && before.length) {
      this.place.remaining = 0;
      const last = isPartial() ? "the last page so far; the run has more to come" : "the last page";
      toast(`That was ${last}. “From the top” brings back any that you skipped.`);
      return null;
    }
    const pages = [...before, { events: tiles.map(({ event }) => event), given: {} }];
    this.place = { search, pages: tiles.length ? pages : [], page: before.length, remaining };
    this.place.eventCount = eventCount();
    this.repeats = null;
    this.tally(tiles);
    setTimeout(() => upcoming.forEach((frame) => preload(pictureUrl(frame, this.grid.view))), 500);
    return [tiles, 0, isCatchingUp ? CATCHING_UP : whyNone(search)];
  }

  goTo(page, cursor = 0) {
    const { search, pages } = this.place;
    const again = async () => {
      this.turns = {};
      await settled();
      const tiles = await call("tiles", pages[page].events);
      // Events are named by camera and time, so a renamed folder or a corrected clock renames them.
      if (!tiles.length) return this.fetchPage(search, []);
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

  /** Show what an undo changed, or a save did not. This runs within a save, so it must not wait for it. */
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
    const wanted = search.target ? [search.target] : known.state.targets;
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

  stateChanged() {
    this.filters.set(this.wanted ?? this.place.search);
    // Only an empty grid is filled unasked: no tile ever moves under her hand.
    const hasMore = isPartial() || this.wasPartial || this.place.remaining > 0;
    const isAwaited = hasMore && !this.grid.cells.length;
    if (isAwaited && !this.grid.loading && Date.now() > (this.askedAt ?? 0) + ASK_AGAIN_MS) {
      [this.askedAt, this.wasPartial] = [Date.now(), isPartial()];
      this.goTo(0);
    }
  }

  draw() {
    const { search, pages, page, remaining } = this.place;
    this.footer.hidden = this.filters.element.hidden = Boolean(this.repeats);
    this.notice.hidden = !this.repeats;
    if (this.repeats) {
      const text =
        `${counted(this.repeats.length, "event")} of ${this.repeats[0].camera} changed only in ` +
        "this place. Those that may hold an animal are not selected; Ctrl+A adds them. " +
        "Look them over, then press E.";
      const back = h("button", { onclick: () => this.turn(1) }, "Back to the queue");
      return fill(this.notice, h("p.intro", text), back);
    }
    this.stateChanged();
    const key = [h("span.label", search.label), " a person's label · "];
    const legend = h("span.soft", key, h("span.guess", `${search.label}?`), " the model's guess");
    const soFar = isPartial() ? " so far" : "";
    const more = remaining ? `${thousands(remaining)} more to come` : `the last${soFar}`;
    const last = page >= pages.length - 1;
    return fill(
      this.footer,
      h("button.quiet", { disabled: !page, onclick: () => this.turn(-1) }, "‹ Previous"),
      h("span.soft", `Page ${page + 1}${last ? `, ${more}` : ` of ${pages.length} seen`}`),
      h("button.quiet", { onclick: () => this.turn(1) }, "Next ›"),
      h("button.quiet", { onclick: () => this.search({}) }, "From the top"),
      h("button.quiet", { onclick: () => this.search(FRESH) }, "Reset filters"),
      search.label && legend,
    );
  }

  /** Labelling has no end that must be reached, so the step after it is offered meanwhile. */
  next() {
    const step = dueStep();
    const isHeldUp = isPartial() || known.project.drive_problem;
    if (isHeldUp || !known.state.totals.to_review || step?.to === "events") return step;
    return step && { ...step, text: `Label as many as you like. Then: ${step.text}` };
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
