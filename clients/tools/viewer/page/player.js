// Moves a scene through time. It streams ticks ahead of the playhead, and jumps by reading a state.

import { Scene } from "viewer/scene.js";

/** @import * as T from "./types.js" */

/** Past this many bodies and contacts, only a paused tick is read in detail. */
const DETAILED_SIZE = 1000;
/** Roughly how many bodies, times ticks, one request asks for. */
const PAGE_SIZE = 200_000;
/** How long a frame may spend applying ticks. */
const APPLY_MS = 10;
const LIVE_POLL_MS = 100;
const IDLE_POLL_MS = 700;
/** How far live play stays behind the latest tick, so that it never runs dry between reads. */
const LIVE_LAG_S = 0.25;
const LARGE_LIVE_LAG_S = 0.9;
/** When the scene is this much further behind than jumps leave it, it jumps again. */
const JUMP_S = 0.5;
/** A poll with no answer by now is shown as a lost daemon. */
const PATIENCE_MS = 4000;

export class Player {
  /** @type {T.World | undefined} */
  world;
  /** @type {Scene | undefined} */
  scene;
  /** @type {"paused" | "playing" | "live"} */
  mode = "paused";
  speed = 1;
  /** In ticks: 7.5 is halfway through tick 8. */
  playhead = 0;
  /**
   * Why the daemon cannot be read just now.
   * @type {(Error & {code?: string}) | undefined}
   */
  trouble;
  /**
   * The ticks that follow the scene's.
   * @type {T.Tick[]}
   */
  #ahead = [];
  #jumping = false;
  #streaming = false;
  #lastJumpS = 0;
  #lastStreamMs = 0;
  /** The scene must be read again, whatever its tick. */
  #stale = true;

  /** @param {T.Source} source @param {() => void} changed */
  constructor(source, changed) {
    this.source = source;
    this.changed = changed;
  }

  /** The tick that is on show, or on its way. */
  get tick() {
    return Math.ceil(this.playhead);
  }

  /** How far through the scene's tick the playhead is, from 0 to 1. */
  get share() {
    if (this.mode === "paused" || !this.scene) return 1;
    return Math.min(1, Math.max(0, this.playhead - this.scene.tick + 1));
  }

  get #lagS() {
    return (this.scene?.size ?? 0) > DETAILED_SIZE ? LARGE_LIVE_LAG_S : LIVE_LAG_S;
  }

  get isLoading() {
    return this.mode === "paused" && (this.#stale || this.#jumping);
  }

  /** Keeps `world` current for as long as the page lives. */
  async watch() {
    for (;;) {
      const silence = Object.assign(new Error("The daemon is not answering"), {
        code: "unreachable",
      });
      const patience = setTimeout(() => this.#fail(silence), PATIENCE_MS);
      try {
        this.#setWorld(await this.source.world());
      } catch (error) {
        this.#fail(error);
      }
      clearTimeout(patience);
      const eager = this.mode === "live" && !this.trouble && !document.hidden;
      await new Promise((resolve) => setTimeout(resolve, eager ? LIVE_POLL_MS : IDLE_POLL_MS));
    }
  }

  /**
   * Pauses at a tick.
   * @param {number} tick
   */
  seek(tick) {
    this.mode = "paused";
    this.#moveTo(tick);
  }

  pause() {
    this.seek(this.mode === "paused" ? this.tick : (this.scene?.tick ?? this.tick));
  }

  play() {
    if (this.world && this.tick >= this.world.last) this.#moveTo(this.world.first);
    this.mode = "playing";
    this.changed();
  }

  goLive() {
    this.mode = "live";
    this.#moveTo(Infinity);
  }

  /**
   * Call once a frame.
   * @param {number} seconds since the last call
   */
  advance(seconds) {
    const { world, scene } = this;
    if (!world || this.trouble || this.#jumping) return;
    if (this.#stale || !scene) return void this.#jump(world);
    if (this.mode === "paused") return;

    const pace = world.rate * (this.mode === "live" ? 1 : this.speed);
    const before = this.playhead + scene.tick;
    this.#movePlayhead(world, pace, seconds);
    const deadline = performance.now() + APPLY_MS;
    while (scene.tick < this.tick && performance.now() < deadline) {
      const next = this.#ahead.shift();
      if (!next) break;
      scene.apply(next);
    }

    // At an ordinary speed every tick is shown, however long that takes.
    if (this.mode === "playing" && this.speed <= 1)
      this.playhead = Math.min(this.playhead, scene.tick + 1);
    else if (this.playhead - scene.tick > 2 + pace * (this.#lagS + JUMP_S + 2 * this.#lastJumpS))
      this.#stale = true;
    if (this.mode === "playing" && scene.tick >= world.last) this.pause();
    void this.#stream(world, scene);
    if (this.playhead + scene.tick !== before) this.changed();
  }

  /** @param {T.World} world @param {number} pace ticks a second @param {number} seconds */
  #movePlayhead({ last }, pace, seconds) {
    // Live play runs faster the further it is behind, and so settles at the world's own pace.
    const chase = Math.max(pace / 4, (last - this.playhead) / this.#lagS);
    const ticks = this.mode === "live" ? chase * Math.min(seconds, LIVE_LAG_S) : pace * seconds;
    this.playhead = Math.min(last, this.playhead + ticks);
  }

  /** @param {number} tick */
  #moveTo(tick) {
    const { first = 0, last = Infinity } = this.world ?? {};
    this.playhead = Math.max(first, Math.min(last, Math.round(tick)));
    this.#stale = true;
    this.changed();
  }

  /** @param {T.World} world */
  #setWorld(world) {
    const old = this.world;
    const resumed = this.trouble || old?.epoch !== world.epoch;
    this.world = world;
    this.trouble = undefined;
    // After a restart, ticks may have been undone and made again.
    if (resumed || this.tick < world.first || this.tick > world.last)
      this.#moveTo(this.mode === "live" ? world.last : this.tick);
    else if (JSON.stringify(old) !== JSON.stringify(world)) this.changed();
  }

  /** @param {unknown} error */
  #fail(error) {
    this.trouble = error instanceof Error ? error : new Error(String(error));
    this.changed();
  }

  /**
   * Reads the scene at the playhead. Seeks that come meanwhile share the next jump.
   * @param {T.World} world
   */
  async #jump(world) {
    const { source, tick } = this;
    const startedMs = performance.now();
    this.#jumping = true;
    this.#stale = false;
    try {
      // The oldest tick of a pruned log has no state before it, and is shown at rest.
      const before = await source.state(Math.max(0, tick - 1)).catch((error) => {
        if (tick > world.first) throw error;
        return source.state(tick);
      });
      const scene = new Scene(before);
      const detailed = this.mode === "paused" || scene.size <= DETAILED_SIZE;
      while (scene.tick < tick)
        for (const record of await this.#read(scene.tick + 1, tick, detailed)) scene.apply(record);
      this.scene = scene;
      this.#ahead = [];
    } catch (error) {
      this.#stale = true;
      this.#fail(error);
    }
    this.#lastJumpS = (performance.now() - startedMs) / 1000;
    this.#jumping = false;
    this.changed();
  }

  /** @param {T.World} world @param {Scene} scene */
  async #stream(world, scene) {
    const { size } = scene;
    const page = Math.max(2, Math.min(300, Math.floor(PAGE_SIZE / (size + 1))));
    const from = scene.tick + this.#ahead.length + 1;
    if (this.#streaming || this.#stale || from > world.last || this.#ahead.length > 2 * page)
      return;
    // Each read has a cost of its own, so the newest ticks are left to gather.
    const isEarly = performance.now() - this.#lastStreamMs < (1000 * this.#lagS) / 3;
    if (isEarly && from + page > world.last) return;
    this.#lastStreamMs = performance.now();
    this.#streaming = true;
    try {
      const to = Math.min(world.last, from + page - 1);
      const records = await this.#read(from, to, size <= DETAILED_SIZE);
      if (this.scene === scene) this.#ahead.push(...records);
    } catch (error) {
      this.#fail(error);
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
