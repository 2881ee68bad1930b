import { randomUUID } from "node:crypto";
import { Callbacks } from "./callbacks.js";
import { ENCODED, encode } from "./codec.js";
import { hasCode } from "./errors.js";
import { type PackedReply, type PackedTick, readPackedTick } from "./packed.js";
import type * as Protocol from "./protocol.js";
import { readTick } from "./protocol.js";
import { type SubscribeOptions, Subscription } from "./subscription.js";
import { type Head, type Page, type Timeline, pages } from "./timeline.js";

interface StatePage extends Page, Protocol.Stamp {
  bodies: Protocol.Body[];
  contacts: Protocol.Continue[];
}

/** One world: its steps, queries and history. Made by Client.open() or Client.join(). */
export class World extends Callbacks {
  readonly name: string;
  readonly #timeline: Timeline;
  readonly #publish: string;
  readonly #source = randomUUID();
  #sequence = 0;
  /** The commands of the last submit, if they may have been queued. */
  #unanswered: Uint8Array | undefined;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(timeline: Timeline, publish: string) {
    super();
    this.name = timeline.world;
    this.#timeline = timeline;
    this.#publish = publish;
  }

  /** The last tick that this object made, or else the one at which it joined. */
  get tick(): number {
    return this.#timeline.tick;
  }

  /** What tells this world from any other that has had its name. */
  get uid(): string {
    return this.#timeline.uid;
  }

  /** Makes the next tick, exactly once, and runs the bodies' callbacks. */
  async step(commands: Protocol.Step = {}): Promise<Protocol.Tick> {
    return this.dispatch(readTick(await this.#makeTick({ ...commands, packed: false })));
  }

  /** Makes the next tick and leaves its lists packed. It runs no callbacks. */
  async stepPacked(commands: Protocol.Step = {}): Promise<PackedTick> {
    return readPackedTick(await this.#makeTick<PackedReply>({ ...commands, packed: true }));
  }

  /** Queues commands, exactly once, and gives the tick that will apply them. */
  async submit(commands: Protocol.Commands): Promise<number> {
    const encoded = encode(commands);
    return this.#inTurn(async () => {
      if (!this.#unanswered || Buffer.compare(this.#unanswered, encoded) !== 0) this.#sequence++;
      this.#unanswered = undefined;
      try {
        const fields = { [ENCODED]: encoded, source: this.#source, seq: this.#sequence };
        return (await this.call<{ tick: number }>("submit", fields)).tick;
      } catch (error) {
        if (hasCode(error, "unreachable")) this.#unanswered = encoded;
        throw error;
      }
    });
  }

  /** Ends the match for good, after any steps and submits that wait, and gives its last tick. */
  finish(): Promise<number> {
    return this.#inTurn(async () => (await this.call<{ tick: number }>("finish")).tick);
  }

  /** One list of results for each query. */
  async query<const Queries extends readonly Protocol.Query[]>(
    ...queries: Queries
  ): Promise<Protocol.Answers<Queries>> {
    return (await this.call<{ results: Protocol.Answers<Queries> }>("query", { queries })).results;
  }

  /** The bodies and open contacts, now or at a recorded tick. */
  async state(
    options: { at?: number; ids?: readonly Protocol.Id[] } = {},
  ): Promise<Protocol.State> {
    const state: Protocol.State = { tick: 0, hash: "", bodies: new Map(), contacts: [] };
    for await (const page of this.#pages<StatePage>("state", options)) {
      await this.#timeline.check(page);
      state.tick = page.tick;
      state.hash = page.hash;
      for (const body of page.bodies) state.bodies.set(body.id, body);
      state.contacts = state.contacts.concat(page.contacts);
    }
    return state;
  }

  /** The state as bytes. With `ids` or an `area` it has only those bodies. */
  async snapshot(
    options: {
      at?: number;
      ids?: readonly Protocol.Id[];
      area?: { pos: Protocol.Vector; size: Protocol.Vector };
    } = {},
  ): Promise<Protocol.Snapshot> {
    const { tick, hash, data } = await this.call<Protocol.Snapshot>("snapshot", options);
    return { tick, hash, data };
  }

  /** The recorded ticks in a range. */
  async *ticks(
    options: Protocol.Range & Protocol.Filter & { want?: readonly string[] } = {},
  ): AsyncGenerator<Protocol.Tick, void> {
    for await (const page of this.#pages<{ ticks: Protocol.Stamp[] }>("ticks", options)) {
      yield* page.ticks.map(readTick);
    }
  }

  /** Each contact that held at some tick in a range. */
  async *contacts(
    options: Protocol.Range & Omit<Protocol.Filter, "layer"> = {},
  ): AsyncGenerator<Protocol.Span, void> {
    for await (const page of this.#pages<{ contacts: Protocol.Span[] }>("contacts", options)) {
      yield* page.contacts;
    }
  }

  /** Where a body was at the first tick of a range, and at each that moved it. */
  async *track(body: Protocol.Id, range: Protocol.Range = {}): AsyncGenerator<Waypoint, void> {
    for await (const page of this.#pages<{ track: Waypoint[] }>("track", { ...range, body })) {
      yield* page.track;
    }
  }

  /** Follows the world from its next tick, or from a recorded one. */
  subscribe(options: SubscribeOptions = {}): Promise<Subscription> {
    return Subscription.start(this.#timeline, this.#publish, options);
  }

  /** Any operation on this world, with its reply as the protocol gives it. */
  async call<Reply = Protocol.Message>(op: string, fields: object = {}): Promise<Reply> {
    const request = { ...fields, op, world: this.name };
    // `open` may make the world, and so cannot name its uid.
    const through = op === "open" ? this.#timeline.connection : this.#timeline;
    const reply = await through.call<Reply & Head>(request);
    if (op === "restore") {
      this.#timeline.jump(reply);
    } else if (reply.epoch && !["close", "drop", "fork"].includes(op)) {
      await this.#timeline.check(reply);
    }
    return reply;
  }

  #pages<Reply>(op: string, fields: object): AsyncGenerator<Page & Reply, void> {
    return pages((cursor) => this.#timeline.call({ ...fields, op, world: this.name, cursor }));
  }

  /**
   * Steps and submits are numbered, so they go out one at a time in the order of the calls. Encode
   * their commands first, as the game may change its arrays while they wait.
   */
  #inTurn<Answer>(work: () => Promise<Answer>): Promise<Answer> {
    const answer = this.#turn.then(work);
    this.#turn = answer.catch(() => undefined);
    return answer;
  }

  #makeTick<Reply extends Protocol.Stamp>(fields: object): Promise<Reply> {
    const encoded = encode(fields);
    return this.#inTurn(async () => {
      try {
        const reply = await this.call<Reply>("step", { [ENCODED]: encoded, tick: this.tick + 1 });
        this.#timeline.advance(reply);
        return reply;
      } catch (error) {
        if (hasCode(error, "wrong_tick")) {
          await this.#timeline.check(await this.#timeline.head());
        }
        throw error;
      }
    });
  }
}

export type Waypoint = [tick: number, x: number, y: number];
