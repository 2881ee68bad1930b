/** The records of <collide/packed.h>, read and written in place. */

import { canonical, checkWidth } from "./codec.js";
import { CollideError } from "./errors.js";
import type {
  Begin,
  Continue,
  End,
  Ground,
  Hit,
  Id,
  Pair,
  Result,
  Stamp,
  Vector,
} from "./protocol.js";

const INTENT_BYTES = 16;
const HIT_HAS_CELL = 1;
const HIT_HAS_VELOCITY = 2;
const REASONS = ["apart", "despawned", "filtered"] as const;

/** Builds `move` or `push` with no array for each body. Keep one, and clear it every tick. */
export class PackedIntents {
  #view = new DataView(new ArrayBuffer(64 * INTENT_BYTES));
  #used = 0;

  add(id: Id, dx: number, dy: number): this {
    if (typeof id === "number" && !Number.isSafeInteger(id)) {
      const message = `${String(id)} is not an exact id: from 2^53 up, use a bigint`;
      throw new CollideError({ code: "invalid", message });
    }
    if (this.#used === this.#view.byteLength) {
      const larger = new Uint8Array(2 * this.#used);
      larger.set(this.bytes);
      this.#view = new DataView(larger.buffer);
    }
    if (typeof id === "bigint") {
      this.#view.setBigUint64(this.#used, checkWidth(id), true);
    } else {
      this.#view.setUint32(this.#used, id, true);
      this.#view.setUint32(this.#used + 4, Math.floor(id / 2 ** 32), true);
    }
    this.#view.setFloat32(this.#used + 8, dx, true);
    this.#view.setFloat32(this.#used + 12, dy, true);
    this.#used += INTENT_BYTES;
    return this;
  }

  clear(): void {
    this.#used = 0;
  }

  get bytes(): Uint8Array {
    return new Uint8Array(this.#view.buffer, 0, this.#used);
  }
}

type Reader<Entry> = (view: DataView, offset: number, unit: number) => Entry;

/** A packed list. An entry is decoded, into the game's units, only when it is asked for. */
export class Records<Entry> implements Iterable<Entry> {
  /** The raw records, `stride` bytes apart. Their lengths are in steps. */
  readonly view: DataView;
  readonly stride: number;
  readonly length: number;
  readonly #read: Reader<Entry>;
  readonly #unit: number;

  constructor(bytes: Uint8Array, stride: number, unit: number, read: Reader<Entry>) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    this.stride = stride;
    this.length = bytes.byteLength / stride;
    this.#read = read;
    this.#unit = unit;
  }

  get(index: number): Entry {
    return this.#read(this.view, index * this.stride, this.#unit);
  }

  *[Symbol.iterator](): Iterator<Entry> {
    for (let index = 0; index < this.length; index++) yield this.get(index);
  }
}

function readId(view: DataView, at: number): Id {
  if (view.getUint32(at + 4, true) === 0) return view.getUint32(at, true);
  return canonical(view.getBigUint64(at, true));
}

function readFloats(view: DataView, at: number): Vector {
  return [view.getFloat32(at, true), view.getFloat32(at + 4, true)];
}

function readPoint(view: DataView, at: number, unit: number): Vector {
  return [view.getInt32(at, true) * unit, view.getInt32(at + 4, true) * unit];
}

function readMoved(view: DataView, at: number, unit: number): [id: Id, x: number, y: number] {
  return [
    readId(view, at),
    view.getInt32(at + 8, true) * unit,
    view.getInt32(at + 12, true) * unit,
  ];
}

function readHit(view: DataView, at: number, unit: number): Hit {
  const hit: Hit = {
    id: readId(view, at),
    other: readId(view, at + 8),
    normal: readFloats(view, at + 16),
    point: readPoint(view, at + 24, unit),
    time: view.getFloat32(at + 32, true),
  };
  const flags = view.getUint16(at + 36, true);
  if (flags & HIT_HAS_CELL) {
    const value = view.getUint16(at + 38, true);
    hit.cell = [view.getUint32(at + 40, true), view.getUint32(at + 44, true), value];
  }
  if (flags & HIT_HAS_VELOCITY) hit.velocity = readFloats(view, at + 48);
  return hit;
}

function readGround(view: DataView, at: number): Ground {
  const ground: Ground = {
    id: readId(view, at),
    other: readId(view, at + 8),
    normal: readFloats(view, at + 16),
  };
  const value = view.getUint32(at + 32, true);
  if (value) ground.cell = [view.getUint32(at + 24, true), view.getUint32(at + 28, true), value];
  return ground;
}

function readPair(view: DataView, at: number): Pair {
  return {
    pair: view.getBigUint64(at, true).toString(16).padStart(16, "0"),
    a: readId(view, at + 8),
    b: readId(view, at + 16),
    layers: [view.getUint32(at + 24, true), view.getUint32(at + 28, true)],
  };
}

function readBegin(view: DataView, at: number, unit: number): Begin {
  return {
    ...readPair(view, at),
    normal: readFloats(view, at + 32),
    depth: view.getUint32(at + 40, true) * unit,
    time: view.getFloat32(at + 44, true),
    point: readPoint(view, at + 48, unit),
  };
}

function readContinue(view: DataView, at: number, unit: number): Continue {
  return {
    ...readPair(view, at),
    normal: readFloats(view, at + 32),
    depth: view.getUint32(at + 40, true) * unit,
    since: Number(readId(view, at + 48)),
  };
}

function readEnd(view: DataView, at: number): End {
  return {
    ...readPair(view, at),
    since: Number(readId(view, at + 32)),
    reason: REASONS[view.getUint32(at + 40, true)] ?? "apart",
  };
}

export interface PackedTick extends Stamp {
  /** The steps in one of the game's units. */
  precision: number;
  moved: Records<[id: Id, x: number, y: number]>;
  hits: Records<Hit>;
  begin: Records<Begin>;
  continue: Records<Continue>;
  end: Records<End>;
  despawned: Records<Id>;
  crushed: Records<Id>;
  at_edge: Records<Id>;
  skipped: Records<Id>;
  ground: Records<Ground>;
  results: Result[][];
}

export interface PackedReply extends Stamp, Record<string, unknown> {
  precision: number;
  sizes: Record<string, number>;
  results?: Result[][];
}

export function readPackedTick(reply: PackedReply): PackedTick {
  function list<Entry>(name: string, read: Reader<Entry>): Records<Entry> {
    const bytes = (reply[name] as Uint8Array | undefined) ?? new Uint8Array();
    return new Records(bytes, reply.sizes[name] ?? 8, 1 / reply.precision, read);
  }
  return {
    tick: reply.tick,
    hash: reply.hash,
    precision: reply.precision,
    moved: list("moved", readMoved),
    hits: list("hits", readHit),
    begin: list("begin", readBegin),
    continue: list("continue", readContinue),
    end: list("end", readEnd),
    despawned: list("despawned", readId),
    crushed: list("crushed", readId),
    at_edge: list("at_edge", readId),
    skipped: list("skipped", readId),
    ground: list("ground", readGround),
    results: reply.results ?? [],
  };
}
