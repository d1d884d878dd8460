// Starts the page: the views and their tabs, the keys, and following the server's state.

import { followAddress, readAddress, writeAddress } from "./address.js";
import { call, forgetSaved, known, recovered, settled } from "./api.js";
import { byId, counted, fill, h, thousands, toast } from "./dom.js";
import { drawJob, isPartial, running } from "./jobs.js";
import { drawButtons, listen, showHelp } from "./keys.js";
import { drawModel } from "./model.js";
import { drawNext } from "./next.js";
import { preview } from "./preview.js";
import { quit } from "./quit.js";
import { SCREENS } from "./screens.js";
import { hasUnsavedStations, UNSAVED_STATIONS } from "./station-draft.js";
import { hideViewer, openViewer } from "./viewer.js";

const POLL_MS = 1500;
const JOB_POLL_MS = 500;
const GAMMAS = [1, 0.6, 0.4];

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message, true));

async function read() {
  const project = await call("project");
  if (project.has_events) known.state = await call("state");
  if (hasQuit) return;
  known.project = project;
  for (const { name, when, make } of SCREENS) if (when(project)) views[name] ??= make();
}

const views = {};
let hasQuit = false;
await read().catch((error) => {
  fill(byId("view"), h("p.screen.farewell", error.message));
  throw error;
});
let view;
let brightness = 0;

/** Lift the shadows without burning out what the flash lit. */
function brighten() {
  brightness = (brightness + 1) % GAMMAS.length;
  for (const curve of byId("brighten").querySelectorAll("[exponent]")) {
    curve.setAttribute("exponent", GAMMAS[brightness]);
  }
  document.body.classList.toggle("bright", brightness > 0);
}

const commands = () => [
  ...(view.commands?.() ?? []),
  ...(view.wide ? [] : [{ keys: ["B"], text: "Brighten", place: "actions", run: brighten }]),
  { keys: ["?"], text: "Show the keys", run: () => showHelp(commands) },
];

const listed = () => SCREENS.filter(({ when }) => when(known.project)).map(({ name }) => name);
const firstScreen = () => ["events", "boxes", ...listed()].find((name) => listed().includes(name));

let routing;

async function route() {
  if (view?.leave && !(await view.leave())) return;
  const { view: wanted, settings } = (routing = readAddress());
  const mine = routing;
  const name = listed().includes(wanted) ? wanted : firstScreen();
  if (name !== wanted) history.replaceState(null, "", `#${name}`);
  followAddress();
  view?.remember?.();
  document.querySelector("#view :focus")?.blur(); // a field in use would keep its old value
  if (view !== views[name]) forgetSaved();
  view = views[name];
  if (!view.element.isConnected) fill(byId("view"), view.element);
  // A tab or link that was reached by keyboard would keep Enter and Space for itself.
  if (document.activeElement.matches("a")) byId("view").focus();
  document.body.classList.toggle("wide", Boolean(view.wide));
  hideViewer();
  preview(null);
  draw();
  await view.open?.(settings);
  if (!settings.event || mine !== routing) return;
  const { grid } = view;
  const at = grid?.tiles.findIndex(({ event }) => event === settings.event) ?? -1;
  if (at < 0) return writeAddress(name, { event: null });
  if (grid.tile.event !== settings.event) grid.moveTo(at);
  openViewer(grid);
}

const tabs = {};

function drawTabs() {
  const shown = listed().map((name) => {
    const tab = (tabs[name] ??= h("a", { href: `#${name}` }));
    const { title } = views[name];
    tab.ariaCurrent = views[name] === view;
    if (tab.textContent !== h("a", title).textContent) fill(tab, title);
    return tab;
  });
  const nav = byId("tabs");
  if (shown.length !== nav.children.length || shown.some((tab) => !tab.isConnected)) {
    fill(nav, shown);
  }
}

function banner(text) {
  if (hasQuit) return;
  const element = byId("banner");
  if (!text && !element.hidden) view.grid?.retryPictures();
  fill(element, text).hidden = !text;
}

function draw() {
  if (hasQuit || !view) return;
  drawButtons(commands);
  drawTabs();
  drawJob();
  drawNext(readAddress().view, view);
  if (known.state) drawTotals();
  view.stateChanged?.();
}

function drawTotals() {
  byId("partial").hidden = !isPartial();
  const { to_review, labelled, set_aside, conflicts } = known.state.totals;
  fill(byId("conflicts"), counted(conflicts, "conflict")).hidden = !conflicts;
  const waiting = isPartial() ? "to sift or review" : "to review";
  const totals = { [waiting]: to_review, labelled, "set aside": set_aside };
  const parts = Object.entries(totals).map(([text, n]) =>
    h("span", h("b", thousands(n)), ` ${text}`),
  );
  fill(byId("totals"), parts);
  drawModel(views.events.yields());
}

let polling, again, lost;

async function poll() {
  again = polling;
  if (polling || hasQuit) return;
  polling = true;
  try {
    await read();
    banner(known.project.drive_problem);
    dispatchEvent(new Event("polled"));
    draw();
    if (lost) recovered();
    lost = false;
  } catch (error) {
    lost = true;
    banner(error.message);
  }
  polling = false;
  if (again) await poll();
}

document.title = `${known.project.name} · wildsift`;
fill(byId("name"), known.project.name).title = known.project.path;
byId("quit").onclick = async () => {
  if (view.leave && !(await view.leave())) return;
  await quit(hasUnsavedStations() ? UNSAVED_STATIONS : null);
};
addEventListener("quit", () => (hasQuit = true));
addEventListener("titles", () => hasQuit || drawTabs());
listen(() => (hasQuit ? [] : commands()));
byId("help-button").onclick = () => showHelp(commands);
addEventListener("hashchange", route);
addEventListener("commands", () => drawButtons(commands));
addEventListener("state", draw);
addEventListener("saved", poll);
addEventListener("poll", poll);
addEventListener("verdicts", () => view.grid?.refresh());
addEventListener("unsaved", poll);
addEventListener("cursor", ({ detail: grid }) => {
  if (grid !== view.grid) return;
  preview(grid);
  view.remember?.();
});
addEventListener("pagehide", () => view.remember?.());
addEventListener("beforeunload", (event) => view.wouldLoseEdits && event.preventDefault());
// Another tab may have labelled what this one shows.
addEventListener("focus", () =>
  settled()
    .then(() => hasQuit || view.grid?.refresh())
    .catch(poll),
);
(async function follow() {
  for (;;) {
    const quick = running() && view?.wide;
    await new Promise((resolve) => setTimeout(resolve, quick ? JOB_POLL_MS : POLL_MS));
    if (!document.hidden) await poll();
  }
})();
await route();
banner(known.project.drive_problem);
