// The survey view's toolbar, caption and keys. They show a `Survey`, and call its methods.

import { counted, fill, h, thousands, toast } from "./dom.js";
import { running } from "./jobs.js";
import { figure } from "./parts.js";
import { ARROWS } from "./survey-aim.js";
import { redo, undo } from "./survey-undo.js";

const HOW_FRAME = {
  points:
    "Drag and scroll to look around, and click each animal that you see. Show their size once, with a box around one.",
  boxes: "Drag and scroll to look around. Click to open the chip there.",
};
const HOW_CHIP = {
  points: "Click an animal to add it",
  boxes: "Drag on the ground to add a box",
};
const ACCEPTING =
  "and click a dashed one to take it. Accepting says that the bright square holds no other animal.";
const SAMPLING =
  "These chips were drawn at random, to correct the estimate. Check each in turn, and skip none.";
const MEASURING = "Drag a box around one animal. Its size tells wildsift how large they all are.";

/** A sample that is drawn while frames are being searched would be void when they have been. */
export function selections({ has_detections, has_findings, is_searched }) {
  return [
    has_detections && ["detections", "With detections"],
    has_detections && ["weak", "With only weak detections"],
    is_searched && ["sample", "Random sample"],
    has_findings && ["findings", "Label audit findings"],
    ["proposals", "Proposed from your animals"],
    ["checked", "Checked"],
    ["all", "All"],
  ].filter(Boolean);
}

/** What the proposals rest on, or why there are none. */
export function proposing({ problem, animals, animal_px, described, damaged, frames, chips }) {
  if (problem) return problem;
  const unreadable = damaged ? `, ${thousands(damaged)} damaged` : "";
  const read = `${thousands(described - damaged)} of ${counted(frames, "frame")} read${unreadable}`;
  if (!animals) return `Mark a few animals in the whole frame, and others are proposed. ${read}.`;
  const learnt = `${counted(animals, "animal")} of about ${animal_px} px`;
  if (chips.length) return `Learnt from ${learnt}; ${read}.`;
  return described < frames ? `Learning from ${learnt}; ${read}…` : "There is no chip to propose.";
}

export function atTheEnd(isProposed) {
  if (isProposed) return "There is no other proposal yet.";
  return running() ? "That was the last chip so far." : "That was the last chip.";
}

export function describe(survey) {
  const { editor, whole, chips, overview, proposals, newLabel } = survey;
  const marks = survey.marksPoints ? "points" : "boxes";
  const adding = newLabel ? ` · new ${marks} are ${newLabel} ` : " ";
  const status = survey.selection === "proposals" && proposals && ` · ${proposing(proposals)}`;
  const button = (text, by) => h("button.quiet", { onclick: () => survey.step(by) }, text);
  const steps = (text) => [
    h("span.push"),
    button("‹ Previous", -1),
    h("span.soft", text),
    button("Next ›", 1),
  ];
  survey.menu.set(survey.selection, selections(overview));
  if (survey.isWhole) {
    const { file, boxes = [] } = whole.frame ?? {};
    const number = `Frame ${thousands(survey.frameAt + 1)} of ${thousands(overview.frames.length)}`;
    redraw(
      survey.progress,
      figure(boxes.filter(({ score }) => !score).length, "marked"),
      steps(number),
    );
    const how = whole.isMeasuring ? h("p.finding", MEASURING) : h("p", HOW_FRAME[marks]);
    return fill(survey.caption, h("p", h("b", file), adding, status), how);
  }
  const { chip, boxes } = editor;
  const done = thousands(chips.filter(({ checked }) => checked).length);
  const outOf = survey.selection === "proposals" ? "" : ` / ${thousands(chips.length)}`;
  redraw(
    survey.progress,
    figure(done + outOf, "checked"),
    steps(chip && `Chip ${thousands(survey.at + 1)}`),
  );
  const state = survey.draft
    ? h("span.badge", "edited")
    : chip?.checked && h("span.label", "checked");
  const findings = chip?.findings.map(({ kind, detail }) =>
    h("p.finding", h("b", `${kind}: `), detail),
  );
  const count = chip && counted(boxes.filter((box) => editor.owns(box)).length, "animal");
  return fill(
    survey.caption,
    chip && h("p", h("b", chip.file), ` · ${count}`, adding, state, status),
    findings?.length ? findings : h("p", `${HOW_CHIP[marks]}, ${ACCEPTING}`),
    survey.selection === "sample" && h("p", SAMPLING),
  );
}

/** Only what has changed, or a button could be replaced in the middle of a click. */
function redraw(element, ...children) {
  const fresh = h("div", ...children);
  if (fresh.textContent !== element.textContent) fill(element, [...fresh.children]);
}

export function commands(survey) {
  const place = "actions";
  const view = survey.isWhole ? frameCommands(survey) : chipCommands(survey);
  const { stage } = survey.isWhole ? survey.whole : survey.editor;
  const aiming = (survey.isWhole ? survey.whole.aim : survey.aim).commands(survey.marksPoints);
  return [
    ...aiming.filter((command) => !command.place),
    ...view.filter((command) => command.place === "species"),
    ...survey.species.commands((name) => survey.label(name)),
    { keys: ["S"], text: "Other class…", place: "species", run: () => survey.askClass() },
    ...view.filter((command) => command.place !== "species"),
    ...aiming.filter((command) => command.place),
    { keys: ["Z", "Ctrl+Z"], text: "Undo", place, run: () => undo(survey) },
    {
      keys: ["Y", "Shift+Z", "Ctrl+Y", "Shift+Ctrl+Z"],
      text: "Redo",
      place,
      run: () => redo(survey),
    },
    ...stage.commands(),
    { keys: ["N", "PageDown"], text: "Next chip or frame", run: () => survey.step(1) },
    { keys: ["P", "PageUp"], text: "Previous chip or frame", run: () => survey.step(-1) },
  ];
}

function frameCommands(survey) {
  const { whole } = survey;
  const pan = ({ key }) => {
    const { zoom, centre } = whole.stage;
    whole.stage.zoomTo(
      zoom,
      centre.map((at, axis) => at + (0.4 * ARROWS[key][axis]) / zoom),
    );
  };
  const text = survey.selection === "proposals" ? "See proposals" : "Back to chips";
  const open = () => whole.frame && survey.openChip(whole.chipInHand);
  return [
    { keys: ["Enter", "W"], text, place: "species", run: () => survey.showChips() },
    {
      keys: ["D"],
      text: survey.marksPoints ? "Show their size" : "Draw a box",
      place: "actions",
      run: () => whole.measure(!whole.isMeasuring),
    },
    { keys: ["O"], text: "Open this chip", place: "actions", run: open },
    { keys: Object.keys(ARROWS), text: "Look around", repeats: true, run: pan },
  ];
}

function chipCommands(survey) {
  const { editor } = survey;
  const place = "actions";
  const arrow = ({ key, shiftKey }) => {
    const [x, y] = ARROWS[key];
    return editor.selected < 0 ? survey.step(x + y) : editor.nudge(2 * x, 2 * y, shiftKey);
  };
  const fix = () => {
    const { chip } = editor;
    const hasFix = chip?.findings.some((f) => f.labels.length + f.proposed.length);
    if (hasFix && survey.selection === "findings" && !chip.checked && !survey.draft) editor.fix();
    else toast("There is no proposed fix to make here.");
  };
  const cycle = (event) => editor.cycle(event.shiftKey ? -1 : 1);
  return [
    {
      keys: ["Enter", "A"],
      text: "Accept chip",
      place: "species",
      run: () => survey.acceptAndGoOn(),
    },
    { keys: ["Backspace", "Delete"], text: "Delete box", place, run: () => editor.remove() },
    { keys: ["E"], text: "Delete all", place, run: () => editor.clear() },
    { keys: ["F"], text: "Make the fix", place: survey.overview?.has_findings && place, run: fix },
    { keys: ["W"], text: "Whole frame", place, run: () => survey.showWhole() },
    { keys: ["Space"], text: "Next box", place, run: cycle },
    {
      keys: Object.keys(ARROWS),
      text: "Move the box, or with Shift resize it",
      repeats: true,
      run: arrow,
    },
    { keys: ["Escape"], text: "Select no box", run: () => editor.draw((editor.selected = -1)) },
  ];
}
