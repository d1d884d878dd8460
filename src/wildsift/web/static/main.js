// Starts the page: the views and their tabs, the keys, and following the server's state.

import { call, known, settled } from "./api.js";
import { Audit } from "./audit.js";
import { Background } from "./background.js";
import { byId, fill, h, thousands, toast } from "./dom.js";
import { drawButtons, listen, showHelp } from "./keys.js";
import { drawModel } from "./model.js";
import { preview } from "./preview.js";
import { Queue } from "./queue.js";
import { Survey } from "./survey.js";
import { closeViewer } from "./viewer.js";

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

async function route() {
  if (view?.leave && !(await view.leave())) return;
  view = views[location.hash.slice(1)] ?? Object.values(views)[0];
  const tab = ([name, each]) =>
    h("a", { href: `#${name}`, ariaCurrent: each === view }, each.title);
  fill(byId("tabs"), Object.entries(views).map(tab));
  fill(byId("view"), view.element);
  closeViewer();
  preview(null);
  draw();
  await view.open();
}

function banner(text) {
  const element = byId("banner");
  if (!text && !element.hidden) view.grid?.retryPictures();
  fill(element, text).hidden = !text;
}

function draw() {
  drawButtons(commands);
  if (!known.state) return;
  const { to_review, labelled, set_aside } = known.state.totals;
  const totals = { "to review": to_review, labelled, "set aside": set_aside };
  const parts = Object.entries(totals).map(([text, n]) =>
    h("span", h("b", thousands(n)), ` ${text}`),
  );
  fill(byId("totals"), parts);
  drawModel(views.events.yields());
  view.stateChanged?.();
}

let polling, again;

async function poll() {
  again = polling;
  if (polling) return;
  polling = true;
  try {
    await read();
    banner(known.project.drive_problem);
    draw();
  } catch (error) {
    banner(error.message);
  }
  polling = false;
  if (again) await poll();
}

document.title = `${known.project.path.split(/[\\/]/).at(-1)} · wildsift review`;
listen(commands);
byId("help-button").onclick = () => showHelp(commands);
addEventListener("hashchange", route);
addEventListener("commands", () => drawButtons(commands));
addEventListener("state", draw);
addEventListener("saved", poll);
addEventListener("cursor", ({ detail: grid }) => {
  if (grid !== view.grid) return;
  preview(grid);
  view.remember?.();
});
addEventListener("pagehide", () => view.remember?.());
addEventListener("beforeunload", (event) => view.editor?.earlier.length && event.preventDefault());
// Another tab may have labelled what this one shows.
addEventListener("focus", () =>
  settled()
    .then(() => view.grid?.refresh())
    .catch(poll),
);
setInterval(() => document.hidden || poll(), POLL_MS);
await route();
banner(known.project.drive_problem);
