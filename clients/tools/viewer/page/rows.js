// What the side panel is made of.

import { dot, make, named, quoted } from "viewer/dom.js";
import { INK } from "viewer/palette.js";
import { folded, grouped, shown, visible } from "viewer/text.js";

/** @import { History } from "./history.js" */
/** @import { Player } from "./player.js" */
/** @import { Selection } from "./selection.js" */
/** @import { Mark, Name, Span } from "./types.js" */
/** @typedef {Node | string} Content */

/** @param {Content[]} content */
export function hint(...content) {
  return make("p", "dim", ...content);
}

/** @param {Content[]} title @param {HTMLElement[]} content */
export function section(title, ...content) {
  return content.length ? [make("section", "", make("h3", "", ...title), ...content)] : [];
}

/** @param {Content[]} items @param {string} separator */
export function joined(items, separator) {
  return items.flatMap((item, index) => (index ? [separator, item] : [item]));
}

/**
 * Leaves out what is undefined.
 * @param {Record<string, unknown>} values
 */
export function table(values) {
  const known = Object.entries(values).filter(([, value]) => value !== undefined && value !== null);
  const cells = known.flatMap(([name, value]) => [
    make("dt", "", name),
    make("dd", "", value instanceof Node ? value : shown(value)),
  ]);
  return make("dl", "", ...cells);
}

/** @param {string} colour @param {Content[]} name @param {string} detail @param {() => void} act */
export function row(colour, name, detail, act) {
  const parts = [dot(colour), make("span", "name", ...name), make("span", "dim", detail)];
  return Object.assign(make("button", "row", ...parts), { onclick: act });
}

/**
 * Says so on the row of something that can no longer be gone to.
 * @param {HTMLElement} element a row
 * @param {Player} player
 * @param {number} tick
 * @param {number} lastTick of a contact, whose later ticks may be kept
 */
export function markIfGone(element, { state, world }, tick, lastTick = tick) {
  if (tick >= state.oldest) return element;
  const fate = world?.isExcerpt ? "not exported" : "pruned";
  const isWhole = lastTick < state.oldest;
  element.classList.toggle("gone", isWhole);
  element.lastElementChild?.append(` · ${isWhole ? "" : "begin "}${fate}`);
  return element;
}

/** @param {Pick<Span, "begin" | "end">} span */
export function spanText({ begin, end }) {
  return end === null ? `from ${grouped(begin)}` : `${grouped(begin)} – ${grouped(end)}`;
}

/** @param {unknown} value @returns {[unknown, unknown][] | undefined} */
function branchesOf(value) {
  return value instanceof Map || Array.isArray(value) ? [...value.entries()] : undefined;
}

/** @param {unknown} value */
function leafText(value) {
  if (typeof value === "string") return visible(JSON.stringify(value));
  if (value instanceof Map) return "{}";
  if (Array.isArray(value)) return "[]";
  if (!(value instanceof Uint8Array)) return Object.is(value, -0) ? "-0" : String(value);
  return `bytes ${Array.from(value, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

/**
 * A mark's data on one line, for searching.
 * @param {unknown} value
 * @returns {string}
 */
function dataText(value) {
  const branches = branchesOf(value);
  if (!branches) return typeof value === "string" ? value : leafText(value);
  const isMap = value instanceof Map;
  return branches.map(([key, item]) => (isMap ? `${key}=` : "") + dataText(item)).join(" ");
}

/** @param {Name} name */
export const nameText = ({ word, id }) => `${word}#${id}`;

/**
 * What a search of the marks looks through.
 * @param {History} history
 * @param {Mark} mark
 */
export function markText(history, { tick, type, bodies = [], data }) {
  const names = bodies.map((id) => nameText(history.nameAt(id, history.markedAt(id, tick))));
  return folded([type, ...names, dataText(data ?? "")].join(" "));
}

/** @param {Content[]} label @param {unknown} value @returns {HTMLElement} */
function tree(label, value) {
  const branches = branchesOf(value);
  if (!branches?.length) return make("div", "", ...label, make("bdi", "", leafText(value)));
  const size = value instanceof Map ? `{${branches.length}}` : `[${branches.length}]`;
  const children = branches.map(([key, item]) => {
    // Quotes tell the key "1" from the key 1.
    const isWord = typeof key === "string" && /^\p{L}[\p{L}\d_]*$/u.test(key);
    return tree([make("bdi", "dim", isWord ? key : leafText(key)), ": "], item);
  });
  const summary = make("summary", "", ...label, make("span", "dim", size));
  return Object.assign(make("details", "", summary, ...children), { open: true });
}

/** @param {Selection} selection @param {Mark} mark @param {() => void} act */
export function markRow({ history }, { tick, type, bodies = [] }, act) {
  const names = bodies.flatMap((id) =>
    history ? [" ", named(history.nameAt(id, history.markedAt(id, tick)))] : [],
  );
  return row(INK.mark, [quoted(type), ...names], grouped(tick), act);
}

/**
 * All of a mark. Its bodies can be selected from it.
 * @param {Selection} selection
 * @param {Mark} mark
 */
export function markDetail(selection, { tick, bodies = [], data }) {
  const { history } = selection;
  const buttons = bodies.flatMap((id) => {
    if (!history) return [];
    const element = make("button", "", named(history.nameAt(id, history.markedAt(id, tick))));
    element.title = `Select the body that the mark named at tick ${tick}`;
    return Object.assign(element, {
      onclick: () => selection.set({ id, at: history.markedAt(id, tick) }),
    });
  });
  const content = data === undefined || data === null ? [] : [make("div", "tree", tree([], data))];
  return make("div", "detail", ...joined(buttons, " "), ...content);
}
