/** Follows a world: every tick once and in order, from the stream or else from the log. */

import { EventEmitter, once } from "node:events";
import { Subscriber } from "zeromq";
import { Callbacks } from "./callbacks.js";
import { decode } from "./codec.js";
import type { Connection } from "./connection.js";
import { CollideError, hasCode } from "./errors.js";
import { type Filter, type Message, type Stamp, type Tick, readTick } from "./protocol.js";
import { type Head, type Page, Timeline, pages } from "./timeline.js";

export const FIELDS = {
  contacts: ["begin", "continue", "end", "hits", "crushed", "marks"],
  changes: ["begin", "end", "hits", "crushed", "marks"],
  bodies: ["spawned", "changed", "cells", "despawned", "moved"],
  ground: ["ground"],
  exact: ["exact", "marks"],
} as const;
// A dropped message with none after it shows no gap, so after this much silence we ask.
const SILENCE_MS = 250;
// How long a tick that is known to exist may take to arrive before we read it from the log.
const FLIGHT_MS = 2;
const MAX_QUEUED_TICKS = 1024;
const REMEMBERED_TICKS = 1024;

export type StreamName = keyof typeof FIELDS;

/** Give at most one of `stream`, `body`, `pair` and `layer`. */
export interface SubscribeOptions extends Filter {
  stream?: StreamName;
  /** The first tick to deliver. By default, the next one made. */
  from?: number;
}

interface Live extends Head {
  prev?: number | null;
}

export interface TicksPage extends Page {
  from: number;
  to: number;
  ticks: Stamp[];
}

function topicOf(
  world: string,
  { stream = "contacts", body, pair, layer }: SubscribeOptions,
): string {
  const [filter, second] = Object.entries({ body, pair, layer }).filter(([, v]) => v !== undefined);
  if (!Object.hasOwn(FIELDS, stream) || second || (filter && stream !== "contacts")) {
    const message = `give only one of stream (${Object.keys(FIELDS).join(", ")}), body, pair and layer`;
    throw new CollideError({ code: "invalid", message });
  }
  return `${world}/${filter ? filter.join("/") : stream}/`;
}

async function isRecorded(read: Promise<void>): Promise<boolean> {
  try {
    await read;
    return true;
  } catch (error) {
    if (hasCode(error, "not_recorded")) return false;
    throw error;
  }
}

/** Drain it once a frame, or use `for await`. Either runs the callbacks. */
export class Subscription extends Callbacks implements AsyncIterable<Tick> {
  readonly #timeline: Timeline;
  readonly #request: Message;
  readonly #filtered: boolean;
  readonly #socket: Subscriber;
  readonly #queue: { entry: Tick | Error; uid: string }[] = [];
  /** Emits "change" when anything that someone may wait for has happened. */
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #live: Live | undefined;
  #askAt = 0;
  /** As handed over, while the queue is not empty. */
  #place = { tick: 0, uid: "" };
  /** An error is in the queue. */
  #failed = false;
  /** The world is finished, and its last tick has been queued. */
  #hasAll = false;
  #wanted = 0;

  private constructor(connection: Connection, world: string, options: SubscribeOptions) {
    super();
    const { stream = "contacts", body, pair, layer } = options;
    const topic = topicOf(world, options);
    this.#timeline = new Timeline(connection, world, REMEMBERED_TICKS);
    this.#request = { op: "ticks", world, want: FIELDS[stream], body, pair, layer };
    this.#filtered = (body ?? pair ?? layer) !== undefined;
    this.#socket = new Subscriber();
    this.#socket.subscribe(topic);
    connection.dependents.add(this);
  }

  /** Use World.subscribe(). */
  static async start(
    { connection, world }: Timeline,
    publish: string,
    options: SubscribeOptions,
  ): Promise<Subscription> {
    const subscription = new Subscription(connection, world, options);
    try {
      connection.attach(subscription.#socket, publish);
      await subscription.#start(options.from);
      return subscription;
    } catch (error) {
      subscription.close();
      throw error;
    }
  }

  /** Everything up to this tick has been handed over. */
  get tick(): number {
    return this.#queue.length > 0 ? this.#place.tick : this.#timeline.tick;
  }

  /** Of the world that `tick` is a tick of. */
  get uid(): string {
    return this.#queue.length > 0 ? this.#place.uid : this.#timeline.uid;
  }

  /** The match is finished, and all of it has been handed over. */
  get finished(): boolean {
    return this.#hasAll && this.#queue.length === 0;
  }

  /** The ticks that have arrived. It never waits, even for a daemon that is down. */
  drain(): Tick[] {
    const ticks: Tick[] = [];
    // An error waits for the next call, so that the ticks before it are not lost.
    while (!(ticks.length > 0 && this.#queue[0]?.entry instanceof Error)) {
      const tick = this.#take();
      if (!tick) break;
      ticks.push(tick);
    }
    return ticks;
  }

  /** Waits until everything up to `tick` has arrived, and drains. */
  async drainUntil(tick: number, timeoutMs = this.#timeline.connection.timeoutMs): Promise<Tick[]> {
    const deadline = performance.now() + timeoutMs;
    this.#askAt = Math.min(this.#askAt, performance.now() + FLIGHT_MS);
    this.#wanted = tick;
    this.#notify();
    const arrived = (): boolean => this.#timeline.tick >= tick || this.#failed || this.#hasAll;
    if (await this.#until(arrived, () => deadline)) return this.drain();
    const message = `tick ${String(tick)} did not come in ${String(timeoutMs)} ms`;
    throw new CollideError({ code: "unreachable", message });
  }

  /** Each tick as it comes, until the match is finished or this or its client is closed. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Tick, void> {
    while (!this.#socket.closed && !this.finished) {
      const tick = this.#take();
      if (tick) yield tick;
      else await this.#until(() => this.#queue.length > 0 || this.#hasAll);
    }
  }

  close(): void {
    this.#socket.close();
    this.#timeline.connection.dependents.delete(this);
    this.#notify();
  }

  #notify(): void {
    this.#changes.emit("change");
  }

  /** False if the deadline came first. Closing ends every wait. */
  async #until(condition: () => boolean, deadline = (): number => Infinity): Promise<boolean> {
    while (!condition() && !this.#socket.closed) {
      const left = deadline() - performance.now();
      if (left <= 0) return false;
      const timer = setTimeout(() => this.#notify(), Math.min(left, SILENCE_MS));
      await once(this.#changes, "change");
      clearTimeout(timer);
    }
    return true;
  }

  #take(): Tick | undefined {
    const next = this.#queue.shift();
    if (!next) return undefined;
    const { entry, uid } = next;
    this.#place = { tick: (entry as { tick?: number }).tick ?? this.#place.tick, uid };
    this.#notify();
    if (!(entry instanceof Error)) return this.dispatch(entry);
    this.#failed = false;
    throw entry;
  }

  async #start(from: number | undefined): Promise<void> {
    const timeline = this.#timeline;
    timeline.jump(await timeline.head());
    // Asked now, so that a bad filter or a pruned tick is refused now.
    const first = Math.min(from ?? Infinity, timeline.tick);
    await timeline.connection.call({ ...this.#request, from: first, to: first, want: [] });
    if (from === undefined) {
      this.#askAt = performance.now() + SILENCE_MS;
    } else {
      timeline.startAfter(Math.max(from - 1, 0));
    }
    void this.#listen();
    void this.#follow();
  }

  /** Holds one message at a time, so a game that stalls leaves the rest to ZeroMQ and the log. */
  async #listen(): Promise<void> {
    for await (const [, payload] of this.#socket) {
      if (payload) this.#live = decode(payload) as Live;
      this.#notify();
      await this.#until(() => !this.#live);
    }
  }

  #room(): Promise<boolean> {
    const wanted = (): boolean => this.#timeline.tick < this.#wanted;
    return this.#until(() => !this.#failed && (this.#queue.length < MAX_QUEUED_TICKS || wanted()));
  }

  async #follow(): Promise<void> {
    while (!this.#hasAll) {
      await this.#room();
      await this.#until(
        () => this.#live !== undefined,
        () => this.#askAt,
      );
      if (this.#socket.closed) return;
      try {
        await this.#receive();
      } catch (error) {
        this.#holdPlace();
        if (!hasCode(error, "unreachable", "busy")) this.#enqueue(error as Error);
        this.#askAt = performance.now() + SILENCE_MS;
      }
      this.#notify();
    }
  }

  /** Takes one message, or after a silence the world's head, and all that came before it. */
  async #receive(): Promise<void> {
    const timeline = this.#timeline;
    // Of a message from another epoch, only the daemon can say whether it is older or newer.
    const live = this.#live && timeline.isCurrent(this.#live) ? this.#live : undefined;
    this.#live = undefined;
    const message = live ?? (await timeline.head());
    this.#askAt = performance.now() + SILENCE_MS;
    this.#holdPlace();
    const undone = await timeline.rewind(message);
    if (undone) this.#enqueue(undone);
    if (message.finished) [this.#hasAll, this.#askAt] = [message.tick <= timeline.tick, 0];
    if (undone || message.tick <= timeline.tick) return;
    if (live && (live.prev ?? live.tick - 1) <= timeline.tick) {
      this.#accept(live);
      return;
    }
    if (await isRecorded(this.#fill(message))) return;
    this.#askAt = 0;
    await isRecorded(this.#fillFromOldest()); // if it is pruned in mid-read, we come here again
  }

  #ask(fields: Message = {}): Promise<TicksPage> {
    return this.#timeline.connection.call({ ...this.#request, ...fields });
  }

  async #fill(last: Head): Promise<void> {
    const range = { from: this.#timeline.tick + 1, to: last.tick };
    for await (const page of pages((cursor) => this.#ask({ ...range, cursor }))) {
      if (!this.#timeline.isCurrent(page) || this.#socket.closed) return;
      for (const tick of page.ticks) this.#accept(tick);
      if (page.next == null) break;
      this.#notify();
      await this.#room();
    }
    if (this.#timeline.tick < last.tick) this.#timeline.advance(last);
  }

  /** The daemon picks the first tick, as any that we named might be pruned on the way. */
  async #fillFromOldest(): Promise<void> {
    const timeline = this.#timeline;
    const page = await this.#ask();
    if (!timeline.isCurrent(page)) return;
    const [first, last] = [timeline.tick + 1, page.from - 1];
    if (first <= last) {
      this.#holdPlace();
      timeline.startAfter(last);
      const message = `ticks ${String(first)} to ${String(last)} were pruned before they could be read`;
      this.#enqueue(new CollideError({ code: "not_recorded", message, tick: last }));
    }
    for (const tick of page.ticks) if (tick.tick > timeline.tick) this.#accept(tick);
    if (page.next == null) timeline.tick = Math.max(timeline.tick, page.to);
  }

  /** Comes before the timeline moves to something that has yet to be handed over. */
  #holdPlace(): void {
    this.#place = { tick: this.tick, uid: this.uid };
  }

  #enqueue(entry: Tick | Error): void {
    this.#queue.push({ entry, uid: this.#timeline.uid });
    this.#failed ||= entry instanceof Error;
  }

  #accept(message: Stamp): void {
    const tick = readTick(message);
    this.#holdPlace();
    this.#timeline.advance(tick);
    const empty = this.#filtered && FIELDS.contacts.every((name) => tick[name].length === 0);
    if (!empty) this.#enqueue(tick);
  }
}
