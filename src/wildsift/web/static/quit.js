// Ending wildsift from the page, since a shortcut gives it no terminal.

import { call, settled } from "./api.js";
import { dialog } from "./dialogs.js";
import { fill, h } from "./dom.js";

export async function quit() {
  await settled();
  const [job] = await call("/api/app/jobs");
  const warning = `“${job}” is under way. Quitting stops it; what it has saved is kept.`;
  if (job && !(await dialog(h("p", warning), () => true, "Quit"))) return;
  dispatchEvent(new Event("quit"));
  const say = (title, text) =>
    fill(document.body, h("main.screen.farewell", h("h2", title), h("p.lead", text)));
  say("Quitting…", "The project's tables are being brought up to date.");
  await call("/api/app/quit", {}).then(
    () => say("wildsift has quit", "Your work is saved. You can close this tab."),
    (error) => say("wildsift has quit", error.message),
  );
}
