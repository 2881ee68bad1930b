// Keeps the tick, the selection and the camera in the URL, so that a link shows the same thing.

import { parseId } from "viewer/dom.js";
import { DEFAULT_LAYERS, LAYERS } from "viewer/stage.js";

/** @import { Stage } from "./stage.js" */

/** Browsers refuse more than a few changes a second. */
const WRITE_MS = 350;

export class Address {
  #pending = false;

  /** @param {Stage} stage @param {boolean} startsLive where the URL names no tick */
  constructor(stage, startsLive) {
    this.stage = stage;
    this.startsLive = startsLive;
    addEventListener("hashchange", () => this.read());
  }

  read() {
    const { stage } = this;
    const parts = new URLSearchParams(location.hash.slice(1));
    const tick = parseId(parts.get("tick"));
    if (tick === undefined && (this.startsLive || parts.has("live"))) stage.player.goLive();
    else stage.player.seek(Number(tick ?? 1));
    stage.selection.set(...["body", "with"].flatMap((name) => parseId(parts.get(name)) ?? []));
    stage.layers = new Set(parts.get("show")?.split(",") ?? DEFAULT_LAYERS);
    stage.following = parts.has("follow");
    stage.flipped = parts.has("flip");
    const [x = NaN, y = NaN, zoom = NaN] = (parts.get("view") ?? "").split(",").map(Number);
    stage.placed = Math.abs(x) < 2 ** 32 && Math.abs(y) < 2 ** 32 && zoom > 0;
    if (!stage.placed) return;
    stage.camera.goal = { x, y, zoom };
    stage.camera.zoomBy(1);
    stage.camera.arrive();
  }

  /** Writes soon, and once for any number of calls. */
  update() {
    if (this.#pending) return;
    this.#pending = true;
    setTimeout(() => {
      this.#pending = false;
      const hash = `#${this.#parts().join("&")}`;
      if (this.stage.player.scene && hash !== location.hash) history.replaceState(null, "", hash);
    }, WRITE_MS);
  }

  #parts() {
    const { player, selection, camera, layers, following, flipped, placed } = this.stage;
    const [body, other] = selection.ids;
    const view = [camera.goal.x, camera.goal.y, camera.goal.zoom].map((n) => +n.toPrecision(8));
    const shown = LAYERS.filter((name) => layers.has(name)).join(",");
    return [
      player.mode === "live" ? "live" : `tick=${player.tick}`,
      body !== undefined && `body=${body}`,
      other !== undefined && `with=${other}`,
      placed && `view=${view.join(",").replaceAll("+", "")}`,
      shown !== DEFAULT_LAYERS.join(",") && `show=${shown}`,
      following && "follow",
      flipped && "flip",
    ].filter(Boolean);
  }
}
