// The words around the stage: the state of play, the counts, and any notice.

import { find, make, named, quoted, setChildren, setPressed, setText } from "viewer/dom.js";
import { isReadable, lossOf, statusOf } from "viewer/machine.js";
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
export function showStatus(status, text = "", title = TITLES[status] ?? "") {
  if (document.body.dataset.state !== status) document.body.dataset.state = status;
  setText("status", status);
  setText("notice-title", title);
  const retry = status === "disconnected" ? ". This page keeps trying." : "";
  setText("notice-text", visible(text) + retry);
  find("notice", HTMLElement).hidden = !text;
}

/** @param {Player} player @param {string} status */
function noticeOf({ state, scene }, status) {
  if (!isReadable(state)) return state.reason || "Reading the match.";
  if (status === "empty") return "Bodies appear here as the game steps.";
  if (status === "pruned") {
    const fate = state.miss
      ? "The tick on show has since been pruned."
      : "The picture is as it was.";
    return state.note || `${fate} Home goes to the oldest tick that is kept.`;
  }
  if (status === "loading" && !scene) return "Reading the match.";
  const bare = scene?.bodies.size === 0 ? `Tick ${grouped(scene.tick)} has no bodies.` : "";
  return state.failure || state.note || bare;
}

/**
 * Whatever else there is to say, a tick that stands in for another is never passed off as it.
 * @param {Player} player
 * @param {string} status
 */
function drawNotice(player, status) {
  const { state } = player;
  const notice = noticeOf(player, status);
  if (!state.miss) return showStatus(status, notice);
  const title = isReadable(state) ? "This is not the tick that was asked for" : undefined;
  showStatus(status, `${state.miss.text} ${notice}`.trim(), title);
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
function drawHeatKey(selection) {
  const { heat, heatOf, history, player } = selection;
  const [pick] = selection.picks;
  const { subject } = heat ?? {};
  const name =
    typeof subject === "string"
      ? quoted(subject)
      : subject && pick && named(selection.nameOf(pick));
  const text = name
    ? [
        "Heat map of ",
        name,
        ...(heat?.words ? [" with ", quoted(heat.words)] : []),
        `: ${heat?.summary(lossOf(player.state))}`,
      ]
    : [(pick && selection.progressOf(history)) || "Select a body for its heat map"];
  const key = find("heat-key", HTMLElement);
  key.hidden = !heatOf;
  setChildren(key, [make("span", "", ...text)]);
  setPressed("heat", Boolean(heatOf));
}

/** @param {Stage} stage */
export function drawStatus({ player, selection, layers, following }) {
  const { world, scene, state, source } = player;
  const status = statusOf(state);
  drawNotice(player, status);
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
