// Long jobs: starting one, showing how far it is, and stopping it. A project has one at a time.

import { call, known } from "./api.js";
import { byId, fill, h, percent, thousands } from "./dom.js";
import { inAppWords } from "./words.js";

const isUnderWay = (job) => ["running", "stopping"].includes(job?.state);

/** The job that is under way, if one is. */
export const running = () => Object.values(known.project.jobs).find(isUnderWay);

/** Changes whenever a job starts or ends. */
export const jobsKey = () =>
  Object.values(known.project.jobs)
    .map(({ number, state }) => `${number} ${state}`)
    .join();

/** Whether a run has yet to judge some of the files, so that every number is only so far. */
export const isPartial = () =>
  running()?.name === "run" || known.project.facts.step?.topic === "run";

/** POST to a route that starts a job. Gives the job's status, once the page has seen it. */
export async function startJob(path, body = {}) {
  const job = await call(path, body);
  known.project.jobs[job.name] = job;
  dispatchEvent(new Event("state"));
  dispatchEvent(new Event("poll"));
  return job;
}

/** Start a job, and give its result, or null if it is stopped. Throws the sentence of a failure. */
export async function runJob(path, body) {
  const { name, number } = await startJob(path, body);
  const latest = () => known.project.jobs[name];
  while (!latest() || latest().number < number || isUnderWay(latest())) {
    await new Promise((resolve) => addEventListener("polled", resolve, { once: true }));
  }
  if (latest().error) throw new Error(latest().error);
  return call(`jobs/${name}`);
}

async function stop() {
  const stopped = call("jobs/stop", {});
  dispatchEvent(new Event("poll"));
  await stopped;
  dispatchEvent(new Event("poll"));
}

function timeLeft(seconds) {
  if (seconds === null) return "";
  const minutes = Math.round(seconds / 60);
  if (minutes < 1) return "under a minute left";
  if (minutes < 60) return `about ${minutes} min left`;
  const rounded = 5 * Math.round(minutes / 5);
  return `about ${Math.floor(rounded / 60)} h ${rounded % 60} min left`;
}

function howFar({ state, stage, done, total, seconds_left }) {
  if (state === "stopping") return "Stopping…";
  if (!stage) return "Getting ready…";
  if (total && done >= total) return "Working…"; // on a step that has nothing to count
  const count = total ? `${thousands(done)} of ${thousands(total)}` : done && thousands(done);
  return [stage, count, timeLeft(seconds_left)].filter(Boolean).join(" · ");
}

function advance(bar, { done, total }) {
  if (done < total) Object.assign(bar, { max: total, value: done });
  else bar.removeAttribute("value");
}

/**
 * Shows the last job that is called `name`: its progress with Stop, or why it failed. `onDone` is
 * given its result, also that of a job which ended before the page was loaded.
 */
export class JobPanel {
  heading = h("b");
  words = h("span.soft");
  bar = h("progress");
  stopper = h("button", { type: "button", onclick: stop }, "Stop");
  progress = h("div.job", h("div", this.heading, this.bar, this.words), this.stopper);
  fault = h("p.warning", { role: "alert" });
  element = h("div", this.progress, this.fault);

  constructor(name, onDone = () => {}) {
    Object.assign(this, { name, onDone });
    for (const news of ["polled", "state"]) addEventListener(news, () => this.draw());
    this.draw();
  }

  /** Its status, or undefined if there has been none since wildsift started. */
  get job() {
    return known.project.jobs[this.name];
  }

  draw() {
    const { job } = this;
    this.progress.hidden = !isUnderWay(job);
    const error = inAppWords(job?.error ?? "");
    if (this.fault.textContent !== error) fill(this.fault, error);
    this.fault.hidden = !job?.error;
    this.element.hidden = this.progress.hidden && this.fault.hidden;
    if (!job) return;
    fill(this.heading, (this.bar.ariaLabel = job.title));
    fill(this.words, howFar(job));
    advance(this.bar, job);
    this.stopper.disabled = job.state === "stopping";
    if (job.state !== "done" || job.number === this.delivered) return;
    this.delivered = job.number;
    call(`jobs/${this.name}`).then((result) => this.onDone(result));
  }
}

const [words, bar] = [h("span"), h("progress")];

/** The job in the bar at the bottom, which every screen shows. */
export function drawJob() {
  const job = running();
  const element = byId("job");
  element.hidden = !job;
  if (!job) return;
  if (!bar.isConnected) fill(element, bar, words);
  const share = job.done < job.total ? percent(Math.min(job.done / job.total, 0.99)) : "";
  // A share is of one stage, and starts again with the next.
  fill(words, share ? `${job.stage} · ${timeLeft(job.seconds_left) || share}` : job.title);
  element.title = bar.ariaLabel = howFar(job);
  advance(bar, job);
}
