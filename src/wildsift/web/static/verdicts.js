// Using the retrained model for verdicts: what that would change is shown first.

import { call, known, save, settled } from "./api.js";
import { change, undoChange } from "./changes.js";
import { dialog } from "./dialogs.js";
import { counted, fill, h, thousands, toast } from "./dom.js";

export async function useForVerdicts() {
  const title = h("h3", "Use the retrained model for verdicts?");
  const body = h("div.proposal", title, h("p.soft", "Retraining, and counting what would change…"));
  const asked = dialog(body, () => true, "Use for verdicts");
  const accept = Object.assign(body.parentNode.querySelector(".main"), { disabled: true });
  let proposal;
  settled()
    .then(() => call("verdicts/propose", {}))
    .then((answer) => {
      fill(body, title, described((proposal = answer)));
      accept.disabled = false;
    })
    .catch((error) => fill(body, title, h("p.fault", error.message)));
  if (!(await asked)) return;
  toast("Giving every frame its new verdict…");
  await save(async () => {
    await change("verdicts", { digest: proposal.digest });
    toast("The retrained model now gives the verdicts. Z undoes that.");
    dispatchEvent(new Event("verdicts"));
  });
}

export async function undoVerdicts() {
  const { applied } = known.state;
  if (await save(() => undoChange(applied))) dispatchEvent(new Event("verdicts"));
}

function described(proposal) {
  const { verdicts, labels, target, set_aside, brought_back, targets_set_aside, doubts } = proposal;
  const atRisk = targets_set_aside > 0 && [
    " Among them: ",
    h("b.fault", `${counted(targets_set_aside, "event")} now taken for ${target.name}.`),
  ];
  const points = doubts.map((doubt) => h("li", doubt));
  return [
    h(
      "p",
      h("b", `${counted(set_aside, "event")} would be newly set aside as empty.`),
      atRisk,
      ` ${thousands(brought_back)} would come back for review.`,
    ),
    doubts.length > 0 && h("div.warning", h("b", "The evidence is thin."), h("ul", points)),
    h(
      "table",
      target && section("Target, named or likely", [target]),
      section("Events by verdict", verdicts),
      section("Occupied events by label", labels),
    ),
    h("p.soft", "People's labels stay as they are, and you can undo this."),
  ];
}

function section(title, counts) {
  const cells = (tag, texts) => texts.map((text) => h(tag, text));
  const rows = counts.map(({ name, now, afterwards }) => {
    const step = afterwards - now;
    const difference = step ? `${step > 0 ? "+" : "−"}${thousands(Math.abs(step))}` : "";
    const figures = [thousands(now), thousands(afterwards), difference];
    return h("tr", cells("td", [name, ...figures]));
  });
  return h("tbody", h("tr", cells("th", [title, "now", "afterwards", "change"])), rows);
}
