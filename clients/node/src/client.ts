import { Connection, type Keys } from "./connection.js";
import { type FollowOptions, Follower } from "./follower.js";
import { type BadEntry, type Entry, type Selection, listWorlds } from "./matches.js";
import { PrivateDaemon } from "./private.js";
import type { Message, Settings } from "./protocol.js";
import { type Head, Timeline } from "./timeline.js";
import { World } from "./world.js";

const DEFAULT_ENDPOINT = "tcp://127.0.0.1:7420";
const DEFAULT_TIMEOUT_MS = 10_000;

export interface ConnectOptions {
  /** By default $COLLIDE_ENDPOINT, or else tcp://127.0.0.1:7420. */
  endpoint?: string;
  /** How long a request waits, through restarts too: 10,000. */
  timeoutMs?: number;
  keys?: Keys;
  /** Only if the daemon's stream is not at the address that the daemon itself reports. */
  publish?: string;
}

export interface StartOptions {
  /** The folder of worlds. Without one, they end with the client. */
  data?: string;
  /** By default $COLLIDED, or else the collided on PATH. */
  program?: string;
  timeoutMs?: number;
}

interface Hello {
  publish: string;
  limits: { request_bytes?: number };
}

/** A daemon bound to every interface names no host, so use the one that reached it. */
function asSeenFromHere(publish: string, endpoint: string): string {
  const host = /^tcp:\/\/(.*):\d+$/.exec(endpoint)?.[1] ?? "127.0.0.1";
  return publish.replace(/^tcp:\/\/(\*|0\.0\.0\.0|\[::\]):/, `tcp://${host}:`);
}

/** A connection to one daemon. It keeps the process alive until it is closed. */
export class Client {
  readonly #connection: Connection;
  readonly #publish: string;

  /** Use connect() or start(). */
  constructor(connection: Connection, publish: string) {
    this.#connection = connection;
    this.#publish = publish;
  }

  /** Where other clients and collidectl can reach the same daemon. */
  get endpoint(): string {
    return this.#connection.endpoint;
  }

  /** Makes a world, or takes up one that exists. */
  async open(name: string, settings: Settings = {}): Promise<World> {
    const opened = await this.call<Head>("open", {
      ...settings,
      world: name,
    });
    const timeline = new Timeline(this.#connection, name);
    timeline.jump(opened);
    return new World(timeline, this.#publish);
  }

  /** Takes up a world that exists. It writes nothing and starts no clock. */
  async join(name: string): Promise<World> {
    const timeline = new Timeline(this.#connection, name);
    timeline.jump(await timeline.head());
    return new World(timeline, this.#publish);
  }

  /** The selected entries of `worlds`, by name. */
  async worlds(selection: Selection = {}): Promise<(Entry | BadEntry)[]> {
    return (await listWorlds(this.#connection, selection)).entries;
  }

  /** Follows every match from its start, or from where an earlier follower's token says. */
  follow(options: FollowOptions = {}): Promise<Follower> {
    return Follower.start(this.#connection, this.#publish, options);
  }

  /** Any operation, with its reply as the protocol gives it. */
  call<Reply = Message>(op: string, fields: object = {}): Promise<Reply> {
    return this.#connection.call<Reply>({ ...fields, op });
  }

  /** Closes its subscriptions and followers too, and stops a private daemon. */
  close(): Promise<void> {
    return this.#connection.close();
  }
}

async function greet(connection: Connection, publish?: string): Promise<Client> {
  try {
    const hello = await connection.call<Hello>({ op: "hello" });
    connection.maxRequestBytes = hello.limits.request_bytes ?? Infinity;
    return new Client(connection, publish ?? asSeenFromHere(hello.publish, connection.endpoint));
  } catch (error) {
    await connection.close();
    throw error;
  }
}

/** A client of a running daemon. */
export function connect(options: ConnectOptions | string = {}): Promise<Client> {
  if (typeof options === "string") return connect({ endpoint: options });
  const endpoint = options.endpoint ?? (process.env.COLLIDE_ENDPOINT || DEFAULT_ENDPOINT);
  const timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  return greet(new Connection(endpoint, timeoutMs, options.keys), options.publish);
}

/** A client with a daemon of its own, which is started again if it is killed. */
export function start(options: StartOptions = {}): Promise<Client> {
  const daemon = new PrivateDaemon(options.data, options.program);
  const timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  return greet(new Connection(daemon.endpoint, timeoutMs, undefined, daemon));
}
