// Reads the daemon's replies. A bin is a view into the reply, so packed lists are never copied.

/** @import { Id } from "./types.js" */

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** @param {DataView} view @param {number} at @param {boolean} littleEndian @returns {Id} */
export function readU64(view, at, littleEndian) {
  const high = view.getUint32(littleEndian ? at + 4 : at, littleEndian);
  if (high >= 2 ** 21) return view.getBigUint64(at, littleEndian);
  const low = view.getUint32(littleEndian ? at : at + 4, littleEndian);
  return high === 0 ? low : high * 2 ** 32 + low;
}

export class Reader {
  at = 0;
  /** A mark's data is the game's own. Its maps may have any keys, so they are read as Maps. */
  #isInData = false;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  }

  /** @returns {unknown} */
  value() {
    const { view } = this;
    const type = view.getUint8(this.#take(1));
    if (type < 0x80) return type;
    if (type < 0x90) return this.#map(type - 0x80);
    if (type < 0xa0) return this.#array(type - 0x90);
    if (type < 0xc0) return utf8.decode(this.#bin(type - 0xa0));
    if (type === 0xc0) return null;
    if (type === 0xc2 || type === 0xc3) return type === 0xc3;
    if (type >= 0xc4 && type <= 0xc6) return this.#bin(this.#unsigned(1 << (type - 0xc4)));
    if (type === 0xca) return view.getFloat32(this.#take(4));
    if (type === 0xcb) return view.getFloat64(this.#take(8));
    if (type >= 0xcc && type <= 0xce) return this.#unsigned(1 << (type - 0xcc));
    if (type === 0xcf) return readU64(view, this.#take(8), false);
    if (type === 0xd0) return view.getInt8(this.#take(1));
    if (type === 0xd1) return view.getInt16(this.#take(2));
    if (type === 0xd2) return view.getInt32(this.#take(4));
    if (type === 0xd3) {
      const whole = view.getBigInt64(this.#take(8));
      return Number.isSafeInteger(Number(whole)) ? Number(whole) : whole;
    }
    if (type >= 0xd9 && type <= 0xdb)
      return utf8.decode(this.#bin(this.#unsigned(1 << (type - 0xd9))));
    if (type === 0xdc || type === 0xdd) return this.#array(this.#unsigned(2 << (type - 0xdc)));
    if (type === 0xde || type === 0xdf) return this.#map(this.#unsigned(2 << (type - 0xde)));
    if (type >= 0xe0) return type - 0x100;
    throw new Error(`the reply has an unknown msgpack type, ${type}`);
  }

  /** @param {number} size */
  #take(size) {
    this.at += size;
    return this.at - size;
  }

  /** @param {number} size */
  #unsigned(size) {
    const at = this.#take(size);
    if (size === 1) return this.view.getUint8(at);
    return size === 2 ? this.view.getUint16(at) : this.view.getUint32(at);
  }

  /** @param {number} size */
  #bin(size) {
    return this.bytes.subarray(this.#take(size), this.at);
  }

  /** @param {number} count */
  #array(count) {
    const items = [];
    while (items.length < count) items.push(this.value());
    return items;
  }

  /** @param {number} count */
  #map(count) {
    if (this.#isInData)
      return new Map(Array.from({ length: count }, () => [this.value(), this.value()]));
    /** @type {Record<string, unknown>} */
    const map = {};
    for (let i = 0; i < count; i++) {
      const key = String(this.value());
      this.#isInData = key === "data";
      const value = this.value();
      this.#isInData = false;
      // A label may have any name.
      if (key === "__proto__") Object.defineProperty(map, key, { value, enumerable: true });
      else map[key] = value;
    }
    return map;
  }
}

/**
 * JSON in which a bigint is a bare number.
 * @param {unknown} value
 * @returns {string}
 */
export function toJson(value) {
  if (typeof value === "bigint") return String(value);
  if (Array.isArray(value)) return `[${value.map(toJson).join(",")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value ?? null);
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{${entries.map(([key, item]) => `${JSON.stringify(key)}:${toJson(item)}`).join(",")}}`;
}
