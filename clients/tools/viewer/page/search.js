// Finds a body by id or tag, or a contact by pair hash: in this tick, and then in the whole log.

import { parseId } from "viewer/dom.js";

/** @import { Selection } from "./selection.js" */
/** @import { Id, World } from "./types.js" */

const MOST_TAG_BYTES = 64;

/** @param {Selection} selection @param {World} world @param {string} pair */
async function findPair(selection, { first, last }, pair) {
  const { player } = selection;
  const spans = await player.source.contacts({ pair }, Math.max(1, first), last);
  const span = spans.find(({ begin }) => begin > player.tick) ?? spans[0];
  if (!span) return "";
  selection.showBegin(span);
  return `Contact ${spans.indexOf(span) + 1} of ${spans.length}`;
}

/**
 * The bodies of this tick that `text` names: exactly if any, or else in part.
 * @param {Selection} selection
 * @param {string} text
 */
function findHere({ player }, text) {
  const bodies = [...(player.scene?.bodies.values() ?? [])];
  const id = parseId(text);
  const part = text.toLowerCase();
  const exact = bodies.filter((body) => body.id === id || body.fields.tag === text);
  const partial = bodies.filter(({ fields }) => fields.tag?.toLowerCase().includes(part));
  return { exact: exact.map((body) => body.id), partial: partial.map((body) => body.id) };
}

/**
 * The first body that `text` ever named, and when.
 * @param {Selection} selection
 * @param {World} world
 * @param {string} text
 */
async function findInLog({ player: { source } }, { first, last }, text) {
  const fits = new TextEncoder().encode(text).length <= MOST_TAG_BYTES;
  for (const id of [parseId(text), fits ? (await source.tagged(text))[0] : undefined]) {
    const [start] = id === undefined ? [] : await source.track(id, Math.max(1, first), last, 1);
    if (id !== undefined && start) return { id, tick: start[0] };
  }
  return undefined;
}

/**
 * Selects what `text` names, or the next such if it is selected already, and says what it did.
 * @param {Selection} selection
 * @param {string} text
 * @param {boolean} pairing whether to keep the selected body, and pair the two
 * @returns {Promise<{found: boolean, message: string}>}
 */
export async function search(selection, text, pairing) {
  const { world } = selection.player;
  if (!world?.last || !text) return { found: false, message: "" };
  if (/^[0-9a-f]{16}$/i.test(text)) {
    const message = await findPair(selection, world, text.toLowerCase());
    if (message) return { found: true, message };
  }
  /** @param {Id} id */
  const select = (id) => (pairing ? selection.pairWith(id) : selection.set(id));
  const { exact, partial } = findHere(selection, text);
  const past = exact.length ? undefined : await findInLog(selection, world, text);
  if (past) {
    select(past.id);
    if (!pairing) selection.player.seek(past.tick);
    return { found: true, message: `First seen at tick ${past.tick}` };
  }
  const ids = exact.length ? exact : partial;
  const index = (ids.findIndex((id) => id === selection.ids.at(-1)) + 1) % ids.length;
  const id = ids[index];
  if (id === undefined) return { found: false, message: "Nothing found" };
  select(id);
  return { found: true, message: ids.length > 1 ? `${index + 1} of ${ids.length}` : "" };
}
