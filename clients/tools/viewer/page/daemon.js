// One match, read from a daemon.

import { Api, Refusal } from "viewer/api.js";
import { listMatches } from "viewer/matches.js";
import { joinTicks, ticksOf } from "viewer/packed.js";

/** @import * as T from "./types.js" */

const EDITS = "moved despawned spawned changed cells".split(" ");
const LEAN = [...EDITS, ..."time_ms begin end velocities".split(" ")];
const DETAILED = [
  ...LEAN,
  ..."continue hits crushed ground paths commands queries results".split(" "),
];

/** @implements {T.Source} */
export class Daemon {
  #page;
  #quick;
  #slow;
  /** What the daemon calls the world. An archive's copy is named by its uid. */
  #name = "";
  /** @type {number | undefined} */
  #cellSize;
  /** Whether another match has taken this one's name. */
  hasSuccessor = false;

  /** @param {T.Page} page @param {T.MatchLink} link */
  constructor(page, { name, uid }) {
    const isFixed = !page.hasList || (!name && !uid);
    const isArchive = page.source === "archive";
    this.#page = page;
    this.#quick = new Api(page.key, false);
    this.#slow = new Api(page.key, true);
    this.isDaemon = page.source === "daemon";
    this.name = isFixed && !isArchive ? page.world : name;
    this.uid = isFixed && isArchive ? page.world : uid;
  }

  /** @param {object} request */
  #about(request) {
    return { ...request, world: this.#name, uid: this.uid };
  }

  async #locate() {
    const isArchive = this.#page.source === "archive";
    if (this.#page.hasList && (!this.name || (isArchive && !this.uid))) {
      const found = (await listMatches(this.#slow, {})).findLast(({ name, uid }) =>
        this.uid ? uid === this.uid : name === this.name,
      );
      if (!found?.uid) throw new Refusal("dropped", "No match here has that name or uid.");
      [this.name, this.uid] = [found.name, found.uid];
    }
    if (isArchive) await this.#slow.call("fetch", { uid: this.uid });
    this.name ||= this.uid;
    this.#name = isArchive ? this.uid : this.name;
  }

  /** @returns {Promise<T.World>} */
  async world() {
    if (!this.#name) await this.#locate();
    /** @type {{worlds: T.Match[]}} */
    const { worlds } = await this.#quick.call("worlds", { name: this.#name });
    const [match] = worlds;
    if (match?.error) throw new Refusal(match.error.code, match.error.message);
    this.uid ||= match?.uid ?? "";
    this.hasSuccessor = Boolean(match) && match?.uid !== this.uid;
    if (!this.uid) throw new Refusal("no_world", "It will appear here once a game opens it.");
    if (!match || this.hasSuccessor) {
      const fate = match ? "Another match has its name now." : "Its log has been deleted or moved.";
      throw new Refusal("dropped", fate);
    }
    /** @type {{first_tick: number, tick: number, epoch: string}} */
    const now = await this.#quick.call("state", this.#about({ ids: [] })).catch((error) => {
      // It went between the two requests, and the next poll says how.
      const { code, message } = Refusal.from(error);
      throw new Refusal(code === "no_world" || code === "conflict" ? "busy" : code, message);
    });
    // A tick in which nothing moved used no cells, so the last size stands.
    this.#cellSize = match.hash_cell_size || this.#cellSize;
    const first = Math.min(now.tick, Math.max(1, now.first_tick));
    return { ...worldOf(match, first, now.tick), epoch: now.epoch, cellSize: this.#cellSize };
  }

  /** @param {Api} api @param {number} at @param {T.Id[]} [ids] @returns {Promise<T.State>} */
  async #stateBefore(api, at, ids) {
    /** @type {T.State[]} */
    const all = await api.pages("state", this.#about({ at, before: true, ids }));
    return {
      tick: Math.max(0, at - 1),
      hash: all[0]?.hash ?? "",
      bodies: all.flatMap((page) => page.bodies),
      contacts: all.flatMap((page) => page.contacts),
    };
  }

  /** @type {T.Source["stateBefore"]} */
  stateBefore(tick) {
    return this.#stateBefore(this.#quick, tick);
  }

  /** @type {T.Source["ticks"]} */
  async ticks(from, to, detailed) {
    const request = this.#about({ from, to, packed: true, want: detailed ? DETAILED : LEAN });
    /** @type {T.TicksPage[]} */
    const all = await this.#quick.pages("ticks", request, (page) => page.ticks.length > 0);
    return all.flatMap(ticksOf);
  }

  /** @type {T.Source["follow"]} */
  async follow(ids, from, to) {
    // A child's position is given from its parent's, so ancestors are read too.
    const family = new Set(ids);
    /** @type {T.State} */
    const state = { tick: from - 1, hash: "", bodies: [], contacts: [] };
    /** @type {T.Tick[]} */
    let ticks = [];
    for (const body of family) {
      const request = this.#about({ from, to, body, packed: true, want: [...EDITS, "paths"] });
      /** @type {T.TicksPage[]} */
      const pages = await this.#slow.pages("ticks", request);
      const own = pages.flatMap(ticksOf);
      const { bodies } = await this.#stateBefore(this.#slow, from, [body]);
      const forms = bodies.concat(own.flatMap(({ spawned, changed }) => spawned.concat(changed)));
      for (const { parent } of forms) if (parent !== undefined) family.add(parent);
      state.bodies.push(...bodies);
      ticks = ticks.concat(own);
    }
    return { state, ticks: joinTicks(ticks) };
  }

  /** @type {NonNullable<T.Source["sample"]>} */
  sample(body, from, to, every) {
    return this.#slow.list("track", this.#about({ body, from, to, every }));
  }

  /** @type {T.Source["lives"]} */
  lives(from, to, present) {
    return this.#slow.list("lives", this.#about({ from, to, present }));
  }

  /** @type {T.Source["marks"]} */
  marks(from, to, type) {
    return this.#slow.list("marks", this.#about({ from, to, type, positions: type !== undefined }));
  }

  /** @type {T.Source["contacts"]} */
  contacts(of, from, to) {
    return this.#slow.list("contacts", this.#about({ ...of, from, to }));
  }

  /** @type {T.Source["density"]} */
  density(from, to, buckets) {
    return this.#slow.list("timeline", this.#about({ from, to, buckets }), "buckets");
  }

  /** @type {T.Source["explain"]} */
  explain(a, b, at) {
    return this.#quick.call("explain", this.#about({ a, b, at }));
  }
}

/** @param {T.Match} match @param {number} first @param {number} last @returns {T.World} */
export function worldOf({ tick_rate, down, labels = {}, finished, loaded, last_ms }, first, last) {
  return {
    first,
    last,
    rate: tick_rate ?? 1,
    down,
    labels,
    finished: Boolean(finished),
    isLoaded: Boolean(loaded),
    isPruned: first > 1,
    lastMs: last_ms ?? 0,
  };
}
