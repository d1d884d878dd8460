// The commands that label events, shared by the grids and the event view.

import { call, known } from "./api.js";
import { ask, toast } from "./dom.js";
import { Species } from "./species.js";

let species;

function currentSpecies() {
  const { find, labels } = known.state;
  species ??= new Species("species");
  species.update([...find, ...labels.map(([name]) => name)]);
  return species;
}

const animals = (labels) => labels.filter(({ name }) => name !== "empty");

/**
 * `apply(change, advance)` labels whatever is chosen. `change` takes its labels and its tile, and
 * gives the new labels, or null to leave it alone. Without `guesses` there is nothing to accept.
 */
export function labellingCommands(apply, guesses) {
  const name = (name, adding) => {
    if (adding) return apply((labels) => [...animals(labels), { name }], false);
    return apply((labels) => [labels.find((each) => each.name === name) ?? { name }], true);
  };
  const accept = (labels, { suggestion }) => {
    if (labels.length) return labels;
    if (!suggestion) toast("The model has no confident guess here; choose a label.");
    return suggestion && [{ name: suggestion }];
  };
  const other = async (event) => {
    const typed = await ask("Species", currentSpecies().all);
    if (typed) name(typed, event.shiftKey);
  };
  const count = async () => {
    const typed = await ask("How many animals?", [], "numeric");
    if (!typed) return;
    if (!/^[1-9]\d*$/.test(typed)) return toast("Give a whole number from 1 up.");
    apply((labels, tile) => {
      const named = animals(accept(labels, tile) ?? []);
      if (named.length) return named.with(-1, { ...named.at(-1), count: Number(typed) });
      toast("Give it a species first.");
      return null;
    }, false);
  };
  const place = "species";
  const accepting = () => apply(accept, true);
  return [
    ...(guesses ? [{ keys: ["Enter", "A"], text: "Accept guess", place, run: accepting }] : []),
    { keys: ["E", "0"], text: "Empty", place, run: () => name("empty") },
    ...currentSpecies().commands(name),
    { keys: ["S"], text: "Other species…", place, run: other },
    { keys: ["Shift+1", "Shift+S"], text: "Add a second species", run: other },
    { keys: ["C"], text: "Count…", place: "actions", run: count },
    { keys: ["Backspace"], text: "Clear label", place: "actions", run: () => apply(() => []) },
  ];
}

/** Take back this tab's last change, and say what it was. Call it inside `save`. */
export async function undo() {
  const undone = await call("undo", {});
  const left = undone?.files_left ? " What another tab has changed since was left alone." : "";
  toast(undone ? `Undid ${undone.summary}.${left}` : "Nothing to undo.");
  return undone;
}
