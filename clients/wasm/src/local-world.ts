import { Callbacks } from "../../node/src/callbacks.js";
import { decode, encode } from "../../node/src/codec.js";
import { CollideError, type Refusal } from "../../node/src/errors.js";
import { type PackedReply, type PackedTick, readPackedTick } from "../../node/src/packed.js";
import type * as Protocol from "../../node/src/protocol.js";
import { readTick } from "../../node/src/protocol.js";
import { type Call, startCore } from "./core.js";

export interface LocalSettings extends Protocol.Settings {
  /** How many ticks it can go back, and queries can look back. */
  rewind_ticks?: number;
}

/** A WebSocket gives the second. */
export type Bytes = Uint8Array | ArrayBuffer;

function viewOf(value: unknown): unknown {
  return value instanceof ArrayBuffer ? new Uint8Array(value) : value;
}

/** A world in this process. It has the calls of a remote World, but they return at once. */
export class LocalWorld extends Callbacks {
  readonly #core: Call;
  readonly rewindTicks: number;
  #stamp: Protocol.Stamp;

  private constructor(core: Call, settings: LocalSettings) {
    super();
    this.#core = core;
    const opened = this.#call("open", settings) as Protocol.Stamp & { rewind_ticks: number };
    this.#stamp = opened;
    this.rewindTicks = opened.rewind_ticks;
  }

  /** An empty world at tick 0. */
  static async open(settings: LocalSettings = {}): Promise<LocalWorld> {
    return new LocalWorld(await startCore(), settings);
  }

  get tick(): number {
    return this.#stamp.tick;
  }

  get hash(): string {
    return this.#stamp.hash;
  }

  /** The oldest tick that it can rewind to. */
  get firstTick(): number {
    return (this.#call("state", { ids: [] }) as { first_tick: number }).first_tick;
  }

  /** Makes the next tick, and runs the bodies' callbacks. */
  step(commands: Protocol.Step = {}): Protocol.Tick {
    return this.dispatch(readTick(this.#change("step", { ...commands, packed: false })));
  }

  /** Makes the next tick and leaves its lists packed. It runs no callbacks. */
  stepPacked(commands: Protocol.Step = {}): PackedTick {
    return readPackedTick(this.#change("step", { ...commands, packed: true }) as PackedReply);
  }

  /** One list of results for each query. */
  query<const Queries extends readonly Protocol.Query[]>(
    ...queries: Queries
  ): Protocol.Answers<Queries> {
    return (this.#call("query", { queries }) as { results: Protocol.Answers<Queries> }).results;
  }

  /** The bodies and open contacts. */
  state(options: { ids?: readonly Protocol.Id[] } = {}): Protocol.State {
    const { tick, hash, bodies, contacts } = this.#call("state", options) as Protocol.Stamp & {
      bodies: Protocol.Body[];
      contacts: Protocol.Continue[];
    };
    return { tick, hash, bodies: new Map(bodies.map((body) => [body.id, body])), contacts };
  }

  /** One body, at the cost of one look-up. */
  body(id: Protocol.Id): Protocol.Body | undefined {
    return (this.#call("body", { id }) as { body?: Protocol.Body }).body;
  }

  /** The whole state as bytes. */
  snapshot(): Protocol.Snapshot {
    const { tick, hash, data } = this.#call("snapshot", {}) as Protocol.Snapshot;
    return { tick, hash, data };
  }

  /** Takes on a snapshot's `data`, with its tick rate, precision and `down`. */
  restore(data: Bytes): void {
    this.#change("restore", { data: viewOf(data) });
  }

  /** Goes back to a recent tick, as if the later ones had never been. */
  rewind(tick: number): void {
    this.#change("rewind", { tick });
  }

  /** Makes the next tick from an exact one of another world, or its msgpack. It runs no callbacks. */
  apply(tick: Protocol.Stamp | Bytes): void {
    this.#change("apply", { outcome: viewOf(tick) });
  }

  #change(op: string, fields: object): Protocol.Stamp {
    const reply = this.#call(op, fields) as Protocol.Stamp;
    this.#stamp = { tick: reply.tick, hash: reply.hash };
    return reply;
  }

  #call(op: string, fields: object): unknown {
    const reply = decode(this.#core(encode({ ...fields, op }))) as { error?: Refusal };
    if (reply.error) throw new CollideError(reply.error);
    return reply;
  }
}
