/** msgpack, with 64-bit integers kept whole. */

import { Decoder, Encoder } from "@msgpack/msgpack";
import { CollideError } from "./errors.js";
import type { Id, Message } from "./protocol.js";

const encoder = new Encoder({ useBigInt64: true, ignoreUndefined: true });
// A mark's data may come from a language whose map keys can be anything.
const decoder = new Decoder({ useBigInt64: true, mapKeyConverter: String });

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

function checkSendable(value: unknown): void {
  if (typeof value === "bigint") checkWidth(value);
  if (!isContainer(value)) return;
  // The encoder would send these as empty maps.
  if (value instanceof Map || value instanceof Set) {
    const message = "cannot send a Map or a Set: use an object or an array";
    throw new CollideError({ code: "invalid", message });
  }
  (Array.isArray(value) ? value : Object.values(value)).forEach(checkSendable);
}

function narrow(value: unknown): unknown {
  if (typeof value === "bigint") return canonical(value);
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) value[index] = narrow(value[index]);
  } else if (isContainer(value)) {
    for (const key in value) value[key] = narrow(value[key]);
  }
  return value;
}

export function encode(request: object): Uint8Array {
  checkSendable(request);
  return encoder.encode(request);
}

export function decode(frame: Uint8Array): unknown {
  return narrow(decoder.decode(frame));
}
