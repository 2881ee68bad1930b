// Keeps the match, the tick, the selection and the camera in the URL, so that a link shows the same.

import { DEFAULT_LAYERS, LAYERS } from "viewer/stage.js";
import { parseId, parseWhole } from "viewer/text.js";

/** @import { Pick } from "./selection.js" */
/** @import { Stage } from "./stage.js" */
/** @import { MatchLink } from "./types.js" */

/** Browsers refuse more than a few changes a second. */
const WRITE_MS = 350;
const PICKS = ["body", "with"];

export function readAddress() {
  return new URLSearchParams(location.hash.slice(1));
}

/** @returns {MatchLink} */
export function linkedMatch() {
  const parts = readAddress();
  return { name: parts.get("world") ?? "", uid: parts.get("uid") ?? "" };
}

/** @param {{name: string, uid?: string}} match */
export function linkTo({ name, uid }) {
  return `#${new URLSearchParams({ world: name, ...(uid && { uid }) })}`;
}

export class Address {
  #pending = false;
  /** What this page last read or wrote. Anything else is a link that is being followed. */
  #known = location.hash;
  /**
   * The tick in the link that was last followed.
   * @type {string | null}
   */
  #linkedTick = null;

  /** @param {Stage} stage @param {boolean} startsLive where the URL names no tick */
  constructor(stage, startsLive) {
    this.stage = stage;
    this.startsLive = startsLive;
  }

  read() {
    const { stage } = this;
    const { player, selection } = stage;
    const parts = readAddress();
    const asked = parts.get("tick");
    const tick = parseWhole(asked ?? "");
    this.#known = location.hash;
    this.#linkedTick = asked;
    if (asked === null && (this.startsLive || parts.has("live"))) player.send({ type: "follow" });
    else player.seek(tick ?? 0, tick !== undefined);
    if (asked !== null && tick === undefined)
      player.send({ type: "missed", text: "The tick in this link is not a number." });

    const picks = PICKS.flatMap((name) => {
      const id = parseId(parts.get(name));
      const at = parts.get(`${name}_at`) ?? "";
      return id === undefined ? [] : { id, at: parseWhole(at) ?? tick, isEveryLife: at === "all" };
    });
    selection.set(...picks);
    const markType = parts.get("heat");
    selection.heatOf =
      markType === null
        ? undefined
        : { markType: markType || undefined, words: parts.get("heat_with") ?? "" };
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
      const hash = this.#parts().join("&");
      if (!this.stage.player.scene || location.hash !== this.#known || hash === this.#known) return;
      history.replaceState(null, "", hash);
      this.#known = location.hash;
    }, WRITE_MS);
  }

  /**
   * The tick is needed only for an id that has had several bodies.
   * @param {Pick} pick
   * @param {number} index
   */
  #pickParts({ id, at, isEveryLife }, index) {
    const isShared = (this.stage.selection.history?.lives.get(id)?.length ?? 0) > 1;
    const isRead = this.stage.selection.history?.scan.isComplete;
    const name = PICKS[index];
    if (isEveryLife) return [`${name}=${id}`, `${name}_at=all`];
    return [`${name}=${id}`, (isShared || !isRead) && at !== undefined && `${name}_at=${at}`];
  }

  /** A link keeps a tick that could not be shown, so a reload or a copy of it says so too. */
  #tickPart() {
    const { mode, shown, miss } = this.stage.player.state;
    const linked = this.#linkedTick;
    if (mode === "following") return "live";
    const isMissed = linked !== null && miss && miss.asked === parseWhole(linked);
    return `tick=${isMissed ? encodeURIComponent(linked) : shown}`;
  }

  #parts() {
    const { player, selection, camera, layers, following, flipped, placed } = this.stage;
    const { picks, heatOf } = selection;
    const view = [camera.goal.x, camera.goal.y, camera.goal.zoom].map((n) => +n.toPrecision(8));
    const shown = LAYERS.filter((name) => layers.has(name)).join(",");
    return [
      linkTo(player.source),
      this.#tickPart(),
      ...picks.flatMap((pick, index) => this.#pickParts(pick, index)),
      heatOf && `heat${heatOf.markType ? `=${encodeURIComponent(heatOf.markType)}` : ""}`,
      heatOf?.words && `heat_with=${encodeURIComponent(heatOf.words)}`,
      placed && `view=${view.join(",").replaceAll("+", "")}`,
      shown !== DEFAULT_LAYERS.join(",") && `show=${shown}`,
      following && "follow",
      flipped && "flip",
    ].filter(Boolean);
  }
}
