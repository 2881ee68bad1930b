// Requests to `collidectl view`, which passes them on to a daemon or an archive.

import { Reader, toJson } from "viewer/msgpack.js";

const FORBIDDEN = 403;
const GONE = 410;
const BAD_GATEWAY = 502;
const PATIENCE_MS = 4000;

export const DROPPED = "The match has been dropped, so its log cannot be read";

export class Refusal extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }

  /** @param {unknown} error */
  static from(error) {
    if (error instanceof Refusal) return error;
    return new Refusal("invalid", error instanceof Error ? error.message : String(error));
  }
}

/**
 * Waits for a poll, and meanwhile tells `lose` if the daemon seems to have gone.
 * @template Answer
 * @param {Promise<Answer>} poll
 * @param {(refusal: Refusal) => void} lose
 */
export function watchForSilence(poll, lose) {
  const silence = new Refusal("unreachable", "The daemon is not answering");
  const timer = setTimeout(() => lose(silence), PATIENCE_MS);
  return poll.finally(() => clearTimeout(timer));
}

export class Api {
  #query;

  /**
   * @param {string} key of the page, which the server compares with its own
   * @param {boolean} isSlow long reads wait in a queue of their own, so the picture does not
   */
  constructor(key, isSlow) {
    this.#query = `page=${key}${isSlow ? "&slow=1" : ""}`;
  }

  /** @template Reply @param {string} op @param {object} request @returns {Promise<Reply>} */
  async call(op, request) {
    let response, bytes;
    try {
      response = await fetch(`api/${op}?${this.#query}&q=${encodeURIComponent(toJson(request))}`);
      bytes = new Uint8Array(await response.arrayBuffer());
    } catch {
      throw new Refusal("unreachable", "collidectl view has stopped");
    }
    // The server has been started on something else, and has another page for it.
    if (response.status === GONE) location.replace(location.pathname);
    if (!response.ok) {
      const { status } = response;
      const isAway = status === GONE || status === BAD_GATEWAY;
      const code = isAway ? "unreachable" : status === FORBIDDEN ? "forbidden" : "invalid";
      throw new Refusal(code, new TextDecoder().decode(bytes).trim());
    }
    const reply = /** @type {Reply & {error?: Refusal}} */ (new Reader(bytes).value());
    if (!reply.error) return reply;
    // The daemon's words for a match that is gone, or whose name is taken, are meant for a game.
    const { code, message } = reply.error;
    const isGone = "world" in request && (code === "no_world" || code === "conflict");
    throw new Refusal(code, isGone ? DROPPED : message);
  }

  /**
   * @template Page
   * @param {string} op
   * @param {object} request
   * @param {(page: Page) => boolean} isEnough
   */
  async pages(op, request, isEnough = () => false) {
    /** @type {Page[]} */
    const all = [];
    /** @type {(Page & {next?: string}) | undefined} */
    let page;
    do {
      page = /** @type {Page & {next?: string}} */ (
        await this.call(op, { ...request, cursor: page?.next })
      );
      all.push(page);
    } while (page.next && !isEnough(page));
    return all;
  }

  /**
   * Joins one list over the pages.
   * @template Item
   * @param {string} op
   * @param {object} request
   * @returns {Promise<Item[]>}
   */
  async list(op, request, name = op) {
    /** @type {Record<string, Item[]>[]} */
    const all = await this.pages(op, request);
    return all.flatMap((page) => page[name] ?? []);
  }
}
