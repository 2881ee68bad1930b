/** Turns a tick's pairs into calls on each of the two bodies. */

import { canonical } from "./codec.js";
import type { Begin, Continue, End, Id, Tick, Vector } from "./protocol.js";

/** A contact as one of its bodies sees it. */
export interface Touch<Contact> {
  tick: number;
  body: Id;
  other: Id;
  otherLayer: number;
  /** Points from `other` toward `body`. Zero at an end. */
  normal: Vector;
  contact: Contact;
}

export interface Handlers {
  begin?: (touch: Touch<Begin>) => void;
  continue?: (touch: Touch<Continue>) => void;
  end?: (touch: Touch<End>) => void;
}

/** The `on` and `off` of worlds and subscriptions. */
export class Callbacks {
  readonly #handlers = new Map<Id, Handlers>();

  /** Sets a body's callbacks, in place of any that it had. */
  on(body: Id, handlers: Handlers): this {
    this.#handlers.set(canonical(body), handlers);
    return this;
  }

  off(body: Id): this {
    this.#handlers.delete(canonical(body));
    return this;
  }

  protected dispatch(tick: Tick): Tick {
    if (this.#handlers.size === 0) return tick;
    this.#tell(tick.tick, tick.end, (handlers, touch) => handlers.end?.(touch));
    this.#tell(tick.tick, tick.begin, (handlers, touch) => handlers.begin?.(touch));
    this.#tell(tick.tick, tick.continue, (handlers, touch) => handlers.continue?.(touch));
    return tick;
  }

  #tell<Contact extends Begin | Continue | End>(
    tick: number,
    contacts: Contact[],
    call: (handlers: Handlers, touch: Touch<Contact>) => void,
  ): void {
    const tell = (
      contact: Contact,
      body: Id,
      other: Id,
      otherLayer: number,
      normal: Vector,
    ): void => {
      const handlers = this.#handlers.get(body);
      if (handlers) call(handlers, { tick, body, other, otherLayer, normal, contact });
    };
    for (const contact of contacts) {
      const [x, y] = "normal" in contact ? contact.normal : [0, 0];
      tell(contact, contact.a, contact.b, contact.layers[1], [0 - x, 0 - y]);
      tell(contact, contact.b, contact.a, contact.layers[0], [x, y]);
    }
  }
}
