// Finds bodies by id or tag, and contacts by pair hash, in all of history.

import { namingAt } from "viewer/history.js";
import { byId } from "viewer/scene.js";
import { folded, hasPart, parseId } from "viewer/text.js";

/** @import { History, Naming } from "./history.js" */
/** @import { Selection } from "./selection.js" */
/** @import { Span } from "./types.js" */

/**
 * `tick` and `until` are the first tick at which it fitted the search, and the first after those.
 * @typedef {{tick: number, until: number, isExact: boolean} & ({naming: Naming} | {span: Span})}
 *   Result
 */

/** @param {Naming} naming @param {boolean} isExact */
function whileTagged(naming, isExact) {
  const { namings, to } = naming.life;
  const next = namings.find(({ tick, tag }) => tick > naming.tick && tag !== naming.tag);
  return { naming, tick: naming.tick, until: next?.tick ?? to, isExact };
}

/** One that only changes the body's kind has the tag of the one before. @param {Naming} naming */
function isRepeat({ life, tick, tag }) {
  return tick > life.from && tag !== undefined && namingAt(life, tick - 1)?.tag === tag;
}

/**
 * The text is an id, part of a tag, or both, as in `hero#2`. An id that has had just that tag fits
 * exactly under its longer ones too, since a player may be "Ann" and then "[AFK] Ann".
 * @param {History} history
 * @param {string} text
 */
function findBodies(history, text) {
  const part = folded(text);
  const [, word = "", digits = text] = /^(.*)#(\d+)$/s.exec(part) ?? [];
  const id = parseId(digits);
  const [hasWord, hasText] = [hasPart(word), hasPart(part)];
  /** @type {(Result & {naming: Naming})[]} */
  const results = [];
  for (const life of (id !== undefined && history.lives.get(id)) || []) {
    const namings = life.namings.filter(
      (naming) => hasWord(folded(naming.tag ?? naming.kind)) && !isRepeat(naming),
    );
    const [naming] = namings;
    if (word) results.push(...namings.map((one) => whileTagged(one, true)));
    else if (naming) results.push({ naming, tick: life.from, until: life.to, isExact: true });
  }
  const foundById = new Set(results.map(({ naming }) => naming.life));
  const tagged = [...history.tags].filter(([tag]) => hasText(folded(tag)));
  const exact = tagged.flatMap(([tag, namings]) => (folded(tag) === part ? namings : []));
  const exactIds = new Set(exact.map(({ life }) => life.id));
  for (const naming of tagged.flatMap(([, namings]) => namings))
    if (!isRepeat(naming) && !foundById.has(naming.life))
      results.push(whileTagged(naming, exactIds.has(naming.life.id)));
  return results.sort(
    (one, other) =>
      +other.isExact - +one.isExact ||
      one.tick - other.tick ||
      byId(one.naming.life, other.naming.life),
  );
}

export class Search {
  text = "";
  /** @type {Result[]} */
  results = [];
  /** That of the result which was chosen last. */
  index = -1;
  /** @type {{text: string, isPairing: boolean} | undefined} */
  #waiting;
  #failure = "";
  #isAsking = false;

  /** @param {Selection} selection @param {() => void} found */
  constructor(selection, found) {
    this.selection = selection;
    this.found = found;
  }

  get message() {
    const { index, results, text } = this;
    if (this.#waiting) return this.selection.progressOf(this.selection.history) || "Searching…";
    if (this.#failure || !text) return this.#failure;
    return results.length ? `${index + 1} of ${results.length}` : "Nothing found";
  }

  /**
   * Selects what the text names. The same text again gives the next result.
   * @param {string} text
   * @param {boolean} isPairing whether to keep the selected body, and pair the two
   */
  start(text, isPairing) {
    this.#waiting = { text, isPairing };
    void this.refresh();
  }

  clear() {
    [this.text, this.results, this.index] = ["", [], -1];
    [this.#waiting, this.#failure] = [undefined, ""];
  }

  /** A search waits until the history has been read, so that it misses nothing. */
  async refresh() {
    const { history, player, changed } = this.selection;
    const asked = this.#waiting;
    if (!asked || !history?.scan.isComplete || this.#isAsking) return;
    const { text, isPairing } = asked;
    const before = text === this.text ? this.results[this.index] : undefined;
    this.#isAsking = true;
    try {
      const results = (await this.#findContacts(text)).concat(findBodies(history, text));
      if (asked === this.#waiting) {
        [this.text, this.results, this.#failure] = [text, results, ""];
        this.choose(
          before ? this.#after(before) : this.#nearest(player.target, isPairing),
          isPairing,
        );
      }
    } catch (error) {
      this.#failure = error instanceof Error ? error.message : "";
    }
    if (asked === this.#waiting) this.#waiting = undefined;
    this.#isAsking = false;
    changed();
  }

  /** @param {number} index @param {boolean} isPairing */
  choose(index, isPairing) {
    const { selection } = this;
    const { player } = selection;
    const result = this.results[(this.index = index)];
    if (!result) return;
    const isHere = player.target >= result.tick && player.target < result.until;
    if ("span" in result) {
      selection.openPair(result.span);
    } else if (isPairing && selection.picks.length > 0) {
      selection.pairWith({ id: result.naming.life.id, at: result.tick });
      selection.goToClosest();
    } else {
      selection.set({ id: result.naming.life.id, at: result.tick });
      if (!isHere) player.seek(result.tick);
    }
    this.found();
  }

  /** @param {string} text @returns {Promise<Result[]>} */
  async #findContacts(text) {
    const { source, state } = this.selection.player;
    if (!/^[0-9a-f]{16}$/i.test(text) || state.last === 0) return [];
    const spans = await source.contacts({ pair: text.toLowerCase() }, state.first, state.last);
    return spans.map((span) => ({
      span,
      tick: span.begin,
      until: span.end ?? Infinity,
      isExact: true,
    }));
  }

  /**
   * The results are found afresh, since the match may have gone on.
   * @param {Result} before
   */
  #after(before) {
    /** @param {Result} result */
    const keyOf = (result) => ("naming" in result ? result.naming : result.tick);
    const index = this.results.findIndex((result) => keyOf(result) === keyOf(before));
    return (index + 1) % this.results.length;
  }

  /**
   * Of the best results, the nearest in time. For a pair, those that lived with the selected body
   * come first, and of those the ones that touched it.
   * @param {number} now
   * @param {boolean} isPairing
   */
  #nearest(now, isPairing) {
    const { history, story } = this.selection;
    const life = isPairing ? story?.lives[0] : undefined;
    const contacts = life ? [...(story?.contacts.values() ?? [])] : [];
    const touched = new Set(contacts.map(({ other, tick }) => history?.lifeAt(other, tick)));
    const ranked = this.results.map((result, index) => ({
      index,
      ranks: [
        Number(!result.isExact),
        Number(life && (result.tick >= life.to || result.until <= life.from)) || 0,
        Number(!("naming" in result && touched.has(result.naming.life))),
        Math.max(0, result.tick - now, now + 1 - result.until),
      ],
    }));
    ranked.sort((one, other) =>
      one.ranks.reduce((order, rank, i) => order || rank - (other.ranks[i] ?? 0), 0),
    );
    return ranked[0]?.index ?? 0;
  }
}
