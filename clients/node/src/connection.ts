/** Requests and replies, sent again whenever the daemon goes away before it answers. */

import { setTimeout as sleep } from "node:timers/promises";
import { Dealer, type Subscriber } from "zeromq";
import { decode, encode } from "./codec.js";
import { CollideError, type Refusal } from "./errors.js";
import type { PrivateDaemon } from "./private.js";
import type { Message } from "./protocol.js";

const MAX_LINES = 32;
const RECONNECT_MS = 10;
const DAEMON_CHECK_MS = 100;
const BUSY_PAUSES_MS = [10, 50, 250];
const USER_REFUSED =
  "refused this user: collided admits only its own user, root and members of its --group." +
  " Run as one of those, or join that group";

/** CURVE keys, each as 40 characters of Z85. */
export interface Keys {
  server: string;
  public: string;
  secret: string;
}

type Reply = { ok: true } | { ok: false; error: Refusal };

function unreachable(message: string): CollideError {
  return new CollideError({ code: "unreachable", message });
}

/** A step or a submit with no number would be applied twice. */
function isRepeatable({ op, tick, seq }: Message): boolean {
  return op === "step" ? tick != null : op !== "submit" || seq != null;
}

/** A socket with at most one request out. It closes itself when its peer goes. */
class Line {
  readonly socket = new Dealer({ receiveTimeout: DAEMON_CHECK_MS });
  refused = false;

  constructor() {
    this.socket.events.on("disconnect", () => this.socket.close());
    this.socket.events.on("handshake:error:auth", () => (this.refused = true));
  }

  /** Undefined if nothing has come yet, or the line has closed. */
  async receive(): Promise<Buffer | undefined> {
    try {
      return (await this.socket.receive()).at(-1);
    } catch (error) {
      if (this.socket.closed || (error as NodeJS.ErrnoException).code === "EAGAIN")
        return undefined;
      throw error;
    }
  }
}

/** Each request borrows a line, so concurrent calls never see each other's replies. */
export class Connection {
  maxRequestBytes = Infinity;
  /** What must be closed with the connection. */
  readonly dependents = new Set<{ close(): void }>();
  #closed = false;
  readonly #idle: Line[] = [];
  readonly #waiting: (() => void)[] = [];
  #free = MAX_LINES;

  constructor(
    readonly endpoint: string,
    readonly timeoutMs: number,
    private readonly keys?: Keys,
    private readonly daemon?: PrivateDaemon,
  ) {}

  async close(): Promise<void> {
    this.#closed = true;
    for (const dependent of this.dependents) dependent.close();
    for (const line of this.#idle.splice(0)) line.socket.close();
    await this.daemon?.stop();
  }

  attach(socket: Dealer | Subscriber, endpoint: string): void {
    socket.linger = 0;
    socket.reconnectInterval = RECONNECT_MS;
    socket.reconnectMaxInterval = 200;
    socket.tcpKeepalive = 1;
    socket.ipv6 = endpoint.includes("[");
    let message = "each key is 40 characters of Z85";
    try {
      if (this.keys) {
        socket.curveServerKey = this.keys.server;
        socket.curvePublicKey = this.keys.public;
        socket.curveSecretKey = this.keys.secret;
      }
      message = `cannot use ${endpoint}: give tcp://HOST:PORT or ipc://PATH`;
      socket.connect(endpoint);
    } catch {
      socket.close();
      throw new CollideError({ code: "invalid", message });
    }
  }

  async call<Answer = Message>(request: Message): Promise<Answer> {
    const frame = encode(request);
    // Far enough past its limit the daemon hangs up, which would look like a restart.
    if (frame.length > this.maxRequestBytes) {
      const sizes = `${String(frame.length)} bytes and the limit is ${String(this.maxRequestBytes)}`;
      const message = `the request is ${sizes}: split it over several ticks`;
      throw new CollideError({ code: "limit", message });
    }
    let reply = await this.#askInTurn(frame, isRepeatable(request));
    for (const pause of BUSY_PAUSES_MS) {
      if (reply.ok || reply.error.code !== "busy" || request.op === "sql") break;
      await sleep(pause);
      reply = await this.#askInTurn(frame, isRepeatable(request));
    }
    if (!reply.ok) throw new CollideError(reply.error);
    return reply as Answer;
  }

  async #askInTurn(frame: Uint8Array, mayRepeat: boolean): Promise<Reply> {
    if (this.#free-- <= 0) await new Promise<void>((turn) => this.#waiting.push(turn));
    try {
      return await this.#ask(frame, mayRepeat);
    } finally {
      this.#free++;
      this.#waiting.shift()?.();
    }
  }

  async #ask(frame: Uint8Array, mayRepeat: boolean): Promise<Reply> {
    const deadline = performance.now() + this.timeoutMs;
    for (;;) {
      this.#checkAlive(deadline);
      const line = this.#borrow();
      let reply: Buffer | undefined;
      try {
        await line.socket.send(frame);
        while (!line.socket.closed && !(reply = await line.receive())) this.#checkAlive(deadline);
      } finally {
        // Closing an unanswered line drops its queued request and any late reply.
        if (reply && !this.#closed) this.#idle.push(line);
        else line.socket.close();
      }
      if (reply) return decode(reply) as Reply;
      if (line.refused) {
        throw unreachable(
          `${this.endpoint} ${this.keys ? "does not allow this key" : USER_REFUSED}`,
        );
      }
      if (!mayRepeat) {
        const doubt = "the request may or may not have been applied";
        throw unreachable(`the connection to ${this.endpoint} broke: ${doubt}`);
      }
      await sleep(RECONNECT_MS);
    }
  }

  #checkAlive(deadline: number): void {
    if (this.#closed) throw unreachable("the client is closed");
    this.daemon?.keepRunning();
    if (performance.now() < deadline) return;
    throw unreachable(
      `no answer from ${this.endpoint} in ${String(this.timeoutMs)} ms:` +
        " is collided listening there, and does it need keys?",
    );
  }

  #borrow(): Line {
    for (let line; (line = this.#idle.pop());) if (!line.socket.closed) return line;
    const line = new Line();
    this.attach(line.socket, this.endpoint);
    return line;
  }
}
