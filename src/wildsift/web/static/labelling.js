// The commands that label events, shared by the grids and the event view.
// They say what the person did; the server works out which labels result.

import { known } from "./api.js";
import { settle, SETTLE_FIRST, SIDE_KEYS, sideText } from "./conflicts.js";
import { editDetails } from "./details.js";
import { askName } from "./dialogs.js";
import { toast } from "./dom.js";
import { allSpecies, animals, listedName } from "./names.js";
import { Species } from "./species.js";

let species;

function keyedSpecies() {
  const { targets, labels, expected } = known.state;
  species ??= new Species("species");
  species.update([...targets.map(listedName), ...labels.map(([name]) => name)], expected);
  return species;
}

function give(target, action, name) {
  for (const cell of target.cells) cell.named = name === "empty" ? null : name;
  target.send((_, { conflict }) =>
    action === "add" && conflict.length ? toast(SETTLE_FIRST) : { action, labels: [{ name }] },
  );
}

const isOpen = (labels, { conflict }) => !labels.length && !conflict.length;

/** `chosen()` gives the `Target` on show, and `advance(target)` moves on from it. */
export function labellingCommands(grid, chosen, advance) {
  // A species moves the cursor on, but a count or second species after it belongs with it.
  const current = () => (grid.recent?.takesMore ? grid.recent : chosen());
  const moveOn = (target, takesMore) =>
    target.cells.length && advance(Object.assign(target, { takesMore }));
  const rename = (name, target = chosen()) => {
    give(target, "rename", name);
    moveOn(target, name !== "empty");
  };
  const accept = () => {
    const target = chosen();
    const due = target.cells.filter(
      (cell) => cell.saving || isOpen(target.labels(cell), cell.tile),
    );
    const guessed = due.filter((cell) => cell.saving || cell.tile.suggestion);
    if (guessed.length < due.length) {
      toast("The model has no confident guess here; choose a label.");
      if (!guessed.length) return;
    }
    for (const cell of guessed) if (!cell.saving) cell.named = cell.tile.suggestion;
    const wanted = (labels, tile) =>
      tile.suggestion &&
      isOpen(labels, tile) && { action: "rename", labels: [{ name: tile.suggestion }] };
    if (guessed.length) target.send(wanted);
    const isAnimal = (cell) =>
      guessed.includes(cell)
        ? cell.named && cell.named !== "empty"
        : animals(target.labels(cell)).length;
    moveOn(target, target.cells.some(isAnimal));
  };
  const other = async () => {
    const target = chosen();
    const name = await askName("Species", allSpecies(), target.about());
    if (name) rename(name, target);
  };
  const second = async () => {
    const target = current();
    const name = await askName("Second species", allSpecies(), target.about());
    if (name) give(target, "add", name);
  };
  const digit = (name, adding) => (adding ? give(current(), "add", name) : rename(name));
  const clear = () => {
    const target = chosen();
    for (const cell of target.cells) cell.named = null;
    target.send(() => ({ action: "set", labels: [] }));
    grid.moveTo(grid.cursor);
  };
  const keep = (side, at) => {
    const run = () => {
      const target = chosen();
      if (target.cells.length !== 1 || target.cells[0].tile !== grid.tile) {
        return toast("Settle one event at a time.");
      }
      target.onlyFile = false;
      target.cells[0].named = animals(side.labels)[0]?.name;
      settle(target, side);
      return moveOn(target, animals(side.labels).length > 0);
    };
    return { keys: [SIDE_KEYS[at]], text: `Keep ${sideText(side)}`, run };
  };
  const place = "species";
  return [
    ...(grid.guesses ? [{ keys: ["Enter", "A"], text: "Accept guess", place, run: accept }] : []),
    { keys: ["E", "0"], text: "Empty", place, run: () => rename("empty") },
    ...keyedSpecies().commands(digit),
    { keys: ["S"], text: "Other species…", place, run: other },
    { keys: ["Shift+S"], text: "2nd species…", place, run: second },
    { keys: ["C"], text: "Count, sex…", place, run: () => editDetails(current()) },
    { keys: ["Backspace"], text: "Clear label", place: "actions", run: clear },
    ...(grid.tile?.conflict ?? []).slice(0, SIDE_KEYS.length).map(keep),
  ];
}
