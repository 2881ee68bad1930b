// The selected body or pair, and what has been read about it.

/** @import { Player } from "./player.js" */
/** @import { Body } from "./scene.js" */
/** @import * as T from "./types.js" */

/** How far the trail and the list of contacts reach from the playhead. */
const REACH_S = 4;
const MOST_TICKS = 1000;
/** Reading a track costs about its ticks times the world's size, so a large world gets less. */
const MOST_WORK = 1_000_000;
/** During play, a question rests this many times as long as it took, to leave room for ticks. */
const REST = 8;

/**
 * One question that keeps changing. At most one is in flight, and only the latest is asked next.
 * @template Answer
 */
class Question {
  /** @type {Answer | undefined} */
  answer;
  error = "";
  /** What `answer` or `error` is about. */
  key = "";
  #waiting = false;
  restsUntilMs = 0;

  /** @param {() => void} changed */
  constructor(changed) {
    this.changed = changed;
  }

  /** @param {string} key @param {() => Promise<Answer>} ask */
  async update(key, ask) {
    if (this.#waiting || key === this.key) return;
    const startedMs = performance.now();
    this.#waiting = true;
    try {
      [this.answer, this.error] = [await ask(), ""];
    } catch (error) {
      [this.answer, this.error] = [undefined, error instanceof Error ? error.message : ""];
    }
    this.key = key;
    this.restsUntilMs = startedMs + REST * (performance.now() - startedMs);
    this.#waiting = false;
    this.changed();
  }

  /**
   * The answer, if its key starts so.
   * @param {string} prefix
   */
  about(prefix) {
    return this.key.startsWith(prefix) ? this.answer : undefined;
  }
}

export class Selection {
  /**
   * None, one, or two to explain.
   * @type {T.Id[]}
   */
  ids = [];
  /** @type {Question<{track: T.Waypoint[], contacts: T.Span[]}>} */
  #history;
  /** @type {Question<T.Fields | undefined>} */
  #fields;
  /** @type {Question<T.Explanation>} */
  #explanation;
  /** @type {T.Waypoint[]} */
  #seen = [];
  /** @type {Body | undefined} */
  #seenBody;

  /** @param {Player} player @param {() => void} changed */
  constructor(player, changed) {
    this.player = player;
    this.changed = changed;
    this.#history = new Question(changed);
    this.#fields = new Question(changed);
    this.#explanation = new Question(changed);
  }

  /** @param {T.Id[]} ids */
  set(...ids) {
    this.ids = [...new Set(ids)];
    this.changed();
  }

  /**
   * Pairs a body with the one that was selected first.
   * @param {T.Id} id
   */
  pairWith(id) {
    this.set(...this.ids.slice(0, 1), id);
  }

  /** @param {{a: T.Id, b: T.Id, begin: number}} contact */
  showBegin({ a, b, begin }) {
    this.set(...(this.ids[0] === b ? [b, a] : [a, b]));
    this.player.seek(begin);
  }

  get bodies() {
    return this.ids.flatMap((id) => this.player.scene?.bodies.get(id) ?? []);
  }

  get #subject() {
    return `${this.ids[0]} `;
  }

  get #moment() {
    return `${this.ids.join(" ")} at ${this.player.scene?.tick} ${this.player.scene?.hash}`;
  }

  get #reach() {
    const { world, scene } = this.player;
    const affordable = MOST_WORK / 2 ** Math.ceil(Math.log2((scene?.size ?? 0) + 1));
    return Math.ceil(Math.min(MOST_TICKS, affordable, REACH_S * (world?.rate ?? 1)));
  }

  /** The first body's way here. */
  get trail() {
    const { playhead } = this.player;
    const track = this.#history.about(this.#subject)?.track ?? [];
    const known = track.at(-1)?.[0] ?? 0;
    const all = track.concat(this.#seen.filter(([tick]) => tick > known));
    const oldest = playhead - this.#reach;
    return all.filter(([tick]) => tick <= playhead && tick >= oldest);
  }

  /** Call once a frame. It carries the trail on from where the track that was read ends. */
  notePlace() {
    const { scene, mode } = this.player;
    const body = scene?.bodies.get(this.ids[0] ?? -1);
    if (body !== this.#seenBody || mode === "paused") this.#seen = [];
    this.#seenBody = body;
    if (!scene || !body || this.#seen.at(-1)?.[0] === scene.tick) return;
    this.#seen = [...this.#seen.slice(-MOST_TICKS), [scene.tick, body.endX, body.endY]];
  }

  /** The first body's contacts around now; with a pair, only theirs. Undefined until read. */
  get contacts() {
    const [, other] = this.ids;
    const all = this.#history.about(this.#subject)?.contacts;
    return all?.filter(({ a, b }) => other === undefined || a === other || b === other);
  }

  /** A playing scene does not follow every field, such as `ttl`, so a paused one asks. */
  get fields() {
    return this.#fields.about(this.#moment) ?? this.bodies[0]?.fields;
  }

  get explanation() {
    const { key, answer, error } = this.#explanation;
    return key === this.#moment ? (answer ?? error) : undefined;
  }

  /** Asks for whatever has gone out of date. */
  refresh() {
    const { source, scene, world, mode, trouble } = this.player;
    const [id, other] = this.ids;
    if (id === undefined || !scene || !world || trouble || world.last === 0) return;

    const reach = this.#reach;
    const middle = Math.round(scene.tick / reach) * reach;
    const from = Math.max(1, world.first, middle - 2 * reach);
    const to = Math.min(world.last, middle + 2 * reach);
    const still = mode === "paused" || scene.tick === world.last;
    if (still || performance.now() > this.#history.restsUntilMs)
      void this.#history.update(`${this.#subject}${world.epoch} ${middle} ${to}`, async () => ({
        track: await source.track(id, from, to),
        contacts: await source.contacts({ body: id }, from, to),
      }));

    if (still && other === undefined)
      void this.#fields.update(this.#moment, () => source.fields(id, scene.tick));
    if (still && other !== undefined)
      void this.#explanation.update(this.#moment, () => source.explain(id, other, scene.tick));
  }
}
