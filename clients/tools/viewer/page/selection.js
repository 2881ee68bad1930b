// The selected body or pair, and what has been read about it.

import { Approach } from "viewer/approach.js";
import { Refusal } from "viewer/api.js";
import { Heat } from "viewer/heat.js";
import { History, namingAt } from "viewer/history.js";
import { isReadable, lossOf } from "viewer/machine.js";
import { replay } from "viewer/motion.js";
import { nameOf } from "viewer/scene.js";
import { Story } from "viewer/story.js";

/** @import { Player } from "./player.js" */
/** @import { Scan } from "./scan.js" */
/** @import { Body } from "./scene.js" */
/** @import * as T from "./types.js" */

/**
 * Ids are used again, so a body is an id and a tick at which it had it. Without `at`, that is the
 * next tick to be shown.
 * @typedef {{id: T.Id, at?: number, isEveryLife?: boolean}} Pick
 */

/** How far the trail reaches behind the playhead. */
const REACH_S = 4;
const MOST_TICKS = 1000;
/** Reading a trail costs about its ticks times the world's size, so a large world gets less. */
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
      [this.answer, this.error] = [undefined, Refusal.from(error).message];
    }
    this.key = key;
    this.restsUntilMs = startedMs + REST * (performance.now() - startedMs);
    this.#waiting = false;
    this.changed();
  }
}

export class Selection {
  /**
   * None, one, or a pair.
   * @type {Pick[]}
   */
  picks = [];
  /** @type {History | undefined} */
  history;
  /** @type {Story | undefined} */
  story;
  /** @type {Approach | undefined} */
  approach;
  /**
   * What the heat map is of: the selected body, or the marks of a type that have some words.
   * @type {{markType?: string, words?: string} | undefined}
   */
  heatOf;
  /** @type {Heat | undefined} */
  heat;
  /**
   * Set while a jump to the closest approach waits for the answer. Moving on gives it up.
   * @type {{from: number} | undefined}
   */
  #jump;
  /** @type {Question<T.Waypoint[]>} */
  #track;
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
    this.#track = new Question(changed);
    this.#explanation = new Question(changed);
  }

  /** @param {Pick[]} picks */
  set(...picks) {
    const [one, other] = picks;
    this.picks = one && one.id === other?.id ? [one] : picks;
    this.#jump = undefined;
    this.changed();
  }

  /**
   * Pairs a body with the one that was selected first.
   * @param {Pick} pick
   */
  pairWith(pick) {
    const first = this.picks.slice(0, 1);
    this.set(...first, { ...pick, isEveryLife: first[0]?.isEveryLife });
  }

  /**
   * Selects a contact's two bodies, and goes to its begin.
   * @param {{a: T.Id, b: T.Id, begin: number}} contact
   */
  openPair({ a, b, begin }) {
    const ids = this.picks[0]?.id === b ? [b, a] : [a, b];
    this.set(...ids.map((id) => ({ id, at: begin })));
    this.player.seek(begin);
  }

  goToClosest() {
    this.#jump = { from: this.player.target };
    this.changed();
  }

  /**
   * Undefined until that part of the log has been read, and for an id that no body had.
   * @param {Pick | undefined} pick
   */
  lifeOf(pick) {
    const { history } = this;
    if (pick?.at === undefined || !history) return undefined;
    const isRead = history.scan.through >= Math.min(pick.at, this.player.state.last);
    if (!isRead) return undefined;
    return pick.isEveryLife ? history.allLives(pick.id) : history.lifeAt(pick.id, pick.at);
  }

  /**
   * Undefined if it is not in the scene, even where another body has its id.
   * @param {Pick | undefined} pick
   */
  bodyOf(pick) {
    const { scene } = this.player;
    const life = this.lifeOf(pick);
    if (!pick || !scene || (life && (scene.tick < life.from || scene.tick >= life.to))) return;
    return scene.bodies.get(pick.id);
  }

  /**
   * Its name in the tick on show, or else in the nearest tick of its life.
   * @param {Pick} pick
   */
  nameOf(pick) {
    const life = this.lifeOf(pick);
    const naming = life && namingAt(life, this.player.scene?.tick ?? 0);
    return this.bodyOf(pick)?.name ?? nameOf({ id: pick.id, ...naming });
  }

  /**
   * What to tell someone who is waiting for these to be read. Empty once they all have been.
   * @param {({scan: Scan} | undefined)[]} parts
   */
  progressOf(...parts) {
    const progress = parts.map((part) => part?.scan.progress).find(Boolean);
    return progress ? lossOf(this.player.state) || progress : "";
  }

  get bodies() {
    return this.picks.flatMap((pick) => this.bodyOf(pick) ?? []);
  }

  /** A pair's first contact, or if it had none its nearest miss. Undefined until that is known. */
  get closest() {
    const contact = this.story?.entries.find(({ type }) => type === "contact");
    if (contact) return { tick: contact.tick, time: 0, distance: 0, hasTouched: true };
    const { closest, scan } = this.approach ?? {};
    return scan?.isComplete && closest ? { ...closest, hasTouched: false } : undefined;
  }

  get #subject() {
    const [pick] = this.picks;
    return `${pick?.id} ${this.lifeOf(pick)?.from} ${pick?.isEveryLife} `;
  }

  get #moment() {
    const { scene } = this.player;
    return `${this.picks.map(({ id }) => id).join(" ")} at ${scene?.tick} ${scene?.hash}`;
  }

  get #reach() {
    const { world, scene } = this.player;
    const affordable = MOST_WORK / 2 ** Math.ceil(Math.log2((scene?.size ?? 0) + 1));
    return Math.ceil(Math.min(MOST_TICKS, affordable, REACH_S * (world?.rate ?? 1)));
  }

  /** The first body's way here. */
  get trail() {
    const { playhead } = this.player;
    const track = (this.#track.key.startsWith(this.#subject) && this.#track.answer) || [];
    const known = track.at(-1)?.[0] ?? 0;
    const all = track.concat(this.#seen.filter(([tick]) => tick > known));
    const born = this.history?.lifeAt(this.picks[0]?.id ?? 0, playhead)?.from ?? 0;
    const oldest = Math.max(born, playhead - this.#reach);
    return all.filter(([tick]) => tick <= playhead && tick >= oldest);
  }

  /** Call once a frame. It carries the trail on from where the track that was read ends. */
  notePlace() {
    const { scene, isPaused } = this.player;
    const body = this.bodyOf(this.picks[0]);
    if (body !== this.#seenBody || isPaused) this.#seen = [];
    this.#seenBody = body;
    if (!scene || !body || this.#seen.at(-1)?.[0] === scene.tick) return;
    this.#seen = [...this.#seen.slice(-MOST_TICKS), [scene.tick, body.endX, body.endY]];
  }

  get explanation() {
    const { key, answer, error } = this.#explanation;
    return key === this.#moment ? (answer ?? error) : undefined;
  }

  /** Asks for whatever has gone out of date. */
  refresh() {
    const { source, scene, world, state } = this.player;
    if (world && isReadable(state) && !this.history?.holdsFor(world))
      this.history = new History(source, world, this.changed);
    const { history } = this;
    if (!history || !world || !scene) return;
    for (const pick of this.picks) pick.at ??= this.player.target;
    this.#chooseSubjects(history);
    if (!isReadable(state)) return;

    history.refresh(world);
    this.story?.refresh(world);
    if (this.story?.scan.isComplete && this.story.contacts.size === 0)
      this.approach?.refresh(world);
    // They share a queue, and the list is wanted sooner than a finer heat map.
    const isListing = this.story && !this.story.scan.isComplete && !this.story.scan.error;
    if (!isListing || !this.heat?.shown) this.heat?.refresh(world);
    if (this.#jump && this.closest) {
      if (this.#jump.from === this.player.target || !this.player.isPaused)
        this.player.seek(this.closest.tick);
      this.#jump = undefined;
    }
    if (scene.tick >= state.first) this.#askAboutNow(scene.tick);
  }

  /** @param {History} history */
  #chooseSubjects(history) {
    const { source } = this.player;
    const lives = this.picks.map((pick) => this.lifeOf(pick));
    const [life, other] = lives;
    if (!life || lives.includes(undefined)) {
      this.story = this.approach = undefined;
    } else if (life !== this.story?.lives[0] || other !== this.story.lives[1]) {
      this.story = new Story(source, history, other ? [life, other] : [life], this.changed);
      this.approach = other && new Approach(source, this.story, this.changed);
    }
    const subject = this.heatOf && (this.heatOf.markType ?? life);
    const [{ heat }, words] = [this, this.heatOf?.words ?? ""];
    if (subject === undefined) this.heat = undefined;
    else if (subject !== heat?.subject || words !== heat.words || history !== heat.history)
      this.heat = new Heat(source, history, subject, words, this.changed);
  }

  /** @param {number} tick */
  #askAboutNow(tick) {
    const { source, state, world, isPaused } = this.player;
    const [pick, otherPick] = this.picks;
    const [body, other] = [this.bodyOf(pick), this.bodyOf(otherPick)];
    const isStill = isPaused || tick === state.last;
    if (isStill && body && other)
      void this.#explanation.update(this.#moment, () => source.explain(body.id, other.id, tick));

    const life = this.lifeOf(pick);
    if (!body || !life || (!isStill && performance.now() < this.#track.restsUntilMs)) return;
    const reach = this.#reach;
    const middle = Math.round(tick / reach) * reach;
    const from = Math.max(state.first, life.from, middle - 2 * reach);
    const to = Math.min(state.last, life.to - 1, middle + 2 * reach);
    void this.#track.update(`${this.#subject}${world?.epoch} ${middle} ${to}`, async () => {
      /** @type {T.Waypoint[]} */
      const track = [];
      await replay(source, [life.id], from, to, (scene) => {
        const then = scene.bodies.get(life.id);
        if (then) track.push([scene.tick, then.endX, then.endY]);
      });
      return track;
    });
  }
}
