/** Client-side prediction with server reconciliation. */

import { CollideError } from "../../node/src/errors.js";
import type { Id, Stamp } from "../../node/src/protocol.js";
import type { LocalWorld } from "./local-world.js";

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
    this.#state = this.#game.play(this.world, input, this.#state);
    this.#inputs.push(input);
    return ++this.#sequence;
  }

  /** Takes the server's next tick, the number of the last input in it, and the state after that. */
  confirm(tick: Stamp | Uint8Array, sequence: number, state: State): Correction[] {
    return this.#reconcile(() => this.world.apply(tick), sequence, state);
  }

  /** The same from a snapshot's `data`, as after lost ticks or for another area. */
  restore(data: Uint8Array, sequence: number, state: State): Correction[] {
    return this.#reconcile(() => this.world.restore(data), sequence, state);
  }

  #reconcile(follow: () => void, sequence: number, state: State): Correction[] {
    if (!(sequence <= this.#sequence)) {
      const message = `input ${String(sequence)} has not been predicted`;
      throw new CollideError({ code: "invalid", path: "sequence", message });
    }
    const before = this.#game.bodies.map((id) => this.world.body(id)?.pos);
    this.world.rewind(this.#confirmed.tick);
    try {
      follow();
      this.#confirmed = { tick: this.world.tick, state };
      this.#inputs.splice(0, this.#inputs.length - (this.#sequence - sequence));
    } finally {
      this.#replay();
    }
    return this.#game.bodies.flatMap((id, index): Correction[] => {
      const [was, now] = [before[index], this.world.body(id)?.pos];
      if (!was || !now || (was[0] === now[0] && was[1] === now[1])) return [];
      return [[id, now[0] - was[0], now[1] - was[1]]];
    });
  }

  #replay(): void {
    this.#state = this.#confirmed.state;
    for (const input of this.#inputs) this.#state = this.#game.play(this.world, input, this.#state);
  }
}
