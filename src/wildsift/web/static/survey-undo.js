// Taking a `Survey`'s steps back, and taking them again.

import { call, Refusal, save } from "./api.js";
import { sayUndone } from "./changes.js";
import { toast } from "./dom.js";

/** Bring the place of a step onto the screen. */
async function visit(survey, { kind, selection, place, box }) {
  if (selection !== survey.selection) await survey.list(selection);
  if (kind !== "mark") return survey.goTo(place);
  await survey.loadFrameOf(place);
  return survey.whole.centreOn(box.xyxy_px);
}

export function undo(survey) {
  return survey.inTurn(async () => {
    const step = survey.steps.past.at(-1);
    if (!step) return toast("Nothing to undo.");
    if (step.kind === "edit") survey.steps.back();
    else if (!(await save(() => takeBack(survey, step)))) return null;
    return visit(survey, step);
  });
}

async function takeBack(survey, { change }) {
  const forget = () => {
    survey.steps.back();
    survey.steps.dropDraft();
  };
  const undone = await call("undo", { change }).catch((error) => {
    if (error instanceof Refusal) forget(); // or it would stand before the older ones for ever
    throw error;
  });
  if (!undone.files_left) {
    survey.steps.back();
    return sayUndone(undone);
  }
  forget();
  return toast("That was not undone, because its frame has been changed elsewhere since.");
}

export function redo(survey) {
  return survey.inTurn(async () => {
    const step = survey.steps.future.at(-1);
    if (!step) return toast("Nothing to redo.");
    if (step.kind === "edit") survey.steps.forward();
    await visit(survey, step);
    if (step.kind === "mark")
      await survey.saveMark(step, (change) => survey.steps.forward({ change }));
    if (step.kind !== "save") return null;
    survey.editor.show({ ...survey.editor.chip, stamp: step.stamp }, step.boxes);
    return survey.accept((again) => survey.steps.forward(again));
  });
}
