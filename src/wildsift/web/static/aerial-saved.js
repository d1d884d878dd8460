// The saved detectors that a survey can be searched with: its own, other projects', or any file.

import { action } from "./aerial.js";
import { chooseFile } from "./chooser.js";
import { clockTime, counted, fileName, h, percent } from "./dom.js";
import { startJob } from "./jobs.js";

async function searchWith(detector) {
  if (!detector) return;
  await startJob("survey/search", { detector });
  location.hash = "#detector";
}

const choose = async () =>
  searchWith(await chooseFile({ title: "Choose a saved detector", suffixes: [".model"] }));

function tested({ animals, recall, precision }) {
  if (!animals) return "Not tested: no frame could be kept out of its training.";
  const found = `it found ${percent(recall)} of ${counted(animals, "animal")}`;
  return `In frames kept out of its training ${found}, and ${percent(precision)} of its finds were right.`;
}

const row = (name, { path, saved_at, classes, validation, in_use }) =>
  h(
    "div.listed",
    h(
      "div",
      h("b", { title: path }, name),
      h("span.soft", ` · ${classes.join(", ")} · ${clockTime(saved_at)}`),
      h("p.soft", tested(validation)),
    ),
    in_use ? h("span.label", "in use") : action("Search with this", () => searchWith(path)),
  );

/** Of what the server gives for `survey/detectors`. Another project's is in its `detectors` folder. */
export function savedDetectors({ detectors, others }) {
  const isNew = ({ path }) => !detectors.some((own) => own.path === path);
  return [
    detectors.map((each) => row(fileName(each.path), each)),
    others.filter(isNew).map((each) => row(`From ${each.path.split(/[\\/]/).at(-3)}`, each)),
    h("div.row", action("Choose a detector…", choose)),
  ].flat();
}
