/** msgpack, with 64-bit integers kept whole. collide-core has it too, so it uses nothing of Node.js. */

import { Decoder, Encoder } from "@msgpack/msgpack";
import { CollideError } from "./errors.js";
import type { Id, Message } from "./protocol.js";

const MAP_16 = 0xde;
const MAP_32 = 0xdf;

const encoder = new Encoder({ useBigInt64: true, ignoreUndefined: true });
const decoder = new Decoder({ useBigInt64: true, mapKeyConverter: String });

// The decoder throws at a key "__proto__", which a player could put in a mark's data. This slower
// one passes it as a lone surrogate, which no UTF-8 key can spell.
const PROTO_STAND_IN = "\ud800";
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });
const carefulDecoder = new Decoder({
  useBigInt64: true,
  mapKeyConverter: String,
  keyDecoder: {
    canBeCached: () => true,
    decode(bytes, offset, length) {
      const key = utf8.decode(bytes.subarray(offset, offset + length));
      return key === "__proto__" ? PROTO_STAND_IN : key;
    },
  },
});

/** One spelling for each id, so that ids compare with === and work as Map keys. */
export function canonical(id: Id): Id {
  const number = Number(id);
  return Number.isSafeInteger(number) ? number : id;
}

/** The encoder would wrap a bigint that 64 bits cannot hold, and so name another body. */
export function checkWidth(value: bigint): bigint {
  if (value >= 2n ** 64n || value < -(2n ** 63n)) {
    throw new CollideError({ code: "invalid", message: `${String(value)} is wider than 64 bits` });
  }
  return value;
}

function isContainer(value: unknown): value is Message {
  return typeof value === "object" && value !== null && !ArrayBuffer.isView(value);
}

/** Gives the value itself, or a copy if something in it has to be spelt differently. */
function sendable(value: unknown): unknown {
  if (typeof value === "number") {
    // The encoder would send these as floats.
    const isWide = (value >= 2 ** 32 || value < -(2 ** 31)) && Number.isSafeInteger(value);
    return isWide ? BigInt(value) : value;
  }
  if (typeof value === "bigint") return checkWidth(value);
  // The encoder would send the first two as empty maps, and any typed array as its bytes.
  const wideArray = ArrayBuffer.isView(value) && !(value instanceof Uint8Array);
  if (value instanceof Map || value instanceof Set || wideArray) {
    const message = `cannot send a ${value.constructor.name}: use an array, object or Uint8Array`;
    throw new CollideError({ code: "invalid", message });
  }
  if (!isContainer(value)) return value;
  if (Array.isArray(value)) return sendableItems(value);
  const members = Object.values(value);
  const sent = sendableItems(members);
  if (sent === members) return value;
  return Object.fromEntries(Object.keys(value).map((key, index) => [key, sent[index]]));
}

function sendableItems(items: unknown[]): unknown[] {
  let sent = items;
  items.forEach((item, index) => {
    const spelt = sendable(item);
    if (Object.is(spelt, item)) return;
    if (sent === items) sent = [...items];
    sent[index] = spelt;
  });
  return sent;
}

function restoreProtoKey({ [PROTO_STAND_IN]: value, ...rest }: Message): Message {
  return { ...rest, ["__proto__"]: value }; // computed, so it is a plain property
}

function narrow(value: unknown): unknown {
  if (typeof value === "bigint") return canonical(value);
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) value[index] = narrow(value[index]);
  } else if (isContainer(value)) {
    for (const key in value) value[key] = narrow(value[key]);
    if (PROTO_STAND_IN in value) return restoreProtoKey(value);
  }
  return value;
}

/** A request's key for more fields, as a map that is encoded already. */
export const ENCODED = Symbol("encoded fields");

/** The count of an encoded map's entries, and their bytes. */
function entriesOf(map: Uint8Array): [count: number, bytes: Uint8Array] {
  const view = new DataView(map.buffer, map.byteOffset);
  if (map[0] === MAP_32) return [view.getUint32(1), map.subarray(5)];
  if (map[0] === MAP_16) return [view.getUint16(1), map.subarray(3)];
  return [view.getUint8(0) & 0x0f, map.subarray(1)];
}

export function encode(request: object): Uint8Array {
  const frame = encoder.encode(sendable(request));
  const more = (request as { [ENCODED]?: Uint8Array })[ENCODED];
  if (!more) return frame;
  const [count, bytes] = entriesOf(frame);
  const [moreCount, moreBytes] = entriesOf(more);
  const joined = new Uint8Array(5 + bytes.length + moreBytes.length);
  joined[0] = MAP_32;
  new DataView(joined.buffer).setUint32(1, count + moreCount);
  joined.set(bytes, 5);
  joined.set(moreBytes, 5 + bytes.length);
  return joined;
}

export function decode(frame: Uint8Array): unknown {
  try {
    return narrow(decoder.decode(frame));
  } catch {
    return narrow(carefulDecoder.decode(frame));
  }
}
