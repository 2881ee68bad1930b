// The player's states, and every way from one to another. It reads and draws nothing.

import { DROPPED } from "viewer/api.js";
import { grouped } from "viewer/text.js";

/**
 * @typedef {"running" | "stopped" | "finished"} Readable
 * @typedef {"unknown" | "missing" | "dropped" | "disconnected" | "unreadable"} Lost
 * @typedef {"paused" | "playing" | "following"} Mode
 */

/**
 * A tick to jump to. `asked` is the number that the user gave, if they gave one.
 * @typedef {{tick: number, asked?: number}} Goal
 */

/**
 * Why the tick on show is not the one that was asked for.
 * @typedef {{asked?: number, text: string}} Miss
 */

/**
 * @typedef {object} State
 * @property {Readable | Lost} match
 * @property {string} reason why the match is lost
 * @property {number} oldest the oldest tick in the log
 * @property {number} first the oldest that will still be there when it has been read
 * @property {number} last
 * @property {boolean} canGrow whether to wait at the last tick for more
 * @property {Mode} mode
 * @property {Mode} resumes the mode that ends a pause
 * @property {number | undefined} shown the tick of the scene
 * @property {Goal | undefined} goal
 * @property {string} failure why the last goal could not be read
 * @property {string} note stays until the next note, or until the user next moves
 * @property {Miss | undefined} miss stays until the user next moves
 */

/**
 * @typedef {{type: "seek", goal: Goal} | {type: "toggle" | "follow" | "change speed"}} UserEvent
 * @typedef {{type: "described", match: Readable, oldest: number, first: number, last: number,
 *   canGrow: boolean, isNewEpoch: boolean}} Described
 * @typedef {UserEvent | Described
 *   | {type: "lost", match: Lost, reason: string}
 *   | {type: "shown", tick: number, goal?: Goal}
 *   | {type: "behind", tick: number}
 *   | {type: "failed", reason: string}
 *   | {type: "missed", text: string}
 *   | {type: "note", text: string}} Event
 */

/** @type {State} */
export const START = {
  match: "unknown",
  reason: "",
  oldest: 0,
  first: 0,
  last: 0,
  canGrow: false,
  mode: "paused",
  resumes: "playing",
  shown: undefined,
  goal: { tick: 0 },
  failure: "",
  note: "",
  miss: undefined,
};

/** @param {State} state */
export function isReadable({ match }) {
  return match === "running" || match === "stopped" || match === "finished";
}

/**
 * What to say in place of an answer that needs the log. Empty while the log can be read.
 * @param {State} state
 */
export function lossOf(state) {
  if (isReadable(state) || state.match === "unknown") return "";
  return state.match === "dropped" ? DROPPED : "The log cannot be read now";
}

/**
 * The one word for what the user is looking at.
 * @param {State} state
 */
export function statusOf(state) {
  const { match, mode, shown, goal } = state;
  if (!isReadable(state)) return match === "unknown" ? "loading" : match;
  if (state.failure) return "failed";
  if (shown === undefined || (goal && mode === "paused")) return "loading";
  if (state.last === 0) return "empty";
  if (mode === "paused") return shown < state.oldest ? "pruned" : "paused";
  if (mode === "playing") return "playing";
  return match === "running" ? "live" : match;
}

/** @param {State} state @returns {Partial<State>} */
function toggled({ mode, resumes, shown, goal, first, last, canGrow }) {
  if (mode !== "paused") {
    // The tick is read again, since play leaves out a large world's details.
    const reread = shown === undefined || shown < first ? goal : { tick: shown };
    return { mode: "paused", resumes: mode, goal: reread };
  }
  if (resumes === "following" && canGrow) return { mode: "following", goal: { tick: Infinity } };
  const isOver = (goal?.tick ?? shown ?? 0) >= last && !canGrow;
  return { mode: "playing", goal: isOver ? { tick: first } : goal };
}

/** @param {State} state @param {UserEvent} event @returns {Partial<State>} */
function moved(state, event) {
  switch (event.type) {
    case "seek": {
      const resumes = event.goal.tick >= state.last && state.last > 0 ? "following" : "playing";
      return { mode: "paused", resumes, goal: event.goal };
    }
    case "toggle":
      return toggled(state);
    case "follow":
      return { mode: "following", goal: { tick: Infinity } };
    case "change speed":
      return { mode: state.mode === "following" ? "playing" : state.mode, resumes: "playing" };
  }
}

/** @param {State} state @param {Described} event @returns {Partial<State>} */
function described(state, { match, oldest, first, last, canGrow, isNewEpoch }) {
  const { shown = 0, mode } = state;
  // After a restart, ticks may have been undone and made again.
  const isInDoubt = isNewEpoch || !isReadable(state);
  const again =
    mode === "following" ? { tick: Infinity } : shown >= first && { tick: shown, asked: shown };
  const goal = state.goal ?? ((isInDoubt && again) || undefined);
  return { match, oldest, first, last, canGrow, goal, reason: "" };
}

/** @param {State} state @param {Event} event @returns {Partial<State>} */
function changes(state, event) {
  switch (event.type) {
    case "described":
      return described(state, event);
    case "lost":
      return {
        match: event.match,
        reason: event.reason,
        goal: state.shown === undefined ? state.goal : undefined,
      };
    case "shown":
      return { shown: event.tick, goal: state.goal === event.goal ? undefined : state.goal };
    case "behind":
      return { goal: state.goal ?? { tick: event.tick } };
    case "failed":
      return { mode: "paused", resumes: "playing", goal: undefined, failure: event.reason };
    case "note":
      return { note: event.text };
    case "missed":
      return { miss: { text: event.text } };
    default: {
      // Nothing can be drawn from a lost match, so nothing may move.
      if (!isReadable(state) && state.shown !== undefined) return {};
      const miss = event.type === "change speed" ? state.miss : undefined;
      return { failure: "", note: "", miss, ...moved(state, event) };
    }
  }
}

/**
 * Keeps the goal and the play within the log.
 * @param {State} state
 * @returns {Partial<State>}
 */
function keptInLog({ goal, shown, mode, oldest, first, last, canGrow, failure }) {
  if (goal) {
    const tick = Math.max(first, Math.min(last, goal.tick));
    if (tick === goal.tick) return {};
    const { asked } = goal;
    if (asked === undefined || last === 0) return { goal: { tick } };
    // The log may change while this is on show, so it is in the past tense.
    const text =
      `Tick ${grouped(asked)} was not in the log, which had ticks ${grouped(first)} to ` +
      `${grouped(last)}. The nearest was ${grouped(tick)}.`;
    return { goal: { tick, asked }, miss: { asked, text } };
  }
  if (shown === undefined || failure) return {};
  if (shown > last || (shown === 0 && last > 0 && mode === "paused"))
    return { goal: { tick: shown > last ? last : first } };
  if (mode === "following" && shown < oldest - 1) return { goal: { tick: last } };
  if (mode === "playing" && shown < oldest - 1)
    return { goal: { tick: first }, note: "Play has skipped ticks that were pruned." };
  if (mode === "playing" && shown === last)
    return canGrow ? { mode: "following" } : { mode: "paused", goal: { tick: last } };
  return {};
}

/** @param {State} state @param {Event} event @returns {State} */
export function next(state, event) {
  const changed = { ...state, ...changes(state, event) };
  return isReadable(changed) ? { ...changed, ...keptInLog(changed) } : changed;
}
