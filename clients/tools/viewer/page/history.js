// Every body that the match has had, under each name that it had, and every mark.

import { Scan, firstFrom } from "viewer/scan.js";
import { nameOf } from "viewer/scene.js";

/** @import * as T from "./types.js" */

/**
 * One body. An id that is used again starts another life.
 * @typedef {object} Life
 * @property {T.Id} id
 * @property {number} from
 * @property {number} to the first tick without it
 * @property {boolean} isOlderThanLog
 * @property {Naming[]} namings
 * @property {Life[]} [parts] if it stands for all the lives of its id
 */
/** @typedef {{life: Life, tick: number, kind: T.Kind, tag?: string}} Naming */

const PART_TICKS = 20_000;

/** @template Key, Item @param {Map<Key, Item[]>} lists @param {Key} key @param {Item} item */
function append(lists, key, item) {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** @param {Life} life @param {number} tick */
export function namingAt({ namings }, tick) {
  return namings[Math.max(0, firstFrom(namings, tick + 1) - 1)];
}

export class History {
  /** @type {Map<T.Id, Life[]>} */
  lives = new Map();
  /** @type {Map<string, Naming[]>} */
  tags = new Map();
  /** @type {T.Mark[]} */
  marks = [];
  /** @type {Map<string, T.Mark[]>} */
  marksByType = new Map();
  /** @type {Map<T.Id, T.Mark[]>} */
  #marksByBody = new Map();
  /** @type {Map<T.Id, Life>} */
  #careers = new Map();
  #start;

  /** @param {T.Source} source @param {T.World} world @param {() => void} changed */
  constructor(source, { first, epoch }, changed) {
    const start = Math.max(1, first);
    this.epoch = epoch;
    this.#start = start;
    this.scan = new Scan(
      start,
      async (from, to) => {
        const events = await source.lives(from, to, this.scan.through < start);
        const marks = await source.marks(from, to);
        for (const event of events) this.#addEvent(event);
        for (const mark of marks) this.#addMark(mark);
      },
      changed,
    );
  }

  /**
   * False if it must be read afresh, since ticks may have been undone or pruning has overtaken it.
   * @param {T.World} world
   */
  holdsFor({ epoch, first }) {
    const { through } = this.scan;
    return epoch === this.epoch && (through < this.#start || first <= through + 1);
  }

  /** @param {T.World} world */
  refresh({ first, last }) {
    void this.scan.advance(Math.max(1, first), last, PART_TICKS);
  }

  /**
   * The body that had the id then, or else the last that had it before, or else the first after.
   * @param {T.Id} id
   * @param {number} tick
   */
  lifeAt(id, tick) {
    const lives = this.lives.get(id);
    return lives?.findLast(({ from }) => from <= tick) ?? lives?.[0];
  }

  /**
   * All the lives of an id as one, for a player who respawns.
   * @param {T.Id} id
   */
  allLives(id) {
    const parts = this.lives.get(id);
    const [first] = parts ?? [];
    if (parts && first && !this.#careers.has(id))
      this.#careers.set(id, {
        ...first,
        parts,
        get to() {
          return parts.at(-1)?.to ?? Infinity;
        },
        get namings() {
          return parts.flatMap(({ namings }) => namings);
        },
      });
    return this.#careers.get(id);
  }

  /**
   * A tick at which the body that a mark names had its id. A game marks what the last tick did, so
   * where one body ends and another takes its id in the mark's tick, it means the first.
   * @param {T.Id} id
   * @param {number} tick the mark's
   */
  markedAt(id, tick) {
    return this.lifeAt(id, tick - 1)?.to === tick ? tick - 1 : tick;
  }

  /** @param {T.Id} id @param {number} tick */
  nameAt(id, tick) {
    const life = this.lifeAt(id, tick);
    return nameOf({ id, ...(life && namingAt(life, tick)) });
  }

  /**
   * A mark may name a body that is gone, as one of its death does, so a body keeps its id's marks
   * until another takes the id. If that is in the tick of its own end, that tick's marks are both's.
   * @param {Life} life
   */
  marksOf(life) {
    return (this.#marksByBody.get(life.id) ?? []).filter(
      ({ tick }) => life.parts || tick === life.to || this.lifeAt(life.id, tick) === life,
    );
  }

  /** @param {number} tick */
  marksAt(tick) {
    return this.marks.slice(firstFrom(this.marks, tick), firstFrom(this.marks, tick + 1));
  }

  /** @param {T.LifeEvent} event */
  #addEvent([tick, id, event, kind = "actor", tag]) {
    if (event === "present" || event === "spawned") {
      const isOlderThanLog = event === "present";
      append(this.lives, id, { id, from: tick, to: Infinity, isOlderThanLog, namings: [] });
    }
    const life = this.lives.get(id)?.at(-1);
    if (!life) return;
    if (event === "despawned") return void (life.to = tick);
    const before = life.namings.at(-1);
    if (before?.kind === kind && before.tag === tag) return;
    const naming = { life, tick, kind, tag };
    life.namings.push(naming);
    if (tag !== undefined) append(this.tags, tag, naming);
  }

  /** @param {T.Mark} mark */
  #addMark(mark) {
    this.marks.push(mark);
    append(this.marksByType, mark.type, mark);
    for (const id of new Set(mark.bodies)) append(this.#marksByBody, id, mark);
  }
}
