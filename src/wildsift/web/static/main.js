// Starts the page: the views and their tabs, the keys, and following the server's state.

import { readAddress, writeAddress } from "./address.js";
import { call, known, recovered, settled } from "./api.js";
import { Audit } from "./audit.js";
import { Background } from "./background.js";
import { byId, counted, fill, h, thousands, toast } from "./dom.js";
import { Individuals } from "./individuals.js";
import { drawButtons, listen, showHelp } from "./keys.js";
import { drawModel } from "./model.js";
import { preview } from "./preview.js";
import { Queue } from "./queue.js";
import { SpeciesList } from "./species-list.js";
import { Survey } from "./survey.js";
import { hideViewer, openViewer } from "./viewer.js";

const POLL_MS = 1500;
const GAMMAS = [1, 0.6, 0.4];

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message, true));

async function read() {
  known.project = await call("project");
  if (known.project.has_events) known.state = await call("state");
}

await read();
const views = {
  ...(known.project.has_events && {
    events: new Queue(),
    backgrounds: new Background(),
    audit: new Audit(),
    species: new SpeciesList(),
    individuals: new Individuals(),
  }),
  ...(known.project.is_survey && { boxes: new Survey() }),
};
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
  ...view.commands(),
  { keys: ["B"], text: "Brighten", place: "actions", run: brighten },
  { keys: ["?"], text: "Show the keys", run: () => showHelp(commands) },
];

let routing;

async function route() {
  if (view?.leave && !(await view.leave())) return;
  const { view: wanted, settings } = (routing = readAddress());
  const mine = routing;
  const name = Object.hasOwn(views, wanted) ? wanted : Object.keys(views)[0];
  if (name !== wanted) history.replaceState(null, "", `#${name}`);
  view?.remember?.();
  document.querySelector("#view :focus")?.blur(); // a field in use would keep its old value
  view = views[name];
  if (!view.element.isConnected) fill(byId("view"), view.element);
  hideViewer();
  preview(null);
  draw();
  await view.open(settings);
  if (!settings.event || mine !== routing) return;
  const { grid } = view;
  const at = grid?.tiles.findIndex(({ event }) => event === settings.event) ?? -1;
  if (at < 0) return writeAddress(name, { event: null });
  if (grid.tile.event !== settings.event) grid.moveTo(at);
  openViewer(grid);
}

const tabs = Object.entries(views).map(([name, each]) => [h("a", { href: `#${name}` }), each]);

function banner(text) {
  const element = byId("banner");
  if (!text && !element.hidden) view.grid?.retryPictures();
  fill(element, text).hidden = !text;
}

function draw() {
  drawButtons(commands);
  for (const [tab, each] of tabs) {
    tab.ariaCurrent = each === view;
    if (tab.textContent !== h("a", each.title).textContent) fill(tab, each.title);
  }
  if (!known.state) return;
  const { to_review, labelled, set_aside, conflicts } = known.state.totals;
  fill(byId("conflicts"), counted(conflicts, "conflict")).hidden = !conflicts;
  const totals = { "to review": to_review, labelled, "set aside": set_aside };
  const parts = Object.entries(totals).map(([text, n]) =>
    h("span", h("b", thousands(n)), ` ${text}`),
  );
  fill(byId("totals"), parts);
  drawModel(views.events.yields());
  view.stateChanged?.();
}

let polling, again, lost;

async function poll() {
  again = polling;
  if (polling) return;
  polling = true;
  try {
    await read();
    banner(known.project.drive_problem);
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

document.title = `${known.project.path.split(/[\\/]/).at(-1)} · wildsift review`;
fill(
  byId("tabs"),
  tabs.map(([tab]) => tab),
);
listen(commands);
byId("help-button").onclick = () => showHelp(commands);
addEventListener("hashchange", route);
addEventListener("commands", () => drawButtons(commands));
addEventListener("state", draw);
addEventListener("saved", poll);
addEventListener("verdicts", () => view.grid?.refresh());
addEventListener("unsaved", poll);
addEventListener("cursor", ({ detail: grid }) => {
  if (grid !== view.grid) return;
  preview(grid);
  view.remember?.();
});
addEventListener("pagehide", () => view.remember?.());
addEventListener("beforeunload", (event) => view.draft && event.preventDefault());
// Another tab may have labelled what this one shows.
addEventListener("focus", () =>
  settled()
    .then(() => view.grid?.refresh())
    .catch(poll),
);
setInterval(() => document.hidden || poll(), POLL_MS);
await route();
banner(known.project.drive_problem);
