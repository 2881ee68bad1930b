/** The ticks that a client saw, and the check that the world still has them. */

import type { Connection } from "./connection.js";
import { CollideError, hasCode } from "./errors.js";
import type { Message, Stamp } from "./protocol.js";

/** What every reply and message about a world says of it. */
export interface Origin {
  epoch: string;
  uid: string;
}

export interface Head extends Stamp, Origin {
  epoch_tick?: number;
  finished?: boolean;
}

export interface Page extends Origin {
  next?: unknown;
}

export class Timeline {
  tick = 0;
  #origin: Origin = { epoch: "", uid: "" };
  #seen: Stamp[] = [];

  constructor(
    readonly connection: Connection,
    readonly world: string,
    private readonly remembered = 1,
  ) {}

  get uid(): string {
    return this.#origin.uid;
  }

  advance({ tick, hash }: Stamp): void {
    this.tick = tick;
    if (this.#seen.push({ tick, hash }) > this.remembered) this.#seen.shift();
  }

  jump(head: Head): void {
    this.#enter(head);
    this.#seen = [];
    this.advance(head);
  }

  /** Moves to a tick whose hash is not known. */
  startAfter(tick: number): void {
    this.#seen = [];
    this.tick = tick;
  }

  isCurrent({ epoch, uid }: Origin): boolean {
    return epoch === this.#origin.epoch && uid === this.uid;
  }

  /** Of whichever world has the name now. */
  head(at?: number): Promise<Head> {
    return this.connection.call<Head>({ op: "state", world: this.world, ids: [], at });
  }

  /** A request for this world alone. If another has its name, moves to that and throws. */
  async call<Reply>(request: Message): Promise<Reply> {
    try {
      return await this.connection.call<Reply>({ ...request, uid: this.uid });
    } catch (error) {
      if (!hasCode(error, "conflict") || error.path !== "uid") throw error;
    }
    const now = await this.head();
    if (now.uid !== this.uid) this.jump(now); // or another call has moved us already
    throw this.#replaced();
  }

  /** For a game: if its last tick is gone, moves to the present and throws "undone". */
  async check(origin: Origin): Promise<void> {
    if (this.isCurrent(origin)) return;
    const now = await this.head();
    const last = this.tick;
    const isOurs = now.uid === this.uid;
    if (isOurs && (await this.#lastStanding(now)) >= last) {
      this.#enter(now);
      return;
    }
    this.jump(now);
    throw isOurs ? this.#undone(last) : this.#replaced();
  }

  /** For a subscriber: if ticks are gone, goes back to the last that stands, and says so. */
  async rewind(now: Head): Promise<CollideError | undefined> {
    if (this.isCurrent(now)) return undefined;
    const last = this.tick;
    const isOurs = now.uid === this.uid;
    this.tick = isOurs ? await this.#lastStanding(now) : 0;
    this.#enter(now);
    this.#seen = this.#seen.filter(({ tick }) => tick <= this.tick);
    if (this.tick >= last) return undefined;
    return isOurs ? this.#undone(last) : this.#replaced();
  }

  #enter({ epoch, uid }: Origin): void {
    this.#origin = { epoch, uid };
  }

  /** Goes back through the remembered ticks to the newest that has kept its hash. */
  async #lastStanding(now: Head): Promise<number> {
    // Whatever came after the epoch began is not what we saw.
    const most = this.isCurrent(now) ? now.tick : (now.epoch_tick ?? now.tick);
    let bound = this.tick;
    for (const [index, seen] of [...this.#seen].reverse().entries()) {
      if (seen.tick <= most && (await this.#stands(seen))) {
        return index === 0 ? Math.min(bound, most) : seen.tick;
      }
      bound = Math.min(seen.tick - 1, most);
    }
    return bound;
  }

  async #stands({ tick, hash }: Stamp): Promise<boolean> {
    try {
      return tick === 0 || (await this.head(tick)).hash === hash;
    } catch (error) {
      if (hasCode(error, "not_recorded")) return true; // pruned, so the world has gone far past it
      throw error;
    }
  }

  #undone(lost: number): CollideError {
    return this.#startAgain(`no longer has tick ${String(lost)} as this client saw it`);
  }

  #replaced(): CollideError {
    return this.#startAgain(`was replaced by another of that name, with uid ${this.uid}`);
  }

  #startAgain(why: string): CollideError {
    const { world, tick } = this;
    const message = `world ${world} ${why}: read its state at tick ${String(tick)} and go on from there`;
    return new CollideError({ code: "undone", message, tick });
  }
}

/** Each page of a reply, as `ask` fetches them. */
export async function* pages<Reply extends { next?: unknown }>(
  ask: (cursor: unknown) => Promise<Reply>,
): AsyncGenerator<Reply, void> {
  let cursor: unknown;
  do {
    const page = await ask(cursor);
    yield page;
    cursor = page.next;
  } while (cursor != null);
}
