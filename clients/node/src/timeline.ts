/** The last tick that a client saw, and the check that the world still has it. */

import type { Connection } from "./connection.js";
import { CollideError, hasCode } from "./errors.js";
import type { Stamp } from "./protocol.js";

export interface Head extends Stamp {
  epoch: string;
}

export class Timeline {
  epoch = "";
  tick = 0;
  hash: string | undefined;

  constructor(
    readonly connection: Connection,
    readonly world: string,
  ) {}

  advance({ tick, hash }: Stamp): void {
    this.tick = tick;
    this.hash = hash;
  }

  jump(head: Head): void {
    this.epoch = head.epoch;
    this.advance(head);
  }

  head(at?: number): Promise<Head> {
    return this.connection.call<Head>({ op: "state", world: this.world, ids: [], at });
  }

  /** In a new epoch, throws "undone" and moves to the present if our tick is gone. */
  async check(epoch: string): Promise<void> {
    if (epoch === this.epoch) return;
    const now = await this.head();
    if (this.hash === undefined || (await this.#survived(now))) {
      this.epoch = now.epoch;
      return;
    }
    const message =
      `world ${this.world} no longer has tick ${String(this.tick)} as this client saw it,` +
      ` and is at tick ${String(now.tick)}: read its state and go on from there`;
    this.jump(now);
    throw new CollideError({ code: "undone", message, tick: now.tick });
  }

  async #survived(now: Head): Promise<boolean> {
    const { tick, hash } = this;
    if (now.tick < tick) return false;
    try {
      return (await this.head(tick)).hash === hash;
    } catch (error) {
      if (hasCode(error, "not_recorded")) return true; // pruned, so the world has gone far past it
      throw error;
    }
  }
}
