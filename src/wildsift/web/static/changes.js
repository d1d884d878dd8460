// This tab's changes, newest last, so that Z takes back the last thing done here and nothing else.

import { call, Refusal, remembered } from "./api.js";
import { toast } from "./dom.js";

const MOST_CHANGES = 5000;

const kept = () => remembered("changes");
const listed = () => kept().get() ?? [];

/** Note an attempt by its change's number, or by null if it stored nothing. */
export const record = (change) => kept().set([...listed(), change].slice(-MOST_CHANGES));

/** Ask for a change, and record it whether it succeeds or not. Call it inside `save`. */
export async function change(path, body) {
  let answer;
  try {
    return (answer = await call(path, body));
  } finally {
    record(answer?.change ?? null);
  }
}

export function sayUndone(undone) {
  if (!undone) return toast("Nothing to undo.");
  const left = undone.files_left ? " What has been changed elsewhere since was left alone." : "";
  const { summary, notes } = undone;
  return toast([`Undid ${summary}.${left}`, ...notes].join(" "), notes.length > 0);
}

/** Take back a change by its number, and say what it was. Call it inside `save`. */
export async function undoChange(number) {
  const forget = () => kept().set(listed().filter((each) => each !== number));
  try {
    const undone = await call("undo", { change: number });
    forget();
    sayUndone(undone);
    return undone;
  } catch (error) {
    if (error instanceof Refusal) forget(); // or it would stand before the older ones for ever
    throw error;
  }
}

/** Take back this tab's last change. Call it inside `save`. */
export async function undo() {
  const last = listed().at(-1);
  if (last) return undoChange(last);
  kept().set(listed().slice(0, -1));
  toast(last === null ? "Nothing was undone: that had saved nothing." : "Nothing to undo.");
  return null;
}
