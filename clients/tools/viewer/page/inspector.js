// The facts of this tick: its events, one body, or why a pair did or did not collide.

import { button, dot, find, make, named, quoted, setChildren } from "viewer/dom.js";
import { lossOf } from "viewer/machine.js";
import { INK, KINDS, PHASES } from "viewer/palette.js";
import { hint, joined, markDetail, row, section, table } from "viewer/rows.js";
import { nameOf } from "viewer/scene.js";
import { counted, grouped, shown } from "viewer/text.js";

/** @import { Body, Contact, Scene } from "./scene.js" */
/** @import { Pick, Selection } from "./selection.js" */
/** @import { Id, Tiles } from "./types.js" */

const MOST_ROWS = 40;

/** @param {Tiles} tiles */
function showTiles({ columns, cells, size, shapes }) {
  const grid = `${columns} × ${cells.length / columns} of ${size.map(shown).join(" × ")}`;
  return shapes ? `${grid}, with shapes for ${shown(shapes.map(({ value }) => value))}` : grid;
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} toRow
 * @param {string} advice on seeing the rest
 */
function rows(items, toRow, advice) {
  const more = items.length - MOST_ROWS;
  const listed = items.slice(0, MOST_ROWS).map(toRow);
  return more > 0 ? [...listed, hint(`There are ${grouped(more)} more. ${advice}`)] : listed;
}

/**
 * The daemon's sentence has each tag in brackets.
 * @param {string} summary
 */
function isolated(summary) {
  const parts = summary.split(/(?<=\d \()([^)]*)/);
  return make("p", "", ...parts.map((part, index) => (index % 2 ? quoted(part) : part)));
}

/** @param {Scene} scene @param {Id} id */
function nameIn(scene, id) {
  return named(scene.bodies.get(id)?.name ?? nameOf({ id }));
}

/** @param {Scene} scene @param {Body} body */
function movement(scene, body) {
  const [[, x, y] = [0, 0, 0]] = scene.path(body);
  const blockers = new Set(scene.hits.filter(({ id }) => id === body.id).map(({ other }) => other));
  const names = [...blockers].map((id) => nameIn(scene, id));
  const support = scene.ground.get(body.id);
  return table({
    requested: scene.record?.commands && (scene.requested.get(body.id) ?? [0, 0]),
    resolved: [body.endX - x, body.endY - y],
    "blocked by": names.length ? make("span", "", ...joined(names, ", ")) : undefined,
    "stands on": support && nameIn(scene, support.other),
  });
}

/** @param {Scene} scene @param {Body} body */
function fieldsOf(scene, { fields, kind, endX, endY, expiry }) {
  return table({
    ...{ id: fields.id, kind },
    ...fields,
    // These change in every tick, and the scene does not follow them.
    ...{ remainder: undefined, push_remainder: undefined },
    tag: undefined,
    pos: fields.parent === undefined ? [endX, endY] : fields.pos,
    velocity: fields.velocity?.some(Boolean) ? fields.velocity : undefined,
    ttl: expiry === undefined ? undefined : expiry - scene.tick,
    tiles: fields.tiles && showTiles(fields.tiles),
    boxes: fields.boxes && counted(fields.boxes.length, "box", "boxes"),
    polygon: fields.polygon && `${fields.polygon.length} corners`,
    chain: fields.chain && `${fields.chain.length} points`,
  });
}

export class Inspector {
  #panel = find("facts", HTMLElement);

  /** @param {Selection} selection */
  constructor(selection) {
    this.selection = selection;
  }

  draw() {
    const { picks, player } = this.selection;
    const { scene } = player;
    const [pick, other] = picks;
    if (!scene) return;
    const marks = this.#marks(scene);
    const [head, ...rest] = !pick
      ? [...marks.splice(0), ...this.#overview(scene)]
      : other
        ? this.#pair(scene, pick, other)
        : this.#body(scene, pick);
    setChildren(this.#panel, [...(head ? [head] : []), ...marks, ...rest]);
  }

  /** @param {Pick} pick */
  #name(pick) {
    return named(this.selection.nameOf(pick));
  }

  /** @param {Scene} scene */
  #marks({ tick }) {
    const { selection } = this;
    const listed = rows(
      selection.history?.marksAt(tick) ?? [],
      (mark) => make("div", "", dot(INK.mark), quoted(mark.type), markDetail(selection, mark)),
      "The Marks tab has them all.",
    );
    return section(["Marks in this tick"], ...listed);
  }

  /** @param {Contact} contact */
  #contactRow({ a, b, phase, since, pair }) {
    const detail = phase === "continue" ? `since ${grouped(since)}` : phase;
    const element = row(PHASES[phase], [named(a.name), " · ", named(b.name)], detail, () =>
      this.selection.openPair({ a: a.id, b: b.id, begin: since }),
    );
    element.title = `Pair ${pair}: go to its begin, at tick ${since}`;
    return element;
  }

  /** @param {Scene} scene */
  #overview(scene) {
    const contacts = [...scene.begun, ...scene.events(({ phase }) => phase !== "begin")];
    const listed = rows(
      contacts,
      (one) => this.#contactRow(one),
      "Select a body for all of its own.",
    );
    const labels = Object.entries(this.selection.player.world?.labels ?? {}).map(([name, value]) =>
      make("p", "", make("span", "dim", quoted(name), " "), quoted(value)),
    );
    return [
      ...section(["Contacts in this tick"], ...(listed.length ? listed : [hint("None")])),
      ...section(["Labels"], ...labels),
      ...section(
        ["Inspect"],
        hint("Click a body for its fields and its whole life."),
        hint("Shift-click another to see why they did or did not collide."),
      ),
    ];
  }

  /** @param {Scene} scene @param {Pick} pick */
  #absence(scene, pick) {
    const life = this.selection.lifeOf(pick);
    const name = this.#name(pick);
    const heir = scene.bodies.has(pick.id) ? " Another body has its id now." : "";
    if (!life || life.parts)
      return hint(name, ` is not in the world at tick ${grouped(scene.tick)}.`);
    return scene.tick < life.from
      ? hint(name, ` is not spawned until tick ${grouped(life.from)}.${heir}`)
      : hint(name, ` was despawned at tick ${grouped(life.to)}.${heir}`);
  }

  /** @param {Scene} scene @param {Pick} pick */
  #body(scene, pick) {
    const body = this.selection.bodyOf(pick);
    const title = make("h2", "", dot(body ? KINDS[body.kind].line : INK.dim), this.#name(pick));
    if (!body) return [make("section", "", title, this.#absence(scene, pick))];
    return [
      make("section", "", title, fieldsOf(scene, body)),
      ...(body.kind === "wall" ? [] : section(["Movement"], movement(scene, body))),
    ];
  }

  #closest() {
    const { closest, story, approach, history, player } = this.selection;
    const { isExcerpt, first = 0, last = 0 } = player.world ?? {};
    const never =
      isExcerpt || story?.lacksStart
        ? `They did not touch in ticks ${grouped(first)} to ${grouped(last)}.`
        : "They never touched.";
    if (closest) {
      const { tick, distance, hasTouched } = closest;
      const text = hasTouched
        ? `They first touched at tick ${grouped(tick)}`
        : `${never} Closest approach: ${shown(distance)} at tick ${grouped(tick)}`;
      return Object.assign(
        button([text], "Go there (G)", () => this.selection.goToClosest()),
        { id: "closest" },
      );
    }
    if (story && story.from >= story.to) return hint("They were never in the world together.");
    return hint(this.selection.progressOf(history, story, approach) || never);
  }

  /** @param {Scene} scene @param {Pick} pick @param {Pick} other */
  #pair(scene, pick, other) {
    const { explanation, bodies, picks, player } = this.selection;
    const title = make("h2", "", this.#name(pick), " · ", this.#name(other));
    const absent = picks.filter((one) => !this.selection.bodyOf(one));
    const [contact] = scene.events(({ a, b }) => bodies.includes(a) && bodies.includes(b));
    const known = typeof explanation === "object" && !absent.length ? explanation : undefined;
    const waiting = lossOf(player.state) || (player.isPaused ? "Asking…" : "Pause to explain.");
    const summary = absent.length
      ? absent.map((one) => this.#absence(scene, one))
      : [known ? isolated(known.summary) : hint(String(explanation ?? waiting))];
    const touching = contact?.phase === "end" ? undefined : contact;
    const facts = table({
      verdict: known?.verdict ?? contact?.phase,
      pair: known?.pair ?? contact?.pair,
      normal: touching?.normal,
      depth: touching?.depth,
      "gap at its end": touching ? undefined : known?.gap,
    });
    return [
      make("section", "", title, this.#closest()),
      ...section(["In this tick"], ...summary, facts),
      ...bodies
        .filter(({ kind }) => kind !== "wall")
        .flatMap((body) => section(["Movement of ", named(body.name)], movement(scene, body))),
    ];
  }
}
