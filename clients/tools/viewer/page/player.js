// Does what the state machine asks for. It jumps by reading a state, and plays by streaming ticks
// ahead of the playhead.

import { Refusal, watchForSilence } from "viewer/api.js";
import { START, isReadable, next } from "viewer/machine.js";
import { Scene } from "viewer/scene.js";

/** @import { Event, Goal, Lost } from "./machine.js" */
/** @import * as T from "./types.js" */

/** Past this many bodies and contacts, only a paused tick is read in detail. */
const DETAILED_SIZE = 1000;
/** Roughly how many bodies, times ticks, one request asks for. */
const PAGE_SIZE = 200_000;
/** How long a frame may spend applying ticks. */
const APPLY_MS = 10;
const LIVE_POLL_MS = 100;
const IDLE_POLL_MS = 500;
/** How far live play stays behind the latest tick, so that it never runs dry between reads. */
const LIVE_LAG_S = 0.25;
const LARGE_LIVE_LAG_S = 0.9;
/** When the scene is this much further behind than jumps leave it, it jumps again. */
const JUMP_S = 0.5;
/** A game has stopped when it has made no tick for this long, and has missed a few. */
const SILENCE_MS = 2000;
const MISSED_TICKS = 3;
/** A running log may lose its oldest tick at any moment, so reads start this much later. */
const PRUNING_LEAD_S = 2;

/** @type {Record<string, Lost>} */
const LOSSES = { unreachable: "disconnected", no_world: "missing", dropped: "dropped" };

export class Player {
  state = START;
  /** @type {T.World | undefined} */
  world;
  /** @type {Scene | undefined} */
  scene;
  speed = 1;
  /** In ticks: 7.5 is halfway through tick 8. */
  playhead = 0;
  /**
   * The ticks that follow the scene's.
   * @type {T.Tick[]}
   */
  #ahead = [];
  #jumping = false;
  #streaming = false;
  #lastJumpS = 0;
  #lastStreamMs = 0;
  #lastGrowthMs = -Infinity;
  /** @type {Promise<void> | undefined} */
  #polling;

  /** @param {T.Source} source @param {() => void} changed */
  constructor(source, changed) {
    this.source = source;
    this.changed = changed;
  }

  /** The tick that is on its way, or else the one on show. Steps count from here. */
  get target() {
    return this.state.goal?.tick ?? this.state.shown ?? 0;
  }

  get isPaused() {
    return this.state.mode === "paused";
  }

  /** How far through the scene's tick the playhead is, from 0 to 1. */
  get share() {
    if (this.isPaused || !this.scene) return 1;
    return Math.min(1, Math.max(0, this.playhead - this.scene.tick + 1));
  }

  get #lagS() {
    return (this.scene?.size ?? 0) > DETAILED_SIZE ? LARGE_LIVE_LAG_S : LIVE_LAG_S;
  }

  /** @param {Event} event */
  send(event) {
    const before = this.state;
    this.state = next(before, event);
    if (JSON.stringify(before) !== JSON.stringify(this.state)) this.changed();
  }

  /** @param {number} tick @param {boolean} isNamed whether to say so if the log does not have it */
  seek(tick, isNamed = true) {
    const whole = Math.round(tick);
    this.send({ type: "seek", goal: { tick: whole, asked: isNamed ? whole : undefined } });
  }

  /** @param {string} text */
  tell(text) {
    this.send({ type: "note", text });
  }

  /** Keeps `world` current for as long as the page lives. */
  async watch() {
    for (;;) {
      await this.#poll();
      const { mode, match } = this.state;
      const eager = mode === "following" && match === "running" && !document.hidden;
      await new Promise((resolve) => setTimeout(resolve, eager ? LIVE_POLL_MS : IDLE_POLL_MS));
    }
  }

  /**
   * Call once a frame.
   * @param {number} seconds since the last call
   */
  advance(seconds) {
    const { world, scene, state } = this;
    if (!world || !isReadable(state) || this.#jumping) return;
    if (state.goal) return void this.#jump(state.goal);
    if (!scene || this.isPaused) return;

    const pace = world.rate * (state.mode === "following" ? 1 : this.speed);
    const before = this.playhead;
    this.#movePlayhead(pace, seconds);
    const deadline = performance.now() + APPLY_MS;
    while (scene.tick < this.playhead && performance.now() < deadline) {
      const record = this.#ahead.shift();
      if (!record) break;
      scene.apply(record);
    }

    // At an ordinary speed every tick is shown, however long that takes.
    if (state.mode === "playing" && this.speed <= 1)
      this.playhead = Math.min(this.playhead, scene.tick + 1);
    else if (this.playhead - scene.tick > 2 + pace * (this.#lagS + JUMP_S + 2 * this.#lastJumpS))
      this.send({ type: "behind", tick: Math.ceil(this.playhead) });
    this.send({ type: "shown", tick: scene.tick });
    void this.#stream(scene);
    if (this.playhead !== before) this.changed();
  }

  /** @param {number} pace ticks a second @param {number} seconds */
  #movePlayhead(pace, seconds) {
    const { last, mode } = this.state;
    // Live play runs faster the further it is behind, and so settles at the world's own pace.
    const chase = Math.max(pace / 4, (last - this.playhead) / this.#lagS);
    const ticks = mode === "following" ? chase * Math.min(seconds, LIVE_LAG_S) : pace * seconds;
    this.playhead = Math.min(last, this.playhead + ticks);
  }

  /** One at a time, so that an old answer never follows a newer. */
  #poll() {
    return (this.#polling ??= this.#describe().finally(() => (this.#polling = undefined)));
  }

  async #describe() {
    try {
      this.#setWorld(await watchForSilence(this.source.world(), (silence) => this.#lose(silence)));
    } catch (error) {
      this.#lose(Refusal.from(error));
    }
  }

  /** @param {Refusal} refusal */
  #lose({ code, message }) {
    if (code !== "busy")
      this.send({ type: "lost", match: LOSSES[code] ?? "unreadable", reason: message });
  }

  /** @param {T.World} world */
  #setWorld(world) {
    const old = this.world;
    const { first: oldest, last, finished, rate } = world;
    // The daemon's clock may differ from this one, so its time serves only until a tick is seen.
    if (!old && world.isLoaded)
      this.#lastGrowthMs = performance.now() - Math.abs(Date.now() - world.lastMs);
    if (old && last > old.last) this.#lastGrowthMs = performance.now();
    const silenceMs = Math.max(SILENCE_MS, (1000 * MISSED_TICKS) / rate);
    const isRunning = performance.now() - this.#lastGrowthMs < silenceMs;
    const lead =
      isRunning && world.isPruned ? Math.min(PRUNING_LEAD_S * rate, (last - oldest) / 2) : 0;
    const first = oldest + Math.floor(lead);
    this.world = { ...world, first };
    this.send({
      type: "described",
      match: finished ? "finished" : isRunning ? "running" : "stopped",
      oldest,
      first,
      last,
      canGrow: !finished && (isRunning || this.source.isDaemon),
      isNewEpoch: old?.epoch !== world.epoch,
    });
    if (JSON.stringify(old) !== JSON.stringify(this.world)) this.changed();
  }

  /**
   * Most reads fail because the match has changed, and then the machine knows what to do.
   * @param {unknown} error
   * @param {number} tick
   */
  async #recover(error, tick) {
    const refusal = Refusal.from(error);
    if (refusal.code === "unreachable") return this.#lose(refusal);
    await this.#polling;
    await this.#poll();
    const { first, last } = this.state;
    if (isReadable(this.state) && tick >= first && tick <= last && refusal.code !== "busy")
      this.send({ type: "failed", reason: refusal.message });
  }

  /**
   * Seeks that come meanwhile share the next jump.
   * @param {Goal} goal
   */
  async #jump(goal) {
    const { tick } = goal;
    const startedMs = performance.now();
    this.#jumping = true;
    try {
      const scene = new Scene(await this.source.stateBefore(tick));
      const detailed = this.isPaused || scene.size <= DETAILED_SIZE;
      while (scene.tick < tick)
        for (const record of await this.#read(scene.tick + 1, tick, detailed)) scene.apply(record);
      [this.scene, this.playhead, this.#ahead] = [scene, tick, []];
      this.send({ type: "shown", tick, goal });
    } catch (error) {
      await this.#recover(error, tick);
    }
    this.#lastJumpS = (performance.now() - startedMs) / 1000;
    this.#jumping = false;
    this.changed();
  }

  /** @param {Scene} scene */
  async #stream(scene) {
    const { size } = scene;
    const { oldest, last, goal } = this.state;
    const page = Math.max(2, Math.min(300, Math.floor(PAGE_SIZE / (size + 1))));
    const from = scene.tick + this.#ahead.length + 1;
    if (this.#streaming || goal || from < oldest || from > last || this.#ahead.length > 2 * page)
      return;
    // Each read has a cost of its own, so the newest ticks are left to gather.
    const isEarly = performance.now() - this.#lastStreamMs < (1000 * this.#lagS) / 3;
    if (isEarly && from + page > last) return;
    this.#lastStreamMs = performance.now();
    this.#streaming = true;
    try {
      const records = await this.#read(
        from,
        Math.min(last, from + page - 1),
        size <= DETAILED_SIZE,
      );
      if (this.scene === scene) this.#ahead.push(...records);
    } catch (error) {
      if (this.scene === scene) await this.#recover(error, from);
    }
    this.#streaming = false;
  }

  /** @param {number} from @param {number} to @param {boolean} detailed */
  async #read(from, to, detailed) {
    const records = await this.source.ticks(from, to, detailed);
    if (records[0]?.tick !== from) throw new Error(`tick ${from} is not in the log`);
    return records;
  }
}
