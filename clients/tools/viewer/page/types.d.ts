// The protocol's shapes, as far as the page reads them, and where it gets them from.

/** A bigint only above 2^53, so each id has one spelling and can key a Map. */
export type Id = number | bigint;
export type Vector = [x: number, y: number];
export type Bounds = [left: number, top: number, right: number, bottom: number];
export type Kind = "wall" | "platform" | "actor" | "projectile" | "sensor";
export type Phase = "begin" | "continue" | "end";

export type Box = [x: number, y: number, width: number, height: number];

export interface TileShape {
  value: number;
  polygon?: Vector[];
  boxes?: Box[];
  one_way?: Vector;
}

export interface Tiles {
  size: Vector;
  columns: number;
  cells: Uint8Array | number[];
  shapes?: TileShape[];
}

export interface Fields {
  id: Id;
  pos: Vector;
  kind?: Kind;
  size?: Vector;
  radius?: number;
  boxes?: Box[];
  tiles?: Tiles;
  polygon?: Vector[];
  chain?: Vector[];
  offset?: Vector;
  angle?: number;
  velocity?: Vector;
  one_way?: Vector;
  parent?: Id;
  enabled?: boolean;
  ttl?: number;
  tag?: string;
}

/** A tag, or else a kind, ready to show. */
export interface Name {
  word: string;
  id: Id;
}

/** Of a body that is no tile map, of a query, or of a tile. */
export type Shape = Pick<
  Fields,
  "size" | "radius" | "boxes" | "polygon" | "chain" | "offset" | "angle"
>;

export interface ContactEvent {
  pair: string;
  a: Id;
  b: Id;
  since?: number;
  normal?: Vector;
  depth?: number;
  point?: Vector;
}

export interface Hit {
  id: Id;
  other: Id;
  normal: Vector;
  point: Vector;
}

export interface Support {
  other: Id;
  normal: Vector;
}

export interface Mark {
  tick: number;
  type: string;
  bodies?: Id[];
  data?: unknown;
  pos?: Vector;
}

export type LifeEvent = [
  tick: number,
  id: Id,
  event: "present" | "spawned" | "changed" | "despawned",
  kind?: Kind,
  tag?: string,
];

export interface Query extends Shape {
  type: string;
  from?: Vector;
  to?: Vector;
  pos?: Vector;
  move?: Vector;
}

export interface State {
  tick: number;
  hash: string;
  bodies: Fields[];
  contacts: ContactEvent[];
}

/** A packed tick. The lists from `continue` on are there only in a detailed one. */
export interface Tick {
  tick: number;
  hash: string;
  time_ms: number;
  precision: number;
  sizes: Record<string, number>;
  moved: Uint8Array;
  begin: Uint8Array;
  end: Uint8Array;
  despawned: Uint8Array;
  spawned: Fields[];
  changed: Fields[];
  cells: [id: Id, column: number, row: number, value: number][];
  velocities?: [id: Id, x: number, y: number][];
  continue?: Uint8Array;
  hits?: Uint8Array;
  crushed?: Uint8Array;
  ground?: Uint8Array;
  paths?: [id: Id, time: number, x: number, y: number][];
  commands?: { dt?: number; move?: [Id, number, number][] };
  queries?: Query[];
  results?: { id: Id; time?: number; point?: Vector }[][];
}

export type TicksPage = { ticks: Tick[] } & Pick<Tick, "sizes" | "precision">;

/** An entry of `worlds`. One that cannot be read has little but its name and `error`. */
export interface Match {
  name: string;
  uid?: string;
  labels?: Record<string, string>;
  tick?: number;
  tick_rate?: number;
  down?: Vector;
  started_ms?: number;
  last_ms?: number;
  loaded?: boolean;
  finished?: boolean;
  hash_cell_size?: number;
  error?: { code: string; message: string };
}

/** What an address says of its match. Either may be empty. */
export interface MatchLink {
  name: string;
  uid: string;
}

/** What `collidectl` wrote into the page. */
export interface Page {
  key: string;
  world: string;
  source: string;
  place: string;
  hasList: boolean;
}

export interface World {
  /** The oldest and the latest tick that can be shown. */
  first: number;
  last: number;
  lastMs: number;
  rate: number;
  finished: boolean;
  isLoaded: boolean;
  isPruned: boolean;
  /** Whether an exported page lacks the match's start or its latest ticks. */
  isExcerpt?: boolean;
  labels: Record<string, string>;
  epoch?: string;
  down?: Vector;
  cellSize?: number;
}

export interface Span {
  pair: string;
  a: Id;
  b: Id;
  begin: number;
  end: number | null;
}

export interface Bucket {
  from: number;
  to: number;
  begins: number;
  ends: number;
}

export interface Explanation {
  pair: string;
  verdict: string;
  summary: string;
  gap?: number;
}

export type Waypoint = [tick: number, x: number, y: number];

/** A daemon, or the recording inside an exported page. */
export interface Source {
  /** Either may be empty until `world()` has answered. */
  name: string;
  uid: string;
  isDaemon: boolean;
  hasSuccessor: boolean;
  world(): Promise<World>;
  /** The state as `tick` began, or an earlier one. */
  stateBefore(tick: number): Promise<State>;
  /** One tick or more, from `from` on. */
  ticks(from: number, to: number, detailed: boolean): Promise<Tick[]>;
  /** A state from before `from`, and the ticks after it that moved or edited those bodies. */
  follow(ids: Id[], from: number, to: number): Promise<{ state: State; ticks: Tick[] }>;
  /**
   * Where a body was at one tick in each `every`. A recording has none, since it has every tick in
   * memory and gains nothing by a sample.
   */
  sample?(id: Id, from: number, to: number, every: number): Promise<Waypoint[]>;
  lives(from: number, to: number, present: boolean): Promise<LifeEvent[]>;
  /** Given a type, only those, with their positions. */
  marks(from: number, to: number, type?: string): Promise<Mark[]>;
  contacts(of: { body: Id } | { pair: string }, from: number, to: number): Promise<Span[]>;
  density(from: number, to: number, buckets: number): Promise<Bucket[]>;
  explain(a: Id, b: Id, tick: number): Promise<Explanation>;
}
