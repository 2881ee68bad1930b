/** Client-side prediction with server reconciliation. */

import { CollideError } from "../../node/src/errors.js";
import type { Id, Stamp } from "../../node/src/protocol.js";
import type { Bytes, LocalWorld } from "./local-world.js";

export interface Game<Input, State> {
  /** The bodies whose corrections are reported. */
  bodies: readonly Id[];
  /** What the game keeps of the player outside the world, such as a falling speed. */
  state: State;
  /** Steps the world once and returns a new state. It runs again for each replay of an input. */
  play(world: LocalWorld, input: Input, state: State): State;
}

/** How far a predicted body jumped when the server's word came. */
export type Correction = [id: Id, dx: number, dy: number];

/** The server's next tick, the number of the last input that it has played, and the state after it. */
export interface Confirmation<State> {
  tick: Stamp | Bytes;
  sequence: number;
  state: State;
}

/** Keeps a world ahead of the server's last tick, by one tick for each unconfirmed input. */
export class Predictor<Input, State> {
  readonly world: LocalWorld;
  readonly #game: Game<Input, State>;
  #inputs: Input[] = [];
  #sequence = 0;
  #confirmed: { tick: number; state: State };
  #state: State;

  /** The world must stand at a tick of the server's, and only the predictor may then change it. */
  constructor(world: LocalWorld, game: Game<Input, State>) {
    this.world = world;
    this.#game = game;
    this.#confirmed = { tick: world.tick, state: game.state };
    this.#state = game.state;
  }

  /** The game's state after the latest input. */
  get state(): State {
    return this.#state;
  }

  /** The server's last tick. */
  get confirmedTick(): number {
    return this.#confirmed.tick;
  }

  get unconfirmed(): number {
    return this.#inputs.length;
  }

  /** Whether the world could not go back over one more input, so the game must wait. */
  get isFull(): boolean {
    return this.#inputs.length >= this.world.rewindTicks;
  }

  /** Plays an input at once, and gives its sequence number, from 1, to send with it. */
  predict(input: Input): number {
    if (this.isFull) {
      const message = `${String(this.unconfirmed)} inputs are unconfirmed: wait while isFull`;
      throw new CollideError({ code: "limit", message });
    }
    const kept = structuredClone(input);
    this.#play(kept);
    this.#inputs.push(kept);
    return ++this.#sequence;
  }

  /** Takes the server's next tick, the number of the last input in it, and the state after that. */
  confirm(tick: Stamp | Bytes, sequence: number, state: State): Correction[] {
    return this.confirmAll([{ tick, sequence, state }]);
  }

  /** Takes several ticks in order, and replays only once. Those before a refused one stay taken. */
  confirmAll(confirmations: readonly Confirmation<State>[]): Correction[] {
    if (confirmations.length === 0) return [];
    return this.#reconcile(() => {
      for (const { tick, sequence, state } of confirmations)
        this.#follow(() => this.world.apply(tick), sequence, state);
    });
  }

  /** As `confirm`, from a snapshot's `data`: after lost ticks, or for another area. */
  restore(data: Bytes, sequence: number, state: State): Correction[] {
    return this.#reconcile(() => this.#follow(() => this.world.restore(data), sequence, state));
  }

  #follow(change: () => void, sequence: number, state: State): void {
    if (!Number.isInteger(sequence) || sequence < 0 || sequence > this.#sequence) {
      const message = `sequence must be 0 or a number that predict() gave, got ${String(sequence)}`;
      throw new CollideError({ code: "invalid", path: "sequence", message });
    }
    change();
    this.#confirmed = { tick: this.world.tick, state };
    this.#inputs.splice(0, this.#inputs.length - (this.#sequence - sequence));
  }

  #reconcile(follow: () => void): Correction[] {
    const before = this.#game.bodies.map((id) => this.world.body(id)?.pos);
    this.world.rewind(this.#confirmed.tick);
    try {
      follow();
    } finally {
      this.#replay();
    }
    return this.#game.bodies.flatMap((id, index): Correction[] => {
      const [was, now] = [before[index], this.world.body(id)?.pos];
      if (!was || !now || (was[0] === now[0] && was[1] === now[1])) return [];
      return [[id, now[0] - was[0], now[1] - was[1]]];
    });
  }

  /** It changes nothing if it throws. */
  #play(input: Input): void {
    const { tick } = this.world;
    try {
      const state = this.#game.play(this.world, input, this.#state);
      if (this.world.tick !== tick + 1) throw new Error("play() must step the world exactly once");
      this.#state = state;
    } catch (error) {
      this.world.rewind(tick);
      throw error;
    }
  }

  #replay(): void {
    this.#state = this.#confirmed.state;
    for (const input of this.#inputs) {
      try {
        this.#play(input);
      } catch (error) {
        // The server's ticks may have made an input impossible, as by taking an id that it spawns.
        if (!(error instanceof CollideError)) throw error;
        this.world.step();
      }
    }
  }
}
