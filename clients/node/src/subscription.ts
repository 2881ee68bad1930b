/** Follows a world: every tick once and in order, from the stream or else from the log. */

import { EventEmitter, once } from "node:events";
import { Subscriber } from "zeromq";
import { Callbacks } from "./callbacks.js";
import { decode } from "./codec.js";
import type { Connection, Page } from "./connection.js";
import { CollideError, hasCode } from "./errors.js";
import { type Filter, type Message, type Stamp, type Tick, readTick } from "./protocol.js";
import { type Head, Timeline } from "./timeline.js";

const FIELDS = {
  contacts: ["begin", "continue", "end", "hits", "crushed", "marks"],
  changes: ["begin", "end", "hits", "crushed", "marks"],
  bodies: ["spawned", "changed", "cells", "despawned", "moved"],
} as const;
// A dropped message with none after it shows no gap, so after this much silence we ask.
const SILENCE_MS = 250;
// How long a tick that is known to exist may take to arrive before we read it from the log.
const FLIGHT_MS = 2;
const MAX_QUEUED_TICKS = 1024;

/** Give at most one of `stream`, `body`, `pair` and `layer`. */
export interface SubscribeOptions extends Filter {
  stream?: keyof typeof FIELDS;
  /** The first tick to deliver. By default, the next one made. */
  from?: number;
}

interface Live extends Head {
  prev?: number | null;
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

/** Drain it once a frame, or use `for await`. Either runs the callbacks. */
export class Subscription extends Callbacks implements AsyncIterable<Tick> {
  readonly #timeline: Timeline;
  readonly #request: Message;
  readonly #filtered: boolean;
  readonly #socket: Subscriber;
  readonly #queue: (Tick | Error)[] = [];
  /** Emits "change" when anything that someone may wait for has happened. */
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #live: Live | undefined;
  #askAt = 0;
  #tick = 0;
  #wanted = 0;

  private constructor(connection: Connection, world: string, options: SubscribeOptions) {
    super();
    const { stream = "contacts", body, pair, layer } = options;
    const topic = topicOf(world, options);
    this.#timeline = new Timeline(connection, world);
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
    return this.#queue.length > 0 ? this.#tick : this.#timeline.tick;
  }

  /** The ticks that have arrived. It never waits, even for a daemon that is down. */
  drain(): Tick[] {
    const ticks: Tick[] = [];
    // An error waits for the next call, so that the ticks before it are not lost.
    while (!(ticks.length > 0 && this.#queue[0] instanceof Error)) {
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
    const arrived = (): boolean => this.#timeline.tick >= tick || this.#failed();
    if (await this.#until(arrived, () => deadline)) return this.drain();
    const message = `tick ${String(tick)} did not come in ${String(timeoutMs)} ms`;
    throw new CollideError({ code: "unreachable", message });
  }

  /** Each tick as it comes, until the subscription or its client is closed. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Tick, void> {
    while (!this.#socket.closed) {
      const tick = this.#take();
      if (tick) yield tick;
      else await this.#until(() => this.#queue.length > 0);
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

  #failed(): boolean {
    return this.#queue.at(-1) instanceof Error;
  }

  #take(): Tick | undefined {
    const entry = this.#queue.shift();
    if (!entry) return undefined;
    this.#notify();
    if (entry instanceof Error) throw entry;
    this.#tick = entry.tick;
    return this.dispatch(entry);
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
      timeline.tick = Math.max(from - 1, 0);
      timeline.hash = undefined;
    }
    this.#tick = timeline.tick;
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
    return this.#until(
      () => !this.#failed() && (this.#queue.length < MAX_QUEUED_TICKS || wanted()),
    );
  }

  async #follow(): Promise<void> {
    for (;;) {
      await this.#room();
      await this.#until(
        () => this.#live !== undefined,
        () => this.#askAt,
      );
      if (this.#socket.closed) return;
      try {
        await this.#receive();
      } catch (error) {
        if (!hasCode(error, "unreachable", "busy")) this.#queue.push(error as Error);
      }
      this.#askAt = performance.now() + SILENCE_MS;
      this.#notify();
    }
  }

  /** Takes one message, or after a silence the world's head, and all that came before it. */
  async #receive(): Promise<void> {
    const timeline = this.#timeline;
    // Of a message from another epoch, only the daemon can say whether it is older or newer.
    const live = this.#live?.epoch === timeline.epoch ? this.#live : undefined;
    this.#live = undefined;
    const message = live ?? (await timeline.head());
    await timeline.check(message.epoch);
    if (message.tick <= timeline.tick) return;
    if (live && (live.prev ?? live.tick - 1) <= timeline.tick) {
      this.#accept(live);
      return;
    }
    try {
      await this.#fill(message);
    } catch (error) {
      if (!hasCode(error, "not_recorded")) throw error;
      const now = await timeline.head();
      if (now.epoch !== message.epoch) return;
      timeline.jump(now);
      throw error;
    }
  }

  async #fill(last: Head): Promise<void> {
    const request = { ...this.#request, from: this.#timeline.tick + 1, to: last.tick };
    for await (const page of this.#timeline.connection.pages<Page & { ticks: Stamp[] }>(request)) {
      if (page.epoch !== last.epoch || this.#socket.closed) return;
      for (const tick of page.ticks) this.#accept(tick);
      if (page.next == null) break;
      this.#notify();
      await this.#room();
    }
    this.#timeline.advance(last);
  }

  #accept(message: Stamp): void {
    const tick = readTick(message);
    this.#tick = this.tick;
    this.#timeline.advance(tick);
    const empty = this.#filtered && FIELDS.contacts.every((name) => tick[name].length === 0);
    if (!empty) this.#queue.push(tick);
  }
}
