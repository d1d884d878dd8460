// The event view: flip through a burst or a video's frames, with zoom and the model's overlay.

import { call, pictureUrl, preload } from "./api.js";
import { byId, clamp, clockTime, counted, fill, h, labelText, place } from "./dom.js";
import { labellingCommands } from "./labelling.js";
import { Stage } from "./stage.js";

const PLAY_MS = 350;
const SHARPEN_MS = 200; // a frame that is only flipped past is not fetched at full size
const STRIP_FRAMES = 15;

const stage = new Stage();
const [heading, strip, details] = [h("div.heading"), h("div.strip"), h("div.details")];
let grid = null;
let event = null;
let at = 0;
let onlyFile = false;
let overlaid = true;
let playing, sharpening;

export function openViewer(from) {
  if (!from.tile) return;
  [grid, event, onlyFile] = [from, null, false];
  grid.moveTo(grid.cursor);
  stage.sheet.hidden = true;
  fill(byId("viewer"), fill(heading), stage.element, fill(strip), fill(details)).hidden = false;
  dispatchEvent(new Event("commands"));
}

export function closeViewer() {
  grid = event = null;
  play(false);
  byId("viewer").hidden = true;
  dispatchEvent(new Event("commands"));
}

async function load() {
  const tile = grid?.tile;
  if (!tile) return grid && closeViewer();
  if (event?.tile.event !== tile.event) event = null;
  const loaded = await call("event", { name: tile.event });
  if (grid?.tile?.event !== tile.event) return null;
  if (!event) {
    const { file_id, number } = tile.frame;
    at = loaded.frames.findIndex((each) => each.file_id === file_id && each.number === number);
    stage.zoomTo(1);
  }
  event = loaded;
  const next = grid.tiles[grid.cursor + 1];
  if (next) preload(pictureUrl(next.frame, "whole"));
  return show(at);
}

addEventListener("cursor", load);
addEventListener("saved", load);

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
  const region = frame.region_xyxy && place(h("div.region"), frame.region_xyxy);
  fill(stage.overlay, overlaid && [patches, region]);

  const labelled = tile.labels.length > 0;
  fill(
    heading,
    h("button.quiet", { onclick: closeViewer }, "‹ Grid"),
    h("b", tile.camera),
    h("span", `${clockTime(frame.captured_at)} · frame ${at + 1} of ${frames.length}`),
    onlyFile && h("span.badge", "labelling this file only"),
    labelled && h("span.label", labelText(tile.labels)),
    !labelled && h("span.guess", tile.suggestion ? `${tile.suggestion}?` : tile.verdict),
  );
  const first = clamp(at - (STRIP_FRAMES >> 1), 0, Math.max(frames.length - STRIP_FRAMES, 0));
  const near = frames.slice(first, first + STRIP_FRAMES);
  fill(
    strip,
    near.map((each, offset) => thumbnail(each, first + offset)),
  );
  const offset = frame.offset_seconds === null ? "" : ` at ${frame.offset_seconds.toFixed(1)} s`;
  const why = frame.problem ?? frame.reason ?? "not judged yet";
  const history = event.history.map(({ name, count, origin, given_at, standing, files }) => {
    const when = new Date(given_at).toLocaleString();
    const text = `${labelText([{ name, count }])} (${counted(files, "file")}, ${origin}, ${when})`;
    return h(standing ? "span" : "s", text);
  });
  fill(
    details,
    h("p", `${frame.file}${offset} · ${frame.verdict}: ${why}`),
    h("p.history", history.length ? ["History: ", history] : "No label yet."),
  );
}

function thumbnail(frame, number) {
  const options = { ariaCurrent: number === at, onclick: () => show(number) };
  const said = frame.labels.length
    ? h("small.label", labelText(frame.labels))
    : h("small", frame.verdict);
  return h("button", options, h("img", { src: pictureUrl(frame, "whole"), alt: "" }), said);
}

function play(on) {
  clearInterval(playing);
  playing = on ? setInterval(() => event && show((at + 1) % event.frames.length), PLAY_MS) : null;
}

function label(change, advance) {
  if (!event) return;
  const frame = event.frames[at];
  if (!onlyFile) grid.label(change, advance, frame);
  else if (grid.label(change, false, frame, true) && advance) {
    const next = event.frames.findIndex((each, row) => row > at && each.file_id !== frame.file_id);
    show(next < 0 ? at : next);
  }
}

/** Null while the event view is closed. */
export function viewerCommands() {
  if (!grid) return null;
  const redraw = (change) => () => show(at, change());
  const focus = () => {
    const [left, top, right, bottom] = event?.frames[at].region_xyxy ?? [0, 0, 1, 1];
    return [(left + right) / 2, (top + bottom) / 2];
  };
  const flip = ({ key }) => {
    const count = event?.frames.length;
    show((at + (key === "ArrowRight" ? 1 : count - 1)) % count);
  };
  const step = ({ key }) => grid.step(key === "ArrowDown" ? 1 : -1);
  const place = "actions";
  return [
    ...labellingCommands(label, grid.guesses),
    { keys: ["T"], text: "This file only", place, run: redraw(() => (onlyFile = !onlyFile)) },
    { keys: ["P"], text: "Play", place, run: () => play(!playing) },
    { keys: ["O"], text: "Overlay", place, run: redraw(() => (overlaid = !overlaid)) },
    ...stage.commands(focus),
    { keys: ["ArrowLeft", "ArrowRight"], text: "Previous or next frame", repeats: true, run: flip },
    { keys: ["ArrowUp", "ArrowDown"], text: "Previous or next event", repeats: true, run: step },
    { keys: ["Escape", "Space"], text: "Back to the grid", run: closeViewer },
  ];
}
