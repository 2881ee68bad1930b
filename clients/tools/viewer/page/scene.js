// The world at one tick, and what that tick did. It applies logged facts, and knows no rules.

import * as packed from "viewer/packed.js";
import { boundsOf, outlineCovers, outlinesOf, tileOutlines } from "viewer/shapes.js";
import { visible } from "viewer/text.js";

/** @import { Outline } from "./shapes.js" */
/** @import * as T from "./types.js" */

/**
 * @typedef {object} Contact
 * @property {string} pair
 * @property {Body} a
 * @property {Body} b
 * @property {number} since
 * @property {T.Phase} phase
 * @property {T.Vector} normal
 * @property {number} depth
 * @property {T.Vector} [point] where it began
 */

/** @param {T.Fields} fields @returns {T.Bounds} from its position */
function shapeBounds(fields) {
  const { tiles, offset: [x, y] = [0, 0] } = fields;
  if (!tiles) return boundsOf(outlinesOf(fields));
  const rows = tiles.cells.length / tiles.columns;
  return [x, y, x + tiles.columns * tiles.size[0], y + rows * tiles.size[1]];
}

/**
 * As `collidectl` prints it.
 * @param {{id: T.Id, kind?: T.Kind, tag?: string}} body
 * @returns {T.Name}
 */
export function nameOf({ id, kind, tag }) {
  return { word: tag === undefined ? (kind ?? "body") : visible(tag), id };
}

/** @param {{id: T.Id}} one @param {{id: T.Id}} other */
export function byId(one, other) {
  return one.id < other.id ? -1 : one.id > other.id ? 1 : 0;
}

/** @param {T.Waypoint[]} path @param {number} time @returns {T.Vector} */
export function positionAt(path, time) {
  const next = path.findIndex(([later]) => later > time);
  const [from = [0, 0, 0], to = from] = next > 0 ? [path[next - 1], path[next]] : [path.at(next)];
  const along = to === from ? 0 : (time - from[0]) / (to[0] - from[0]);
  return [from[1] + (to[1] - from[1]) * along, from[2] + (to[2] - from[2]) * along];
}

export class Body {
  // Where it ended the tick, where it began the tick `movedAt`, and where it is drawn.
  endX = 0;
  endY = 0;
  startX = 0;
  startY = 0;
  x = 0;
  y = 0;
  movedAt = -1;
  // The bounds of its shape, from its position.
  left = 0;
  top = 0;
  right = 0;
  bottom = 0;
  /** @type {T.Kind} */
  kind = "actor";
  /**
   * The tick at whose end its `ttl` is 0.
   * @type {number | undefined}
   */
  expiry;
  /** @type {Outline[] | undefined} */
  #outlines;

  /** @param {T.Fields} fields @param {number} tick */
  constructor(fields, tick) {
    this.id = fields.id;
    this.fields = fields;
    this.setFields(fields, tick);
    [this.endX, this.endY] = [this.x, this.y] = fields.pos;
  }

  /**
   * Fields are replaced and never changed, since a recording shares them.
   * @param {T.Fields} fields
   * @param {number} tick at whose end they held
   */
  setFields(fields, tick) {
    this.expiry = fields.ttl === undefined ? undefined : tick + fields.ttl;
    const cells = fields.tiles?.cells ?? this.fields.tiles?.cells ?? [];
    this.fields = fields.tiles ? { ...fields, tiles: { ...fields.tiles, cells } } : fields;
    this.kind = fields.kind ?? "actor";
    [this.left, this.top, this.right, this.bottom] = shapeBounds(this.fields);
    this.#outlines = undefined;
  }

  /** From its position. Those of a tile map are its bounds. */
  get outlines() {
    const { fields, left, top, right, bottom } = this;
    return (this.#outlines ??= outlinesOf(
      fields.tiles
        ? { size: [right - left, bottom - top], offset: [(left + right) / 2, (top + bottom) / 2] }
        : fields,
    ));
  }

  get name() {
    return nameOf({ id: this.id, kind: this.kind, tag: this.fields.tag });
  }

  get area() {
    return (this.right - this.left) * (this.bottom - this.top);
  }

  /** @returns {T.Bounds} */
  get bounds() {
    return [this.x + this.left, this.y + this.top, this.x + this.right, this.y + this.bottom];
  }

  /** @returns {T.Vector} */
  get centre() {
    return [this.x + (this.left + this.right) / 2, this.y + (this.top + this.bottom) / 2];
  }

  /**
   * Whether the point is on its shape, or within `slack` of it.
   * @param {T.Vector} point
   */
  covers([worldX, worldY], slack = 0) {
    const [x, y] = [worldX - this.x - this.left, worldY - this.y - this.top];
    const [width, height] = [this.right - this.left, this.bottom - this.top];
    if (x < -slack || y < -slack || x > width + slack || y > height + slack) return false;
    const { tiles } = this.fields;
    if (!tiles)
      return this.outlines.some((one) => outlineCovers(one, [x + this.left, y + this.top], slack));

    const [column, row] = [Math.floor(x / tiles.size[0]), Math.floor(y / tiles.size[1])];
    const value =
      column >= 0 && column < tiles.columns && tiles.cells[row * tiles.columns + column];
    /** @type {T.Vector} */
    const inCell = [x - column * tiles.size[0], y - row * tiles.size[1]];
    return value
      ? tileOutlines(tiles, value).some((one) => outlineCovers(one, inCell, slack))
      : false;
  }
}

export class Scene {
  /** @type {Map<T.Id, Body>} */
  bodies = new Map();
  /** @type {Map<string, Contact>} */
  contacts = new Map();
  /**
   * The tick that led here.
   * @type {T.Tick | undefined}
   */
  record;
  /** @type {Contact[]} */
  begun = [];
  /** @type {Contact[]} */
  ended = [];
  /** @type {T.Hit[]} */
  hits = [];
  /** @type {Map<T.Id, T.Support>} */
  ground = new Map();
  /**
   * Each body's move and share of its velocity.
   * @type {Map<T.Id, T.Vector>}
   */
  requested = new Map();
  /**
   * The corners of paths that were not straight.
   * @type {Map<T.Id, T.Waypoint[]>}
   */
  corners = new Map();
  /** @type {Body[] | undefined} */
  #sortedBodies;
  /** @type {Contact[] | undefined} */
  #sortedContacts;

  /** @param {T.State} state */
  constructor({ tick, hash, bodies, contacts }) {
    this.tick = tick;
    this.hash = hash;
    for (const fields of bodies) this.bodies.set(fields.id, new Body(fields, tick));
    for (const body of this.bodies.values()) this.#followParent(body);
    for (const event of contacts) this.#open(event, "continue");
  }

  get size() {
    return this.bodies.size + this.contacts.size;
  }

  /**
   * By id. The maps' own order depends on the tick that the replay began at, so nothing that is
   * listed or drawn may follow it.
   */
  get sortedBodies() {
    return (this.#sortedBodies ??= [...this.bodies.values()].sort(byId));
  }

  get sortedContacts() {
    return (this.#sortedContacts ??= [...this.contacts.values()].sort(
      (one, other) => byId(one.a, other.a) || byId(one.b, other.b),
    ));
  }

  /** @param {T.Tick} record the next tick */
  apply(record) {
    this.#sortedBodies = this.#sortedContacts = undefined;
    this.tick = record.tick;
    this.hash = record.hash;
    this.record = record;
    for (const contact of this.begun) contact.phase = "continue";
    this.ended = packed.events(record, "end").flatMap((event) => this.#close(event) ?? []);
    this.#applyEdits(record);
    this.#noteRequests(record);
    this.#applyMovement(record);
    this.begun = packed
      .events(record, "begin")
      .flatMap((event) => this.#open(event, "begin") ?? []);
    for (const event of packed.events(record, "continue")) this.#open(event, "continue");
  }

  /** Goes through a tick that changed nothing. */
  idle() {
    this.tick++;
    this.corners.clear();
  }

  /**
   * Puts each body `share` of the way along its path in this tick.
   * @param {number} share
   */
  pose(share) {
    for (const body of this.bodies.values()) {
      const moving = share < 1 && body.movedAt === this.tick;
      body.x = moving ? body.startX + (body.endX - body.startX) * share : body.endX;
      body.y = moving ? body.startY + (body.endY - body.startY) * share : body.endY;
    }
    for (const id of share < 1 ? this.corners.keys() : []) {
      const body = this.bodies.get(id);
      if (body) [body.x, body.y] = positionAt(this.path(body), share);
    }
  }

  /**
   * Its way through this tick, as [time, x, y].
   * @param {Body} body
   * @returns {T.Waypoint[]}
   */
  path(body) {
    const moved = body.movedAt === this.tick;
    const corners = this.corners.get(body.id) ?? [];
    /** @type {T.Waypoint} */
    const start = moved ? [0, body.startX, body.startY] : [0, body.endX, body.endY];
    return [...(corners[0]?.[0] === 0 ? [] : [start]), ...corners, [1, body.endX, body.endY]];
  }

  /**
   * This tick's contacts, with those that ended in it.
   * @param {(contact: Contact) => boolean} wanted
   */
  events(wanted) {
    return [...this.ended, ...this.sortedContacts].filter(wanted);
  }

  /** @param {Body} body */
  #followParent(body) {
    if (body.fields.parent === undefined) return;
    const parent = this.bodies.get(body.fields.parent);
    if (!parent) return;
    this.#followParent(parent);
    body.x = body.endX = parent.endX + body.fields.pos[0];
    body.y = body.endY = parent.endY + body.fields.pos[1];
  }

  /** @param {T.ContactEvent} event @param {T.Phase} phase */
  #open({ pair, a: idA, b: idB, since = 0, normal = [0, 0], depth = 0, point }, phase) {
    const [a, b] = [this.bodies.get(idA), this.bodies.get(idB)];
    if (!a || !b) return undefined;
    /** @type {Contact} */
    const contact = { pair, a, b, since, phase, normal, depth, point };
    this.contacts.set(`${idA} ${idB}`, contact);
    return contact;
  }

  /** @param {T.ContactEvent} event @returns {Contact | undefined} */
  #close({ a, b }) {
    const contact = this.contacts.get(`${a} ${b}`);
    this.contacts.delete(`${a} ${b}`);
    return contact && { ...contact, phase: "end", depth: 0 };
  }

  /** @param {T.Tick} record */
  #applyEdits(record) {
    for (const id of packed.ids(record, "despawned")) {
      // Its contacts' ends are drawn beside it, and it is never posed again.
      const body = this.bodies.get(id);
      if (body) [body.x, body.y] = [body.endX, body.endY];
      this.bodies.delete(id);
    }
    const before = record.tick - 1;
    for (const fields of record.spawned) this.bodies.set(fields.id, new Body(fields, before));
    for (const fields of record.changed) this.bodies.get(fields.id)?.setFields(fields, before);

    /** @type {Set<T.Id>} */
    const copied = new Set();
    for (const [id, column, row, value] of record.cells) {
      const body = this.bodies.get(id);
      if (!body?.fields.tiles) continue;
      const { tiles } = body.fields;
      const cells = copied.has(id) ? tiles.cells : tiles.cells.slice();
      cells[row * tiles.columns + column] = value;
      body.fields = { ...body.fields, tiles: { ...tiles, cells } };
      copied.add(id);
    }
  }

  /** @param {T.Tick} record */
  #noteRequests({ commands }) {
    this.requested.clear();
    if (!commands) return;
    for (const [id, x, y] of commands.move ?? []) this.requested.set(id, [x, y]);
    const seconds = commands.dt ?? 0;
    for (const { id, fields } of this.bodies.values()) {
      if (!fields.velocity) continue;
      const [x, y] = this.requested.get(id) ?? [0, 0];
      this.requested.set(id, [x + fields.velocity[0] * seconds, y + fields.velocity[1] * seconds]);
    }
  }

  /** @param {T.Tick} record */
  #applyMovement(record) {
    packed.eachMoved(record, (id, x, y) => {
      const body = this.bodies.get(id);
      if (!body) return;
      body.startX = body.endX;
      body.startY = body.endY;
      body.endX = x;
      body.endY = y;
      body.movedAt = record.tick;
    });
    for (const { id, parent, pos } of record.spawned.concat(record.changed)) {
      const body = this.bodies.get(id);
      if (!body) continue;
      if (parent === undefined) [body.startX, body.startY] = pos;
      else body.movedAt = -1;
      this.#followParent(body);
    }

    this.corners.clear();
    for (const [id, ...corner] of record.paths ?? [])
      this.corners.set(id, [...(this.corners.get(id) ?? []), corner]);
    this.hits = packed.hits(record);
    this.ground = packed.ground(record);
    for (const [id, ...velocity] of record.velocities ?? []) {
      const body = this.bodies.get(id);
      if (body) body.fields = { ...body.fields, velocity };
    }
  }
}
