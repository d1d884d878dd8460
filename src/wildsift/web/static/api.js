// Talking to the server. Changes go one at a time, in order, and count as saved once answered.

import { byId, releaseFault, toast } from "./dom.js";
import { inAppWords } from "./words.js";

sessionStorage.tab ??= crypto.randomUUID();

/** The server understood the request, and would refuse it again. */
export class Refusal extends Error {}

/** The JSON at `url`. Throws the server's own sentence. */
export async function answered(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("wildsift is not running. Start it again, and carry on here.");
  });
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({}));
  const mayPass = response.status === 401 || response.status >= 500;
  if (error) throw new (mayPass ? Error : Refusal)(inAppWords(error));
  throw new Error(
    `wildsift could not do that (${response.status}); try again, or report this fault.`,
  );
}

/** GET, or POST if there is a `body`. A `path` is of this page's API, unless it starts with "/". */
export function call(path, body) {
  const headers = { "content-type": "application/json", "x-tab": sessionStorage.tab };
  const options = body === undefined ? {} : { method: "POST", headers, body: JSON.stringify(body) };
  return answered(path.startsWith("/") ? path : `api/${path}`, options);
}

const NOT_YET = "Edited, not saved yet";

let last = Promise.resolve();
let waiting = 0;

function show(text, className) {
  Object.assign(byId("saved"), { textContent: text, className });
}

/** Run `change` after those before it. Gives whether it succeeded. */
export function save(change) {
  waiting += 1;
  show("Saving…", "soft");
  last = last.then(async () => {
    try {
      await change();
      if (byId("saved").className !== "fault" && waiting === 1) {
        show("Saved", "fine");
        releaseFault();
      }
      dispatchEvent(new Event("saved"));
      return true;
    } catch (error) {
      show("Not saved", "fault");
      toast(`Not saved: ${error.message}`, true);
      dispatchEvent(new Event("unsaved"));
      return false;
    } finally {
      waiting -= 1;
    }
  });
  return last;
}

/** Say whether the page holds edits that it has yet to save. A failure stays on show. */
export function holding(edits) {
  const { className, textContent } = byId("saved");
  if (edits && className !== "fault") show(NOT_YET, "soft");
  else if (!edits && textContent === NOT_YET) show("", "");
}

/** On another screen, "Saved" would seem to be said of that one's edits. */
export function forgetSaved() {
  if (byId("saved").className === "fine") show("", "");
}

/** The server answers again after it did not. */
export function recovered() {
  const failed = byId("saved").className === "fault";
  if (failed) show("", "");
  toast(`wildsift is running again.${failed ? " Label again what is marked “not saved”." : ""}`);
}

export const settled = () => last;

addEventListener("beforeunload", (event) => waiting && event.preventDefault());

/** What the server last said of the project; "state" is announced when it is read again. */
export const known = { project: null, state: null };

/** A value that outlives a reload of this tab, or with `localStorage` the browser too. */
export function remembered(name, storage = sessionStorage) {
  const key = `${name} ${known.project.path}`;
  return {
    key,
    get: () => JSON.parse(storage.getItem(key)),
    set: (value) => storage.setItem(key, JSON.stringify(value)),
  };
}

export function pictureUrl(frame, view) {
  const region = view === "crop" ? frame.subject_xyxy?.map((v) => v.toFixed(3)) : "";
  return `pictures/${frame.file_id}/${frame.number}/${view}?${frame.content_hash}${region}`;
}

export function preload(url) {
  Object.assign(new Image(), { fetchPriority: "low", src: url });
}

/** Why a picture did not load, in the server's words. */
export async function pictureProblem(url) {
  const answer = await fetch(url)
    .then((response) => response.json())
    .catch(() => ({}));
  return answer.error ?? "The picture cannot be shown now.";
}
