// The main canvas: what is drawn on it, in what order, and what the pointer does there.

import { Camera } from "viewer/camera.js";
import { find, pointer, sharpContext, wheelFactor } from "viewer/dom.js";
import * as bodies from "viewer/draw-bodies.js";
import * as events from "viewer/draw-events.js";

/** @import { Player } from "./player.js" */
/** @import { Selection } from "./selection.js" */
/** @import { Bounds, Vector } from "./types.js" */

export const LAYERS = ["tags", "contacts", "normals", "moves", "rays", "cells"];
export const DEFAULT_LAYERS = LAYERS.filter((name) => name !== "cells");

const CLICK_PIXELS = 4;
const MARKER_PIXELS = 7;

export class Stage {
  camera = new Camera();
  layers = new Set(DEFAULT_LAYERS);
  following = false;
  /** Until the user moves the camera, it fits the first bodies that it sees. */
  placed = false;
  /** Whether y points the other way than the world's `down` or its label `y_axis` says. */
  flipped = false;
  #canvas = find("stage", HTMLCanvasElement);
  /** @type {events.Marker[]} */
  #markers = [];

  /** @param {Player} player @param {Selection} selection @param {() => void} changed */
  constructor(player, selection, changed) {
    this.player = player;
    this.selection = selection;
    this.changed = changed;
    new ResizeObserver(() => {
      this.camera.width = this.#canvas.clientWidth;
      this.camera.height = this.#canvas.clientHeight;
      changed();
    }).observe(this.#canvas);
    this.#listen();
  }

  /** @param {string} layer */
  toggle(layer) {
    if (!this.layers.delete(layer)) this.layers.add(layer);
  }

  fit() {
    /** @type {Bounds} */
    const all = [Infinity, Infinity, -Infinity, -Infinity];
    for (const { bounds } of this.player.scene?.bodies.values() ?? []) {
      [all[0], all[1]] = [Math.min(all[0], bounds[0]), Math.min(all[1], bounds[1])];
      [all[2], all[3]] = [Math.max(all[2], bounds[2]), Math.max(all[3], bounds[3])];
    }
    if (all[0] === Infinity) return;
    this.following = false;
    this.placed = true;
    this.camera.fit(all);
  }

  /** @param {Vector} pixels */
  pan(pixels) {
    this.following = false;
    this.camera.pan(pixels);
  }

  /**
   * Poses the scene and moves the camera. Says whether the camera moved.
   * @param {number} seconds
   */
  move(seconds) {
    const { camera, player } = this;
    player.scene?.pose(player.share);
    this.selection.notePlace();
    const fall = player.world?.down?.[1];
    camera.yUp = (fall ? fall < 0 : player.world?.labels?.y_axis === "up") !== this.flipped;
    if (!this.placed && camera.width > 1) {
      const { following } = this;
      this.fit();
      this.following = following;
      camera.arrive();
    }
    const [followed] = this.following ? this.selection.bodies : [];
    if (followed) [camera.goal.x, camera.goal.y] = followed.centre;
    return camera.glide(seconds);
  }

  draw() {
    const { camera, layers } = this;
    const { scene, world } = this.player;
    const context = sharpContext(this.#canvas);
    context.lineJoin = "round";
    bodies.drawGround(context, camera);
    if (!scene) return;
    const visible = bodies.visibleBodies(scene, camera);
    const selected = this.selection.bodies;
    const marked = layers.has("contacts") || layers.has("normals");
    this.#markers = marked ? events.findMarkers(scene, camera) : [];

    if (layers.has("cells") && world?.cellSize)
      bodies.drawCells(context, camera, scene, world.cellSize);
    bodies.drawBodies(context, camera, visible);
    if (selected[0] && selected[0].id === this.selection.ids[0])
      events.drawTrail(context, camera, this.selection.trail, selected[0]);
    events.drawRings(context, camera, scene, selected);
    if (layers.has("moves")) events.drawMoves(context, camera, scene, visible);
    if (layers.has("rays")) events.drawQueries(context, camera, scene);
    if (layers.has("normals")) events.drawNormals(context, camera, this.#markers);
    if (layers.has("contacts")) events.drawContacts(context, this.#markers);
    bodies.drawTags(context, camera, layers.has("tags") ? visible : [], selected);
  }

  /**
   * The smallest body under a point of the screen.
   * @param {Vector} at
   */
  #bodyAt(at) {
    const point = this.camera.toWorld(at);
    const all = [...(this.player.scene?.bodies.values() ?? [])];
    const under = all.filter((body) => body.covers(point, CLICK_PIXELS / this.camera.zoom));
    return under.sort((one, other) => one.area - other.area)[0];
  }

  /** @param {Vector} at @param {boolean} pairing */
  #click(at, pairing) {
    const body = this.#bodyAt(at);
    /** @param {Vector} point */
    const distance = ([x, y]) => Math.hypot(x - at[0], y - at[1]);
    // A small body stays clickable under the markers of its own contacts.
    const reach = body ? distance(this.camera.toScreen(...body.centre)) : Infinity;
    const marker = this.#markers.findLast(
      ({ x, y }) => distance([x, y]) <= Math.min(MARKER_PIXELS, reach),
    );
    if (marker && !pairing) {
      const { a, b, since } = marker.contact;
      this.selection.showBegin({ a: a.id, b: b.id, begin: since });
    } else if (pairing) {
      if (body) this.selection.pairWith(body.id);
    } else {
      this.selection.set(...(body ? [body.id] : []));
    }
  }

  #listen() {
    const canvas = this.#canvas;
    /** @type {Vector | undefined} */
    let held;
    let dragged = false;
    canvas.onpointerdown = (event) => {
      if (event.button > 1) return;
      canvas.setPointerCapture(event.pointerId);
      [held, dragged] = [pointer(event), false];
    };
    canvas.onpointermove = (event) => {
      if (!held) return;
      const [x, y] = pointer(event);
      dragged ||= Math.hypot(x - held[0], y - held[1]) > CLICK_PIXELS;
      if (!dragged) return;
      this.pan([held[0] - x, held[1] - y]);
      this.camera.arrive();
      held = [x, y];
      this.changed();
    };
    canvas.onpointerup = (event) => {
      if (held && !dragged) this.#click(pointer(event), event.shiftKey);
    };
    canvas.onlostpointercapture = () => (held = undefined);
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.camera.zoomBy(wheelFactor(event), this.following ? undefined : pointer(event));
      this.changed();
    };
  }
}
