// Numbers, times and users' text, as people read and type them.

/** @import { Id } from "./types.js" */

/** Control characters, and those that change the direction of the text after them. */
const UNSEEN = /[\p{Cc}\p{Bidi_Control}]/gu;
const THOUSANDS = /^[1-9]\d{0,2}(,\d{3})+$/;
/** What would make the digits after it, or before it, only a part of a number. */
const NUMBER_BEFORE = String.raw`\d|\d\.|\dE[+-]|(?:^|[\s=])-`;
const NUMBER_AFTER = String.raw`\d|\.\d|E[+-]\d`;
const FIGURES = new Intl.NumberFormat("en", {
  maximumFractionDigits: 4,
  maximumSignificantDigits: 4,
  roundingPriority: "morePrecision",
  useGrouping: false,
  signDisplay: "negative",
});
const GROUPS = new Intl.NumberFormat("en");

/** @param {string} text a user's */
export function visible(text) {
  return text.replace(UNSEEN, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * For comparing, whatever the case and however an accent is encoded. Turkish has a capital of its
 * own for i.
 * @param {string} text
 */
export function folded(text) {
  return text
    .normalize("NFKC")
    .toUpperCase()
    .replace(/İ|I\u0307/g, "I");
}

/**
 * A test for folded text that has `part` in it. A number must be there whole, so 12 is not in 120,
 * 0.12 or -12.
 * @param {string} part folded
 * @returns {(text: string) => boolean}
 */
export function hasPart(part) {
  const before = /^\d/.test(part) ? `(?<!${NUMBER_BEFORE})` : /^-\d/.test(part) ? "(?<!\\dE)" : "";
  const after = /\d$/.test(part) ? `(?!${NUMBER_AFTER})` : "";
  const pattern = new RegExp(before + part.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&") + after);
  return (text) => pattern.test(text);
}

/** `seq=7`, `seq: 7` and `"seq":7` are one word. @param {string} text */
function plainPairs(text) {
  return text.replaceAll('"', "").replace(/[:=] ?/g, "=");
}

/**
 * A test for folded text that has every word of `typed`.
 * @param {string} typed
 * @returns {(text: string) => boolean}
 */
export function hasWords(typed) {
  const tests = plainPairs(folded(typed)).split(/\s+/).map(hasPart);
  return (text) => {
    const plain = plainPairs(text);
    return tests.every((test) => test(plain));
  };
}

/** @param {number} count */
export function grouped(count) {
  return GROUPS.format(count);
}

/** @param {number} count @param {string} one @param {string} many */
export function counted(count, one, many) {
  return `${grouped(count)} ${count === 1 ? one : many}`;
}

/** @param {unknown} value @returns {string} */
export function shown(value) {
  if (typeof value === "number") return FIGURES.format(value);
  return Array.isArray(value) ? value.map(shown).join(", ") : String(value);
}

/**
 * In the reader's time zone. Swedish is the locale that writes the year first.
 * @param {number} ms
 */
export function localTime(ms) {
  return new Date(ms).toLocaleString("sv");
}

/** @param {number} seconds */
export function duration(seconds) {
  const parts = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const text = parts.map((part) => String(part).padStart(2, "0")).join(":");
  return text.replace(/^0(0:0?)?/, "");
}

/** @param {string | null} text @returns {Id | undefined} */
export function parseId(text) {
  if (!text || !/^\d{1,19}$/.test(text) || BigInt(text) >= 2n ** 63n) return undefined;
  return Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text);
}

/**
 * A whole number, whose thousands may be set apart in any country's way.
 * @param {string} text
 */
export function parseWhole(text) {
  const digits = text.trim().replace(/[\s,.'_](?=\d{3}(\D|$))/g, "");
  return /^\d+$/.test(digits) ? Number(digits) : undefined;
}

/**
 * A positive number, with a point or a comma before its fraction.
 * @param {string} text
 */
export function parsePositive(text) {
  const bare = text.replace(/\s/g, "");
  const number = Number(THOUSANDS.test(bare) ? parseWhole(bare) : bare.replace(",", "."));
  return number > 0 && isFinite(number) ? number : undefined;
}
