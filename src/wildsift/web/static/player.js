// Plays a video. Browsers cannot read what most trail cameras write, so the server sends it as
// short pieces of JPEG frames. The next piece is fetched while this one plays.

import { answered } from "./api.js";
import { fill, h, toast } from "./dom.js";
import { leavable } from "./fields.js";

const LATE_MS = 200; // after a longer wait for a piece, go on from there rather than hurry

const clock = (seconds) =>
  `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, "0")}`;
const until = (ms) => new Promise((resolve) => setTimeout(resolve, ms - performance.now()));
const decoded = (jpeg) =>
  createImageBitmap(new Blob([Uint8Array.from(atob(jpeg), (each) => each.charCodeAt(0))]));

export class Player {
  canvas = h("canvas", { hidden: true });
  button = h("button", { onclick: () => this.toggle() });
  slider = leavable(h("input", { type: "range", step: 0.05, ariaLabel: "Place in the video" }));
  time = h("span.time");
  bar = h("div.player", { hidden: true }, this.button, this.slider, this.time);
  fileId = null;
  playing = false;

  constructor() {
    this.slider.oninput = () => {
      this.stop();
      this.draw(this.slider.valueAsNumber);
    };
    this.slider.onchange = () => this.run(this.slider.valueAsNumber, false);
    this.slider.onpointerup = () => this.slider.blur();
  }

  /** Rest on `frame`, whose own picture then shows. Without a video's frame the bar is hidden. */
  rest(frame, lastSeconds = 0) {
    this.stop();
    const fileId = frame && frame.offset_seconds !== null ? frame.file_id : null;
    if (fileId !== this.fileId) this.duration = lastSeconds;
    Object.assign(this, { fileId, fromStart: true });
    this.canvas.hidden = true;
    this.bar.hidden = fileId === null;
    this.draw(frame?.offset_seconds ?? 0);
  }

  stop() {
    this.turn = null;
    this.playing = false;
  }

  toggle() {
    if (!this.playing) return this.run(this.fromStart ? 0 : this.seconds, true);
    this.stop();
    return this.draw(this.seconds);
  }

  /** Show the frame at `seconds`, and go on from it if `playing`. */
  async run(seconds, playing) {
    const turn = (this.turn = {});
    Object.assign(this, { playing, fromStart: false });
    this.draw(seconds);
    const { fileId } = this;
    const fetchPiece = (start) =>
      answered(`pictures/${fileId}/video?start_seconds=${start}`).catch((error) => ({
        frames: [],
        next_seconds: null,
        error,
      }));
    let coming = fetchPiece(seconds);
    let startMs = -Infinity;
    while (coming) {
      const { frames, next_seconds, duration_seconds, problem, error } = await coming;
      if (turn !== this.turn) return;
      if (error || problem) toast(error?.message ?? `This video is damaged: ${problem}.`);
      this.duration = duration_seconds ?? this.duration;
      coming = playing && next_seconds !== null && fetchPiece(next_seconds);
      for (const { seconds, jpeg } of playing ? frames : frames.slice(0, 1)) {
        const picture = await decoded(jpeg);
        const startIfOnTime = performance.now() - 1000 * seconds;
        if (startIfOnTime - startMs > LATE_MS) startMs = startIfOnTime;
        await until(startMs + 1000 * seconds);
        if (turn === this.turn) this.paint(picture, seconds);
        picture.close();
        if (turn !== this.turn) return;
      }
    }
    this.stop();
    this.fromStart = playing;
    this.draw(this.seconds);
  }

  paint(picture, seconds) {
    Object.assign(this.canvas, { width: picture.width, height: picture.height, hidden: false });
    this.canvas.getContext("2d").drawImage(picture, 0, 0);
    this.draw(seconds);
  }

  draw(seconds) {
    this.seconds = seconds;
    this.duration = Math.max(this.duration ?? 0, seconds);
    Object.assign(this.slider, { max: this.duration, value: seconds });
    const text = this.playing ? "Pause" : "▶ Play";
    if (this.button.textContent !== text) fill(this.button, text);
    fill(this.time, `${clock(seconds)} / ${clock(this.duration)}`);
  }
}
