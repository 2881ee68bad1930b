/**
 * Follows all of a daemon's matches as they come and go, from a place that a token records.
 *
 * 1. `worlds` and the logs are the truth. The streams only save asking for them.
 * 2. Matches are finished here in the order of their `finished_ms` and name, so the last one stands
 *    for all that are over, and the token lists only those that are under way.
 * 3. The token moves as each event is handed over, so it is right at any moment.
 */

import { setTimeout as sleep } from "node:timers/promises";
import { Subscriber } from "zeromq";
import { decode } from "./codec.js";
import type { Connection } from "./connection.js";
import { CollideError, hasCode } from "./errors.js";
import { type Entry, listWorlds } from "./matches.js";
import { type Labels, type Stamp, type Tick, readTick } from "./protocol.js";
import { FIELDS, type StreamName, type TicksPage } from "./subscription.js";
import type { Head, Origin } from "./timeline.js";
import { type Finish, type Place, UNKNOWN, compare, readToken, writeToken } from "./token.js";

const WORLDS_TOPIC = "@worlds/";
const LIST_EVERY_MS = 500;
// However long the list of worlds is, at most a fifth of the time goes to reading it.
const REST_PER_LISTING = 4;
const RETRY_MS = 250;
const PAGE_TICKS = 256;
const MESSAGES_A_ROUND = 1024;
const READS_A_ROUND = 16;

export interface FollowOptions {
  /** By default, "changes". */
  stream?: StreamName;
  /** Goes on from where an earlier follower was. */
  token?: string;
  /** With no token, leaves out the matches that are finished already. */
  skipFinished?: boolean;
}

type Notice = "opened" | "undone" | "pruned" | "unreadable" | "finished" | "dropped";

/** Something that happened to one match, which is now handed over up to `tick`. */
export type MatchEvent = { world: string; uid: string; labels: Labels; tick: number } & (
  { type: "tick"; outcome: Tick } | { type: Notice; outcome?: undefined }
);

type Events = AsyncGenerator<MatchEvent, void>;

interface Extent extends Origin {
  first_tick: number;
  last_tick: number;
  epoch_tick: number;
  finished: boolean;
}

const keyOf = (name: string, uid: string): string => `${name}:${uid}`;

class Match implements Place {
  epoch = UNKNOWN;
  tick = 0;
  hash = UNKNOWN;
  isOpened = false;

  labels: Labels = {};
  /** That it is known to have. */
  lastTick = 0;
  /** If the stream has said that it is finished. */
  finalTick: number | undefined;
  /** While it waits for its turn to finish. */
  finishedMs = 0;
  isListed = true;
  isInDoubt = false;
  isUnreadable = false;

  constructor(
    readonly name: string,
    readonly uid: string,
  ) {}

  get key(): string {
    return keyOf(this.name, this.uid);
  }

  get needsReading(): boolean {
    return !this.isOpened || this.isInDoubt || this.tick < this.lastTick;
  }

  takeEntry({ labels, tick, hash, epoch = this.epoch }: Entry): void {
    [this.labels, this.lastTick, this.isListed] = [labels, tick, true];
    this.isInDoubt ||=
      this.isUnreadable ||
      epoch !== this.epoch ||
      tick < this.tick ||
      (tick === this.tick && this.hash !== hash && this.hash !== UNKNOWN);
  }

  event(type: Notice): MatchEvent {
    return { type, world: this.name, uid: this.uid, labels: this.labels, tick: this.tick };
  }

  advance(message: Stamp): MatchEvent {
    [this.tick, this.hash] = [message.tick, message.hash];
    return { ...this.event("opened"), type: "tick", outcome: readTick(message) };
  }
}

/** Made by Client.follow(). Use `for await`, or call next(). */
export class Follower implements AsyncIterable<MatchEvent> {
  readonly #connection: Connection;
  readonly #stream: StreamName;
  readonly #socket: Subscriber;
  #topics = new Set<string>();
  #lastFinished: Finish = { finishedMs: 0, name: "" };
  readonly #matches = new Map<string, Match>();
  readonly #behind = new Set<Match>();
  /** The next to finish is last. */
  #ending: Match[] = [];
  /** That have been reported. */
  #badFiles = new Set<string>();
  #listAt = 0;
  #restedAt = 0;
  #pump = this.#rounds();
  /** An event that is being made, or that was made after its next() had given up. */
  #coming: Promise<IteratorResult<MatchEvent, void>> | undefined;
  /** As handed over. The fields above may be one event ahead. */
  #handed: { lastFinished: Finish; places: Map<string, Place> };

  private constructor(connection: Connection, { stream = "changes", token }: FollowOptions) {
    if (!Object.hasOwn(FIELDS, stream)) {
      const message = `use one of ${Object.keys(FIELDS).join(", ")}`;
      throw new CollideError({ code: "invalid", message, path: "stream" });
    }
    this.#connection = connection;
    this.#stream = stream;
    const { lastFinished, places } = readToken(token);
    this.#lastFinished = lastFinished;
    this.#handed = { lastFinished, places: new Map() };
    for (const place of places) {
      const match = Object.assign(new Match(place.name, place.uid), place, { isOpened: true });
      this.#matches.set(match.key, match);
      this.#handed.places.set(match.key, place);
    }
    this.#socket = new Subscriber();
    this.#socket.subscribe(WORLDS_TOPIC);
    connection.dependents.add(this);
  }

  /** Use Client.follow(). */
  static async start(
    connection: Connection,
    publish: string,
    options: FollowOptions,
  ): Promise<Follower> {
    let { token } = options;
    if (options.skipFinished && !token) {
      const page = await connection.call<{ finished_through_ms: number }>({
        op: "worlds",
        limit: 1,
      });
      token = writeToken({ finishedMs: page.finished_through_ms + 1, name: "" }, []);
    }
    const follower = new Follower(connection, { ...options, token });
    connection.attach(follower.#socket, publish);
    return follower;
  }

  /** A follower that is given this goes on after the last event that this one handed over. */
  get token(): string {
    return writeToken(this.#handed.lastFinished, this.#handed.places.values());
  }

  /** The next event, or undefined after `timeoutMs` or once this or its client is closed. */
  async next(timeoutMs?: number): Promise<MatchEvent | undefined> {
    let timer: NodeJS.Timeout | undefined;
    const expiry = new Promise<undefined>((expire) => {
      if (timeoutMs !== undefined) timer = setTimeout(expire, timeoutMs, undefined);
    });
    try {
      const made = await Promise.race([(this.#coming ??= this.#pump.next()), expiry]);
      if (!made || made.done) return undefined;
      this.#coming = undefined;
      return this.#handOver(made.value);
    } catch (error) {
      [this.#pump, this.#coming] = [this.#rounds(), undefined]; // as that has ended the generator
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Each event as it comes, until the follower or its client is closed. */
  async *[Symbol.asyncIterator](): Events {
    for (let event; !this.#socket.closed && (event = await this.next());) yield event;
  }

  close(): void {
    this.#socket.close();
    this.#connection.dependents.delete(this);
  }

  #handOver(event: MatchEvent): MatchEvent {
    const key = keyOf(event.world, event.uid);
    const match = this.#matches.get(key);
    if (match) this.#handed.places.set(key, { ...(match as Place) });
    else this.#handed.places.delete(key);
    this.#handed.lastFinished = this.#lastFinished;
    return event;
  }

  // ---- The list of worlds ----

  #takeEntries(entries: Entry[], finishedThroughMs: number): void {
    this.#ending = [];
    for (const entry of entries) {
      const { name, uid, finished_ms: finishedMs = 0 } = entry;
      if (finishedMs && compare({ finishedMs, name }, this.#lastFinished) <= 0) continue;
      const match = this.#matches.get(keyOf(name, uid)) ?? new Match(name, uid);
      match.takeEntry(entry);
      if (!finishedMs) {
        this.#matches.set(match.key, match);
      } else if (finishedMs <= finishedThroughMs) {
        match.finishedMs = finishedMs;
        this.#ending.push(match);
      }
    }
    this.#ending.sort((a, b) => compare(b, a));
  }

  #choose(topics: Set<string>): void {
    for (const topic of this.#topics) if (!topics.has(topic)) this.#socket.unsubscribe(topic);
    for (const topic of topics) if (!this.#topics.has(topic)) this.#socket.subscribe(topic);
    this.#topics = topics;
  }

  async *#list(): Events {
    const began = performance.now();
    const { entries, finishedThroughMs } = await listWorlds(this.#connection, {
      finished_after_ms: Math.max(this.#lastFinished.finishedMs - 1, 0),
    });
    const badFiles = new Set(entries.filter((entry) => entry.error).map((entry) => entry.name));
    for (const match of this.#matches.values()) {
      [match.isListed, match.finishedMs] = [badFiles.has(match.name), 0];
    }
    const sound = entries.filter((entry): entry is Entry => !entry.error);
    this.#takeEntries(sound, finishedThroughMs);
    const unreported = new Set([...badFiles].filter((name) => !this.#badFiles.has(name)));
    for (const match of this.#matches.values()) {
      match.isInDoubt ||= !match.isListed || badFiles.has(match.name);
      this.#queue(match);
      unreported.delete(match.name);
    }
    this.#badFiles = badFiles;
    this.#choose(new Set(sound.filter((e) => e.loaded).map((e) => `${e.name}/${this.#stream}/`)));
    const now = performance.now();
    this.#restedAt = now + REST_PER_LISTING * Math.min(now - began, LIST_EVERY_MS);
    this.#listAt = Math.max(this.#restedAt, now + LIST_EVERY_MS);
    for (const name of unreported) yield new Match(name, "").event("unreadable");
  }

  #queue(match: Match): void {
    if (match.needsReading) this.#behind.add(match);
  }

  // ---- One match ----

  #ask<Reply>({ name, uid }: Match, op: string, fields: object = {}): Promise<Reply> {
    return this.#connection.call<Reply>({ ...fields, op, world: name, uid });
  }

  async #stillStands(match: Match, head: Extent): Promise<boolean> {
    if (match.tick > head.epoch_tick) return false;
    if (match.hash === UNKNOWN || match.tick < head.first_tick) return true;
    const fields = { from: match.tick, to: match.tick, want: [] };
    const page = await this.#ask<TicksPage>(match, "ticks", fields);
    return page.ticks.every(({ hash }) => hash === match.hash);
  }

  async *#readPage(match: Match, head: Extent): Events {
    // The daemon picks the oldest tick, as any that we named might be pruned on the way.
    const from = match.tick + 1 >= head.first_tick ? match.tick + 1 : undefined;
    const fields = { from, limit: PAGE_TICKS, want: FIELDS[this.#stream] };
    const page = await this.#ask<TicksPage>(match, "ticks", fields);
    if (page.epoch !== match.epoch) {
      match.isInDoubt = true;
      return;
    }
    if (page.from > match.tick + 1) {
      [match.tick, match.hash] = [page.from - 1, UNKNOWN];
      yield match.event("pruned");
    }
    for (const message of page.ticks) if (message.tick > match.tick) yield match.advance(message);
  }

  #end(match: Match, how: Notice): MatchEvent {
    this.#matches.delete(match.key);
    this.#behind.delete(match);
    if (how === "finished" && compare(match, this.#lastFinished) > 0) {
      this.#lastFinished = { finishedMs: match.finishedMs, name: match.name };
    }
    match.finishedMs = 0;
    return match.event(how);
  }

  async *#catchUp(match: Match, isNextToFinish: boolean): Events {
    const head = await this.#ask<Extent>(match, "resolve");
    if (head.epoch !== match.epoch && !(await this.#stillStands(match, head))) {
      [match.tick, match.hash, match.finalTick] = [0, UNKNOWN, undefined];
      yield match.event("undone");
    }
    [match.epoch, match.lastTick, match.isInDoubt] = [head.epoch, head.last_tick, false];
    if (match.tick < match.lastTick) yield* this.#readPage(match, head);
    match.isUnreadable = false;
    if (!head.finished) {
      match.finishedMs = 0;
    } else if (match.tick >= match.lastTick && (isNextToFinish || !match.isListed)) {
      yield this.#end(match, "finished");
    }
  }

  /** Brings it forward by up to one page of its log. */
  async *#read(match: Match, isNextToFinish = false): Events {
    if (!match.isOpened) {
      match.isOpened = true;
      this.#matches.set(match.key, match);
      yield match.event("opened");
    }
    try {
      yield* this.#catchUp(match, isNextToFinish);
    } catch (error) {
      if (!hasCode(error, "not_recorded", "no_world", "conflict", "storage")) throw error;
      if (error.code === "not_recorded") {
        match.isInDoubt = true; // pruned or replaced in mid-read
      } else if (error.code !== "storage") {
        yield this.#end(match, match.tick === match.finalTick ? "finished" : "dropped");
      } else {
        // It holds up no other match, and is tried again after the next listing.
        [match.lastTick, match.finishedMs, match.isInDoubt] = [match.tick, 0, false];
        if (match.isUnreadable) return;
        match.isUnreadable = true;
        yield match.event("unreadable");
      }
    }
  }

  // ---- All of them ----

  /** Undefined if no message comes in that time. */
  async #receive(waitMs: number): Promise<Buffer[] | undefined> {
    if (waitMs <= 0 && !this.#socket.readable) return undefined;
    this.#socket.receiveTimeout = Math.max(Math.ceil(waitMs), 0);
    try {
      return await this.#socket.receive();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EAGAIN") return undefined;
      throw error;
    }
  }

  async *#hear(waitMs: number): Events {
    for (let count = 0; count < MESSAGES_A_ROUND; count++) {
      const [name, payload] = (await this.#receive(count ? 0 : waitMs)) ?? [];
      if (!name || !payload) return;
      const topic = name.toString();
      const message = decode(payload) as Head & { world?: string; event?: string };
      const world = message.world ?? topic.slice(0, topic.indexOf("/"));
      const match = this.#matches.get(keyOf(world, message.uid));
      if (topic === WORLDS_TOPIC) {
        this.#listAt = this.#restedAt;
        if (match && message.event === "finished") match.finalTick = message.tick;
      } else if (match?.isOpened) {
        match.lastTick = Math.max(match.lastTick, message.tick);
        match.isInDoubt ||= message.epoch !== match.epoch;
        if (!match.isInDoubt && message.tick === match.tick + 1) yield match.advance(message);
        this.#queue(match);
      }
    }
  }

  async *#round(): Events {
    if (performance.now() >= this.#listAt) yield* this.#list();
    const isBusy = this.#behind.size > 0 || this.#ending.length > 0;
    yield* this.#hear(isBusy ? 0 : this.#listAt - performance.now());
    let reads = Math.min(this.#behind.size, READS_A_ROUND);
    for (const match of this.#behind) {
      if (reads-- === 0) break;
      this.#behind.delete(match);
      if (match.needsReading) yield* this.#read(match);
      if (this.#matches.has(match.key)) this.#queue(match);
    }
    while (this.#ending.at(-1)?.finishedMs === 0) this.#ending.pop();
    const ending = this.#ending.at(-1);
    if (ending) yield* this.#read(ending, true);
  }

  async *#rounds(): Events {
    for (;;) {
      try {
        yield* this.#round();
      } catch (error) {
        if (this.#socket.closed) return;
        if (!hasCode(error, "unreachable", "busy")) throw error;
        await sleep(RETRY_MS);
      }
    }
  }
}
