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
  tag?: string;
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
  velocity?: Vector;
}

export interface Mark {
  type: string;
  data?: unknown;
}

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
  marks: Mark[];
  continue?: Uint8Array;
  hits?: Uint8Array;
  crushed?: Uint8Array;
  paths?: [id: Id, time: number, x: number, y: number][];
  commands?: { dt?: number; move?: [Id, number, number][] };
  queries?: Query[];
  results?: { id: Id; time?: number; point?: Vector }[][];
}

export interface World {
  name: string;
  /** The oldest and the latest tick that can be shown. */
  first: number;
  last: number;
  rate: number;
  epoch?: string;
  down?: Vector;
  labels?: Record<string, string>;
  cellSize?: number;
}

export interface Span {
  pair: string;
  a: Id;
  b: Id;
  begin: number;
  end: number | null;
}

export interface Density {
  buckets: { from: number; to: number; begins: number; ends: number; hits: number }[];
  marks: (Mark & { tick: number })[];
}

export interface Explanation {
  pair: string;
  verdict: string;
  summary: string;
  gap?: number;
  closest?: { time: number; distance: number };
}

export type Waypoint = [tick: number, x: number, y: number];

/** A daemon, or the recording inside an exported page. */
export interface Source {
  world(): Promise<World>;
  /** The state at `tick`, or at some tick before it. */
  state(tick: number): Promise<State>;
  /** One tick or more, from `from` on. */
  ticks(from: number, to: number, detailed: boolean): Promise<Tick[]>;
  /** A body's fields with nothing left out, if the source has them. */
  fields(id: Id, tick: number): Promise<Fields | undefined>;
  track(id: Id, from: number, to: number, limit?: number): Promise<Waypoint[]>;
  contacts(of: { body: Id } | { pair: string }, from: number, to: number): Promise<Span[]>;
  tagged(tag: string): Promise<Id[]>;
  density(from: number, to: number, buckets: number): Promise<Density>;
  explain(a: Id, b: Id, tick: number): Promise<Explanation>;
}
