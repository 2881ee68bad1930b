// The words around the stage: the state of play, the counts, and any notice.

import { counted, find, setPressed, setText } from "viewer/dom.js";
import { LAYERS } from "viewer/stage.js";

/** @import { Player } from "./player.js" */
/** @import { Stage } from "./stage.js" */

/** @param {Player} player @returns {[state: string, title?: string, text?: string]} */
function describe({ trouble, world, scene, mode, isLoading }) {
  if (trouble?.code === "unreachable")
    return ["disconnected", "Disconnected", `${trouble.message}. This page keeps trying.`];
  if (trouble?.code === "no_world")
    return ["empty", "No such world yet", "It will appear here once a game opens it."];
  if (trouble) return ["failed", "This tick cannot be read", trouble.message];
  if (!world || !scene) return ["loading", "Loading", "Reading the world."];
  if (world.last === 0) return ["empty", "No ticks yet", "Bodies appear here as the game steps."];
  if (isLoading) return ["loading"];
  if (scene.bodies.size === 0) return [mode, "Nothing here", `Tick ${scene.tick} has no bodies.`];
  return [mode];
}

/**
 * Leaves alone a field that is being typed in.
 * @param {string} id
 * @param {string} value
 */
function setField(id, value) {
  const input = find(id, HTMLInputElement);
  if (document.activeElement !== input && input.value !== value) input.value = value;
}

/** @param {Stage} stage */
export function drawStatus({ player, selection, layers, following }) {
  const { world, scene, mode } = player;
  const [state, title = "", text = ""] = describe(player);
  if (document.body.dataset.state !== state) document.body.dataset.state = state;
  setText("status", state);
  setText("notice-title", title);
  setText("notice-text", text);
  find("notice", HTMLElement).hidden = !title;

  setPressed("play", mode !== "paused");
  setPressed("live", mode === "live");
  setPressed("follow", following);
  for (const name of LAYERS) setPressed(`show-${name}`, layers.has(name));
  find("follow", HTMLButtonElement).disabled = selection.ids.length === 0;
  setField("speed", String(Number(player.speed.toPrecision(4))));
  if (!world || !scene) return;

  setField("tick", String(mode === "paused" ? player.tick : scene.tick));
  setText("last", `of ${world.last.toLocaleString("en")}`);
  const cells = world.cellSize ? `cells of ${world.cellSize}` : "no cells until the world moves";
  const counts = [
    counted(scene.bodies.size, "body", "bodies"),
    counted(scene.contacts.size, "contact", "contacts"),
    ...(layers.has("cells") ? [cells] : []),
  ];
  setText("counts", counts.join(" · "));
  const time = scene.record && new Date(scene.record.time_ms).toISOString().replace("T", " ");
  setText("moment", `${time ? `${time} · ` : ""}hash ${scene.hash}`);
}
