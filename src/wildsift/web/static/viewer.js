// The event view: flip through a burst or play a video, with zoom and the model's overlay.

import { readAddress, writeAddress } from "./address.js";
import { call, pictureUrl, preload } from "./api.js";
import { sideButtons } from "./conflicts.js";
import { byId, chance, clamp, clockTime, counted, fill, h, place } from "./dom.js";
import { labellingCommands } from "./labelling.js";
import { detailText, fullText, labelText } from "./names.js";
import { Player } from "./player.js";
import { Stage } from "./stage.js";
import { Target } from "./target.js";

const PLAY_MS = 350;
const SHARPEN_MS = 200; // a frame that is only flipped past is not fetched at full size
const STRIP_FRAMES = 15;

const stage = new Stage();
const player = new Player();
stage.picture.after(player.canvas);
const [heading, strip, details] = [h("div.heading"), h("div.strip"), h("div.details")];
const calm = matchMedia("(prefers-reduced-motion: reduce)");
let grid = null;
let event = null;
let at = 0;
let onlyFile = false;
let overlaid = true;
let playing, sharpening, loading;

const address = (name, step) => writeAddress(readAddress().view, { event: name }, step);

export function openViewer(from) {
  if (!from.tile) return;
  [grid, event, onlyFile] = [from, null, false];
  address(grid.tile.event, true);
  grid.moveTo(grid.cursor);
  stage.sheet.hidden = true;
  const parts = [fill(heading), stage.element, player.bar, fill(strip), fill(details)];
  fill(byId("viewer"), parts).hidden = false;
  dispatchEvent(new Event("commands"));
}

/** Close it without a step in the browser's history. */
export function hideViewer() {
  grid = event = null;
  play(false);
  player.rest(null);
  byId("viewer").hidden = true;
  dispatchEvent(new Event("commands"));
}

function closeViewer() {
  hideViewer();
  address(null, true);
}

async function load() {
  const tile = grid?.tile;
  if (!tile) return grid && closeViewer();
  if (event?.tile.event !== tile.event) {
    event = null;
    player.rest(null);
    address(tile.event);
  }
  const mine = (loading = call("event", { name: tile.event }));
  const loaded = await mine;
  if (mine !== loading || grid?.tile?.event !== tile.event) return null;
  const isNew = !event;
  event = loaded;
  if (!isNew) return show(at);
  stage.zoomTo(1);
  const next = grid.tiles[grid.cursor + 1];
  if (next) preload(pictureUrl(next.frame, "whole"));
  showFrame(tile.frame);
  return isVideo() && !calm.matches && player.toggle();
}

addEventListener("cursor", load);
addEventListener("saved", load);
addEventListener("unsaved", () => load().catch(() => {})); // the failed save has said why
addEventListener("returned", ({ detail: frame }) => event && showFrame(frame));

const isVideo = () => Boolean(event) && event.frames[at].offset_seconds !== null;

function showFrame({ file_id, number }) {
  goTo(event.frames.findIndex((each) => each.file_id === file_id && each.number === number));
}

/** Rest on a frame, also if a video was playing. */
function goTo(wanted) {
  if (!event) return;
  show(wanted);
  const frame = event.frames[at];
  const last = event.frames.findLast(({ file_id }) => file_id === frame.file_id);
  player.rest(frame, last.offset_seconds);
}

/** Someone who looks through this event no longer means the one before it. */
function look(wanted) {
  grid.setRecent(null);
  goTo(wanted);
}

function show(wanted) {
  if (!event) return;
  const { tile, frames } = event;
  const frame = frames[(at = clamp(wanted, 0, frames.length - 1))];
  const [whole, full] = ["whole", "full"].map((view) => pictureUrl(frame, view));
  if (![whole, full].includes(stage.picture.getAttribute("src")) || stage.sheet.hidden) {
    stage.picture.src = whole;
    clearTimeout(sharpening);
    const sharp = () => event?.frames[at].frame_id === frame.frame_id && (stage.picture.src = full);
    if (!playing) sharpening = setTimeout(() => h("img", { onload: sharp, src: full }), SHARPEN_MS);
  }
  const patches = frame.patches_xyxy.map((box) => place(h("div.patch"), box));
  fill(stage.overlay, overlaid && [patches, outlines(frame)]);

  const step = (text, by) => h("button.repeats", { onclick: () => grid.step(by) }, text);
  fill(
    heading,
    h("button.quiet", { onclick: closeViewer }, "‹ Grid"),
    step("↑ Previous event", -1),
    step("↓ Next event", 1),
    h("b", tile.camera),
    h("span", `${clockTime(frame.captured_at)} · frame ${at + 1} of ${frames.length}`),
    onlyFile && h("span.badge", "labelling this file only"),
    frame.resting && h("span.badge", "resting"),
    h("div.said", said(tile)),
  );
  const first = clamp(at - (STRIP_FRAMES >> 1), 0, Math.max(frames.length - STRIP_FRAMES, 0));
  const near = frames.slice(first, first + STRIP_FRAMES);
  fill(
    strip,
    near.map((each, offset) => thumbnail(each, first + offset)),
  );
  const offset = frame.offset_seconds === null ? "" : ` at ${frame.offset_seconds.toFixed(1)} s`;
  const why = frame.problem ?? frame.reason ?? "not judged yet";
  const history = event.history.map((row) => {
    const { observer, origin, given_at, standing, files } = row;
    const about = [counted(files, "file"), observer, origin, new Date(given_at).toLocaleString()];
    return h(standing ? "span" : "s", `${fullText([row])} (${about.filter(Boolean).join(", ")})`);
  });
  fill(
    details,
    h("p", `${frame.file}${offset}`, grid.guesses && ` · ${frame.verdict}: ${why}`),
    frame.own_label && h("p.own", `This file has a label of its own: ${fullText(frame.labels)}`),
    h("p.history", history.length ? ["History: ", history] : "No label yet."),
  );
}

/** The frame's boxes, or without any, the region that changed. */
function outlines({ boxes, region_xyxy }) {
  if (!boxes.length) return region_xyxy && place(h("div.region"), region_xyxy);
  return boxes.map(({ label, score, xyxy }) =>
    place(h("div.region.found", grid.guesses && h("small", `${label} ${chance(score)}`)), xyxy),
  );
}

function said(tile) {
  const { labels, conflict, suggestion, verdict } = grid.take(tile);
  if (conflict.length) {
    const target = () => new Target(grid, grid.chosen, event.frames[at]);
    return [h("span.disputed", "Observers disagree. Keep"), sideButtons(tile, target)];
  }
  if (labels.length)
    return [h("span.label", labelText(labels)), h("span.detail", detailText(labels))];
  return suggestion ? h("span.guess", `${suggestion}?`) : h("span.verdict", verdict);
}

function thumbnail(frame, number) {
  const options = { ariaCurrent: number === at, onclick: () => look(number) };
  const said = frame.labels.length
    ? h(frame.own_label ? "small.label.own" : "small.label", labelText(frame.labels))
    : h("small", grid.guesses ? frame.verdict : "unlabelled");
  return h("button", options, h("img", { src: pictureUrl(frame, "whole"), alt: "" }), said);
}

function play(on) {
  clearInterval(playing);
  playing = on ? setInterval(() => event && goTo((at + 1) % event.frames.length), PLAY_MS) : null;
}

/** No event is chosen until its frames have come, so that no key labels one unseen. */
const chosen = () => (event ? grid.target(event.frames[at], onlyFile) : new Target(grid, []));

function advance(target) {
  if (!target.onlyFile) return target.grid.advance(target);
  const isLater = (each, row) => row > at && each.file_id !== target.frame.file_id;
  const next = event?.frames.findIndex(isLater) ?? -1;
  if (next >= 0) goTo(next);
  return target.grid.setRecent(target);
}

/** Null while the event view is closed. */
export function viewerCommands() {
  if (!grid) return null;
  const redraw = (change) => () => show(at, change());
  const focus = () => {
    const [left, top, right, bottom] = event?.frames[at].subject_xyxy ?? [0, 0, 1, 1];
    return [(left + right) / 2, (top + bottom) / 2];
  };
  const flip = ({ key }) => {
    const count = event?.frames.length;
    look((at + (key === "ArrowRight" ? 1 : count - 1)) % count);
  };
  const step = ({ key }) => grid.step(key === "ArrowDown" ? 1 : -1);
  const oneFile = () => {
    onlyFile = !onlyFile;
    grid.setRecent(null);
  };
  const playOrPause = () => (isVideo() && !playing ? player.toggle() : play(!playing));
  const place = "actions";
  return [
    ...labellingCommands(grid, chosen, advance),
    { keys: ["T"], text: "This file only", place, run: redraw(oneFile) },
    { keys: ["P"], text: "Play or pause", place, run: playOrPause },
    { keys: ["O"], text: "Overlay", place, run: redraw(() => (overlaid = !overlaid)) },
    ...stage.commands(focus),
    { keys: ["ArrowLeft", "ArrowRight"], text: "Previous or next frame", repeats: true, run: flip },
    { keys: ["ArrowUp", "ArrowDown"], text: "Previous or next event", repeats: true, run: step },
    { keys: ["Escape", "Space"], text: "Back to the grid", run: closeViewer },
  ];
}
