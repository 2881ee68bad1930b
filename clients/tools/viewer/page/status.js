// The words around the stage: the state of play, the counts, and any notice.

import { find, make, named, quoted, setChildren, setPressed, setText } from "viewer/dom.js";
import { isReadable, statusOf } from "viewer/machine.js";
import { LAYERS } from "viewer/stage.js";
import { counted, duration, grouped, localTime, visible } from "viewer/text.js";

/** @import { Player } from "./player.js" */
/** @import { Selection } from "./selection.js" */
/** @import { Stage } from "./stage.js" */

/** @type {Record<string, string>} */
const TITLES = {
  disconnected: "Disconnected",
  missing: "No such world yet",
  dropped: "This match has been dropped",
  unreadable: "This cannot be read",
  failed: "That tick cannot be read",
  empty: "No ticks yet",
  pruned: "This tick has been pruned",
};

/** @param {string} status @param {string} text for the notice, if it needs one */
export function showStatus(status, text = "") {
  if (document.body.dataset.state !== status) document.body.dataset.state = status;
  setText("status", status);
  setText("notice-title", TITLES[status] ?? "");
  const retry = status === "disconnected" ? ". This page keeps trying." : "";
  setText("notice-text", visible(text) + retry);
  find("notice", HTMLElement).hidden = !text;
}

/** @param {Player} player @param {string} status */
function noticeOf({ state, scene }, status) {
  if (!isReadable(state)) return state.reason || "Reading the match.";
  if (status === "empty") return "Bodies appear here as the game steps.";
  if (status === "pruned")
    return "The picture is as it was. Home goes to the oldest tick that is kept.";
  if (status === "loading" && !scene) return "Reading the match.";
  const bare = scene?.bodies.size === 0 ? `Tick ${grouped(scene.tick)} has no bodies.` : "";
  return state.failure || state.note || bare;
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

/** @param {Selection} selection */
function drawHeatKey({ heat, heatOf, history, picks }) {
  const { subject } = heat ?? {};
  const name =
    typeof subject === "string"
      ? quoted(subject)
      : subject && history && named(history.nameAt(subject.id, subject.from));
  const text = name
    ? [
        "Heat map of ",
        name,
        ...(heat?.words ? [" with ", quoted(heat.words)] : []),
        `: ${heat?.summary}`,
      ]
    : [(picks.length > 0 && history?.scan.progress) || "Select a body for its heat map"];
  const key = find("heat-key", HTMLElement);
  key.hidden = !heatOf;
  setChildren(key, [make("span", "", ...text)]);
  setPressed("heat", Boolean(heatOf));
}

/** @param {Stage} stage */
export function drawStatus({ player, selection, layers, following }) {
  const { world, scene, state, source } = player;
  const status = statusOf(state);
  showStatus(status, noticeOf(player, status));
  // While the user is elsewhere in the log, this tells how the match itself stands.
  const isElsewhere = isReadable(state) && state.mode !== "following";
  const excerpt =
    world?.isExcerpt && `only ticks ${grouped(world.first)} to ${grouped(world.last)}`;
  setText("match-state", excerpt || (isElsewhere ? `match ${state.match}` : ""));
  setText("world", visible(source.name));
  if (source.name) document.title = `${visible(source.name)} · collided`;
  const successor = find("successor", HTMLAnchorElement);
  successor.hidden = !(status === "dropped" && source.hasSuccessor);
  successor.hash = new URLSearchParams({ world: source.name }).toString();

  setPressed("play", !player.isPaused && isReadable(state) && status !== "finished");
  setPressed("live", status === "live");
  setPressed("follow", following);
  for (const name of LAYERS) setPressed(`show-${name}`, layers.has(name));
  find("follow", HTMLButtonElement).disabled = selection.picks.length === 0;
  find("live", HTMLElement).hidden = !state.canGrow;
  find("transport", HTMLFieldSetElement).disabled = !isReadable(state);
  setField("speed", String(Number(player.speed.toPrecision(4))));
  drawHeatKey(selection);
  if (!world || !scene) return;

  setField("tick", String(scene.tick));
  setText("last", `of ${grouped(world.last)}`);
  const cells = world.cellSize ? `cells of ${world.cellSize}` : "no cells until the world moves";
  const counts = [
    counted(scene.bodies.size, "body", "bodies"),
    counted(scene.contacts.size, "contact", "contacts"),
    ...(layers.has("cells") ? [cells] : []),
  ];
  setText("counts", counts.join(" · "));
  const time = scene.record
    ? [duration(scene.tick / world.rate), localTime(scene.record.time_ms)]
    : [];
  setText("moment", [...time, `hash ${scene.hash}`].join(" · "));
}
