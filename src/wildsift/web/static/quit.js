// Ending wildsift from the page, since a shortcut gives it no terminal.

import { call, settled } from "./api.js";
import { dialog } from "./dialogs.js";
import { fill, h } from "./dom.js";

function say(title, text) {
  fill(document.body, h("main.screen.farewell", h("h2", title), h("p.lead", text)));
}

/** `unsaved` is a sentence on any work that is not in the project yet. */
export async function quit(unsaved = null) {
  await settled();
  const [job] = await call("/api/app/jobs");
  const stopping = job && `“${job}” is under way. Quitting stops it; what it has saved is kept.`;
  const warnings = [unsaved, stopping].filter(Boolean).map((text) => h("p", text));
  if (warnings.length && !(await dialog(warnings, () => true, "Quit"))) return;
  dispatchEvent(new Event("quit"));
  say("Quitting…", "The project's tables are being brought up to date.");
  await call("/api/app/quit", {}).then(
    () => say("wildsift has quit", `${unsaved ?? "Your work is saved."} You can close this tab.`),
    (error) => say("wildsift has quit", error.message),
  );
}
