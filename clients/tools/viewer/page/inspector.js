// The side panel: the tick's events, one body, or why a pair did or did not collide.

import { dot, find, make } from "viewer/dom.js";
import { toJson } from "viewer/msgpack.js";
import { INK, KINDS, PHASES } from "viewer/palette.js";

/** @import { Body, Contact, Scene } from "./scene.js" */
/** @import { Selection } from "./selection.js" */
/** @import { Id, Span, Tiles } from "./types.js" */

const MOST_ROWS = 12;

/** @param {unknown} value @returns {string} */
function show(value) {
  if (typeof value === "number") return String(Number.isInteger(value) ? value : +value.toFixed(4));
  return Array.isArray(value) ? value.map(show).join(", ") : String(value);
}

/** @param {Tiles} tiles */
function showTiles({ columns, cells, size, shapes }) {
  const grid = `${columns} × ${cells.length / columns} of ${size.map(show).join(" × ")}`;
  return shapes ? `${grid}, with shapes for ${show(shapes.map(({ value }) => value))}` : grid;
}

/**
 * Leaves out what is undefined.
 * @param {Record<string, unknown>} values
 */
function table(values) {
  const known = Object.entries(values).filter(([, value]) => value !== undefined && value !== null);
  const cells = known.flatMap(([name, value]) => [
    make("dt", "", name),
    make("dd", "", show(value)),
  ]);
  return make("dl", "", ...cells);
}

/** @param {string} title @param {HTMLElement[]} content */
function section(title, ...content) {
  return content.length ? [make("section", "", make("h3", "", title), ...content)] : [];
}

/** @param {string} text */
function hint(text) {
  return make("p", "dim", text);
}

/** @param {string} colour @param {string} name @param {string} detail @param {() => void} [act] */
function row(colour, name, detail, act) {
  const parts = [dot(colour), make("bdi", "name", name), make("bdi", "dim", detail)];
  const element = make(act ? "button" : "div", "row", ...parts);
  element.title = `${name}: ${detail}`;
  if (act) element.onclick = act;
  return element;
}

/** @template Item @param {Item[]} items @param {(item: Item) => HTMLElement} toRow */
function rows(items, toRow) {
  const more = items.length - MOST_ROWS;
  const shown = items.slice(0, MOST_ROWS).map(toRow);
  return more > 0 ? [...shown, hint(`and ${more.toLocaleString("en")} more`)] : shown;
}

export class Inspector {
  #panel = find("inspector", HTMLElement);

  /** @param {Selection} selection */
  constructor(selection) {
    this.selection = selection;
  }

  /**
   * False if it must wait: a row that is replaced while it is pressed gets no click.
   * @param {Scene | undefined} scene
   */
  draw(scene) {
    if (this.#panel.matches(":active")) return false;
    const sections = scene ? this.#sections(scene) : [];
    for (const [index, fresh] of sections.entries()) {
      const old = this.#panel.children[index];
      if (!old) this.#panel.append(fresh);
      else if (!old.isEqualNode(fresh)) old.replaceWith(fresh);
    }
    while (this.#panel.children.length > sections.length) this.#panel.lastElementChild?.remove();
    return true;
  }

  /** @param {Scene} scene */
  #sections(scene) {
    const [id, other] = this.selection.ids;
    if (id === undefined) return this.#overview(scene);
    return other === undefined ? this.#body(scene, id) : this.#pair(scene, id, other);
  }

  /** @param {Scene} scene @param {Id} id */
  #name(scene, id) {
    return scene.bodies.get(id)?.name ?? `body ${id}`;
  }

  /** @param {Contact} contact @param {Id} [self] */
  #contactRow({ a, b, phase, since, pair }, self) {
    const names = [a, b].filter(({ id }) => id !== self).map(({ name }) => name);
    const detail = phase === "continue" ? `since ${since}` : phase;
    const element = row(PHASES[phase], names.join(" · "), detail, () =>
      this.selection.showBegin({ a: a.id, b: b.id, begin: since }),
    );
    element.title = `Pair ${pair}: go to its begin, at tick ${since}`;
    return element;
  }

  /** @param {Scene} scene */
  #overview(scene) {
    const marks = rows(scene.record?.marks ?? [], ({ type, data }) =>
      row(INK.mark, type, data === undefined || data === null ? "" : toJson(data)),
    );
    const contacts = [...scene.begun, ...scene.events(({ phase }) => phase !== "begin")];
    const listed = rows(contacts, (contact) => this.#contactRow(contact));
    return [
      ...section("Marks", ...marks),
      ...section("Contacts in this tick", ...(listed.length ? listed : [hint("None")])),
      ...section(
        "Inspect",
        hint("Click a body for its fields, trail and contacts."),
        hint("Shift-click another to see why they did or did not collide."),
      ),
    ];
  }

  /** @param {Scene} scene @param {Body} body */
  #movement(scene, body) {
    const [[, x, y] = [0, 0, 0]] = scene.path(body);
    const blockers = scene.hits.filter(({ id }) => id === body.id);
    const names = new Set(blockers.map(({ other }) => this.#name(scene, other)));
    return table({
      requested: scene.record?.commands && (scene.requested.get(body.id) ?? [0, 0]),
      resolved: [body.endX - x, body.endY - y],
      "blocked by": names.size ? [...names].join(", ") : undefined,
    });
  }

  /** @param {Scene} scene @param {Id} id */
  #history(scene, id) {
    /** @param {Span} span */
    const away = ({ begin, end }) =>
      Math.max(0, begin - scene.tick, scene.tick - (end ?? Infinity));
    const { contacts } = this.selection;
    const nearest = (contacts ?? []).toSorted((one, other) => away(one) - away(other));
    const spans = nearest.slice(0, MOST_ROWS);
    // Those of this tick come first, and the rest in order of time.
    spans.sort(
      (one, other) => Math.sign(away(one)) - Math.sign(away(other)) || one.begin - other.begin,
    );
    const listed = spans.map((span) => {
      const { a, b, begin, end } = span;
      const phase = scene.tick === begin ? "begin" : scene.tick === end ? "end" : "continue";
      const ticks = end === null ? `from ${begin}` : `${begin} – ${end}`;
      return row(
        away(span) ? INK.dim : PHASES[phase],
        this.#name(scene, a === id ? b : a),
        ticks,
        () => this.selection.showBegin(span),
      );
    });
    return section(
      "Contacts around this tick",
      ...(listed.length ? listed : [hint(contacts ? "None" : "…")]),
    );
  }

  /** @param {Scene} scene @param {Id} id */
  #body(scene, id) {
    const body = scene.bodies.get(id);
    const title = make(
      "h2",
      "",
      dot(body ? KINDS[body.kind].line : INK.dim),
      this.#name(scene, id),
    );
    if (!body) {
      const absent = hint(`It is not in the world at tick ${scene.tick}.`);
      return [make("section", "", title, absent), ...this.#history(scene, id)];
    }
    const fields = this.selection.fields ?? body.fields;
    const values = {
      ...{ id, kind: body.kind },
      ...fields,
      tag: undefined,
      pos: fields.parent === undefined ? [body.endX, body.endY] : fields.pos,
      tiles: fields.tiles && showTiles(fields.tiles),
      boxes: fields.boxes && `${fields.boxes.length} boxes`,
      polygon: fields.polygon && `${fields.polygon.length} corners`,
      chain: fields.chain && `${fields.chain.length} points`,
    };
    return [
      make("section", "", title, table(values)),
      ...(body.kind === "wall" ? [] : section("Movement", this.#movement(scene, body))),
      ...this.#history(scene, id),
    ];
  }

  /** @param {Scene} scene @param {Id} id @param {Id} other */
  #pair(scene, id, other) {
    const { explanation, ids } = this.selection;
    const [contact] = scene.events(({ a, b }) => ids.includes(a.id) && ids.includes(b.id));
    const title = make("h2", "", `${this.#name(scene, id)} · ${this.#name(scene, other)}`);
    const known = typeof explanation === "object" ? explanation : undefined;
    const waiting = this.selection.player.mode === "paused" ? "Asking…" : "Pause to explain.";
    const summary = known ? make("p", "", known.summary) : hint(String(explanation ?? waiting));
    const touching = contact?.phase === "end" ? undefined : contact;
    const facts = table({
      verdict: known?.verdict ?? contact?.phase,
      pair: known?.pair ?? contact?.pair,
      normal: touching?.normal,
      depth: touching?.depth,
      gap: touching ? undefined : known?.gap,
      closest: known?.closest?.distance,
    });
    const each = this.selection.bodies.filter(({ kind }) => kind !== "wall");
    return [
      make("section", "", title, summary, facts),
      ...each.flatMap((body) => section(`Movement of ${body.name}`, this.#movement(scene, body))),
      ...this.#history(scene, id),
    ];
  }
}
