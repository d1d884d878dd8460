// The first screen: a new project, or one of the recent ones.

import { call } from "./api.js";
import { chooseFolder } from "./chooser.js";
import { byId, counted, fill, h } from "./dom.js";
import { quit } from "./quit.js";

const KINDS = { traps: ["Camera traps", "file"], aerial: ["Aerial survey", "frame"] };
const ADDING = {
  traps: ["New cards", "run", "run"],
  aerial: ["New flights", "survey/carry-on", "frames"],
};

function tell(text) {
  fill(byId("banner"), text).hidden = !text;
}

addEventListener("unhandledrejection", ({ reason }) => {
  document.body.classList.remove("waiting");
  tell(reason.message);
});

/** Go to the project whose address the server is asked for. */
async function go(path, body) {
  document.body.classList.add("waiting");
  location.assign((await call(`app/projects/${path}`, body)).address);
}

async function begin(kind, title) {
  tell("");
  const folder = await chooseFolder({ title });
  if (folder) await go("new", { folder, kind });
}

/** `lostKey` is that of the entry which the chosen project replaces. */
async function find(lostKey) {
  tell("");
  const path = await chooseFolder({ title: "Which project?", okText: "Open this project" });
  if (path) await go("open", { path, replaces: lostKey });
}

/** Its `screen` says what stands in the way, if anything does. */
async function takeIn(key, route, screen) {
  document.body.classList.add("waiting");
  await call(`/p/${key}/api/${route}`, {}).catch(() => {});
  location.assign(`/p/${key}/#${screen}`);
}

function entry({ key, name, path, job }) {
  const [where, facts] = [h("span.where", path), h("span.facts")];
  const onclick = () => fill(facts, "Opening…");
  const link = h("a", { href: `/p/${key}/`, title: path, onclick }, h("b", name), where, facts);
  const forget = async () => {
    await call("app/projects/forget", { key });
    await list();
    byId("open").focus();
  };
  const about = { title: "Take it off this list. Nothing is deleted.", onclick: forget };
  const remove = h("button.quiet", { ...about, ariaLabel: `Take ${name} off the list` }, "✕");
  const element = h("div.project", link, remove);
  call(`app/projects/${key}`).then(({ is_there, kind, source, file_count }) => {
    if (job) fill(facts, h("span.fine", `${job}…`));
    else if (!is_there) {
      link.removeAttribute("href");
      link.onclick = null;
      fill(facts, h("span.near", "Moved, deleted or unplugged"));
      link.after(h("button", { onclick: () => find(key) }, "Find it…"));
    } else if (kind) {
      const [text, noun] = KINDS[kind];
      fill(facts, `${text} · ${counted(file_count, noun)}`);
      if (source) fill(where, source);
      const [what, route, screen] = ADDING[kind];
      const title = "Take in what has been added to its folder";
      link.after(h("button", { onclick: () => takeIn(key, route, screen), title }, what));
    }
  });
  return element;
}

async function list() {
  document.body.classList.remove("waiting");
  const projects = await call("app/projects");
  const none = h("p.soft", "None yet. Start one above, and it will be listed here.");
  fill(byId("recent"), projects.length ? projects.map(entry) : none);
}

byId("new-traps").onclick = () => begin("traps", "Which folder holds the cameras' photos?");
byId("new-aerial").onclick = () => begin("aerial", "Which folder holds the survey's frames?");
byId("open").onclick = () => find(null);
byId("quit").onclick = () => quit();
byId("new-traps").focus();
addEventListener("pageshow", list); // also on coming Back
