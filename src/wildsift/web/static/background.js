// The frames that stand for each camera's background. An animal that rests in them hides itself.

import { call, known, remembered, save } from "./api.js";
import { counted, fill, h, menu, toast } from "./dom.js";
import { Grid } from "./grid.js";

const INTRO =
  "Frames that look like these are set aside. An animal passing through one does no harm. " +
  "If one stays in the same place in several, press R on it.";

export class Background {
  title = "Backgrounds";
  toolbar = h("div.toolbar");
  grid = new Grid({
    view: "whole",
    labels: false,
    undone: () => this.open(this.camera, this.grid.cursor),
  });
  element = h("div.column", this.toolbar, this.grid.element);
  store = remembered("background");

  open(wanted = this.store.get(), cursor = 0) {
    const { cameras } = known.state;
    const camera = (this.camera = cameras.includes(wanted) ? wanted : cameras[0]);
    this.store.set(camera);
    const options = cameras.map((name) => [name, name]);
    fill(
      this.toolbar,
      menu("Camera", options, camera, (name) => this.open(name)),
      h("p.intro", INTRO),
    );
    const nothing = "No background was used for this camera.";
    return this.grid.load(call("background", { camera }).then((tiles) => [tiles, cursor, nothing]));
  }

  recall() {
    const fileIds = this.grid.chosen.map(({ tile }) => tile.frame.file_id);
    if (!fileIds.length || this.grid.loading) return;
    save(async () => {
      const before = await call("state");
      const days = await call("recall", fileIds);
      const back = (await call("state")).totals.to_review - before.totals.to_review;
      toast(
        `${counted(back, "event")} went back to review. Nothing this camera took within ` +
          `${days} days of that is set aside now.`,
      );
      await this.open(this.camera, this.grid.cursor);
    });
  }

  commands() {
    const { cameras } = known.state;
    const turn = (step) =>
      this.open(cameras.at((cameras.indexOf(this.camera) + step) % cameras.length));
    return this.grid.commands([
      { keys: ["R"], text: "Resting animal", place: "species", run: () => this.recall() },
      { keys: ["N", "PageDown"], text: "Next camera", place: "actions", run: () => turn(1) },
      { keys: ["P", "PageUp"], text: "Previous camera", run: () => turn(-1) },
    ]);
  }
}
