/** The protocol's own maps, typed. Their fields keep the protocol's names. */

/** A number wherever that is exact, and a bigint from 2^53 up. Either may be sent. */
export type Id = number | bigint;
export type Vector = readonly [x: number, y: number];
export type Message = Record<string, unknown>;

export type Kind = "wall" | "platform" | "actor" | "projectile" | "sensor";
export type Response = "slide" | "slide_xy" | "stop" | "vanish" | "bounce" | "pass" | "walk";

export type Labels = Readonly<Record<string, string>>;

export interface Settings {
  tick_rate?: number;
  clock?: "manual" | "auto";
  precision?: number;
  down?: Vector;
  keep_ticks?: number;
  keep_bytes?: number;
  cell_size?: number;
  /** Added or changed. `false` removes one. */
  labels?: Readonly<Record<string, string | false>>;
}

export type Box = readonly [x: number, y: number, width: number, height: number];

/** The shape of every cell that has this value, relative to the cell's least corner. */
export interface TileShape {
  value: number;
  polygon?: readonly Vector[];
  boxes?: readonly Box[];
  one_way?: Vector;
}

export interface Tiles {
  size: Vector;
  columns: number;
  cells: Uint8Array | readonly number[];
  shapes?: readonly TileShape[];
}

/** One entry of `spawn`, or of a state's `bodies`. */
export interface Body {
  id: Id;
  pos: Vector;
  kind?: Kind;
  size?: Vector;
  radius?: number;
  boxes?: readonly Box[];
  tiles?: Tiles;
  polygon?: readonly Vector[];
  chain?: readonly Vector[];
  offset?: Vector;
  velocity?: Vector;
  response?: Response;
  bounciness?: number;
  mass?: number;
  solid?: boolean;
  ghost?: boolean;
  one_way?: Vector;
  ttl?: number;
  remainder?: Vector;
  push_remainder?: Vector;
  layer?: number;
  mask?: number;
  group?: number;
  parent?: Id;
  enabled?: boolean;
  tag?: string;
  angle?: number;
  max_slope?: number;
  step_height?: number;
  nudge?: number;
  stopped_by?: number;
}

type Clearable = "one_way" | "parent" | "ttl" | "tag";
export type Cell = readonly [column: number, row: number, value: number];

/** One entry of `set`. `false` clears a field. */
export type Change = Partial<Omit<Body, Clearable>> & {
  [Field in Clearable]?: Body[Field] | false;
} & { id: Id; cells?: readonly Cell[] };

export type Intent = readonly [id: Id, dx: number, dy: number];

/** The game's own event, logged and published with the tick. */
export interface Mark {
  type: string;
  bodies?: readonly Id[];
  data?: unknown;
}

export interface Commands {
  despawn?: readonly Id[];
  spawn?: readonly Body[];
  set?: readonly Change[];
  /** Rows, or the bytes of a PackedIntents. */
  move?: readonly Intent[] | Uint8Array;
  push?: readonly Intent[] | Uint8Array;
  drop_through?: readonly Id[];
  mark?: readonly Mark[];
}

/** What a cast or an overlap tests. */
export type QueryShape = Pick<Body, "size" | "radius" | "polygon" | "angle">;

export type Query = { mask?: number; ignore?: readonly Id[]; at?: number } & (
  | { type: "ray"; from: Vector; to: Vector; all?: boolean }
  | ({ type: "cast"; pos: Vector; move: Vector; all?: boolean } & QueryShape)
  | ({ type: "overlap"; pos: Vector; cover?: number } & QueryShape)
  | { type: "nearest"; pos: Vector; count?: number; within?: number; cover?: number }
);

/** One body that a query found. Rays and casts give `time`, `point` and `normal`. */
export interface Result {
  id: Id;
  time?: number;
  point?: Vector;
  normal?: Vector;
  distance?: number;
  /** On a tile map: the tile that a ray, a cast or `nearest` found. */
  cell?: Cell;
  /** On a tile map: the tiles that an overlap found, by row and then column. */
  cells?: Cell[];
  has_more_cells?: boolean;
}

/** One list of results for each query. */
export type Answers<Queries> = { -readonly [Index in keyof Queries]: Result[] };

export interface Step extends Commands {
  dt?: number;
  want?: readonly string[];
  queries?: readonly Query[];
}

/** Body `id` was blocked by `other`, whose surface has this normal. */
export interface Hit {
  id: Id;
  other: Id;
  normal: Vector;
  point: Vector;
  time: number;
  cell?: Cell;
  velocity?: Vector;
}

/** Actor `id` stands on `other`, whose surface has this normal. */
export interface Ground {
  id: Id;
  other: Id;
  normal: Vector;
  cell?: Cell;
}

/** Two bodies, with a < b. A normal points from a to b. */
export interface Pair {
  pair: string;
  a: Id;
  b: Id;
  layers: readonly [number, number];
}

export interface Begin extends Pair {
  normal: Vector;
  depth: number;
  point: Vector;
  time: number;
}

export interface Continue extends Pair {
  normal: Vector;
  depth: number;
  since: number;
}

export interface End extends Pair {
  since: number;
  reason: "apart" | "despawned" | "filtered";
}

/** One tick's outcome. A list that was not asked for is empty. Apply `end` before `begin`. */
export interface Tick {
  tick: number;
  hash: string;
  moved: [id: Id, x: number, y: number][];
  hits: Hit[];
  begin: Begin[];
  continue: Continue[];
  end: End[];
  despawned: Id[];
  crushed: Id[];
  at_edge: Id[];
  skipped: Id[];
  /** By id. It is sent only if `want` names it. */
  ground: Ground[];
  results: Result[][];
  marks: Mark[];
  spawned: Body[];
  changed: Body[];
  cells: [id: Id, column: number, row: number, value: number][];
  /** With `want: ["exact"]`, for a LocalWorld to apply. */
  paths?: [id: Id, time: number, x: number, y: number][];
  remainders?: [id: Id, x: number, y: number][];
  push_remainders?: [id: Id, x: number, y: number][];
  velocities?: [id: Id, x: number, y: number][];
  vanished?: Id[];
  brief?: [a: Id, b: Id, normalX: number, normalY: number, depth: number][];
  /** In history: when the tick was made, in milliseconds since 1970. */
  time_ms?: number;
}

export function readTick(message: Stamp): Tick {
  return {
    moved: [],
    hits: [],
    begin: [],
    continue: [],
    end: [],
    despawned: [],
    crushed: [],
    at_edge: [],
    skipped: [],
    ground: [],
    results: [],
    marks: [],
    spawned: [],
    changed: [],
    cells: [],
    ...message,
  };
}

export interface Stamp {
  tick: number;
  hash: string;
}

/** A whole world at the end of one tick. */
export interface State extends Stamp {
  bodies: Map<Id, Body>;
  contacts: Continue[];
}

/** A state as bytes, for a LocalWorld to restore. */
export interface Snapshot extends Stamp {
  data: Uint8Array;
}

/** A contact in history. `end` is the tick of its end event, or null while it lasts. */
export interface Span {
  pair: string;
  a: Id;
  b: Id;
  begin: number;
  end: number | null;
}

/** Both ends are included, and default to all that is recorded. */
export interface Range {
  from?: number;
  to?: number;
}

/** Narrows events to one body, one pair hash, or the bodies on one layer (bit 0 to 31). */
export interface Filter {
  body?: Id;
  pair?: string;
  layer?: number;
}
