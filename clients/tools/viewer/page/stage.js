// The main canvas: what is drawn on it, in what order, and what the pointer does there.

import { drawBearings, drawPointers } from "viewer/bearings.js";
import { Camera } from "viewer/camera.js";
import { find, pointer, sharpContext, wheelFactor } from "viewer/dom.js";
import * as bodies from "viewer/draw-bodies.js";
import * as events from "viewer/draw-events.js";
import { boundsToFit } from "viewer/fit.js";

/** @import { Player } from "./player.js" */
/** @import { Selection } from "./selection.js" */
/** @import { Vector } from "./types.js" */

export const LAYERS = ["tags", "contacts", "normals", "moves", "rays", "cells", "ground"];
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
  /** @type {Vector | undefined} */
  #pointer;
  #revealing = false;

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
    const all = boundsToFit(this.player.scene?.sortedBodies ?? []);
    if (!all) return;
    this.following = false;
    this.placed = true;
    this.camera.fit(all);
  }

  /** Brings the selected body onto the stage, when its tick has been read. */
  reveal() {
    this.#revealing = true;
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
    camera.yUp = (fall ? fall < 0 : player.world?.labels.y_axis === "up") !== this.flipped;
    if (!this.placed && camera.width > 1) {
      const { following } = this;
      this.fit();
      this.following = following;
      camera.arrive();
    }
    const [selected] = this.selection.bodies;
    const reveals = this.#revealing && !player.state.goal;
    if (selected && (this.following || (reveals && !bodies.isOnStage(selected, camera))))
      [camera.goal.x, camera.goal.y] = selected.centre;
    this.#revealing &&= !reveals;
    return camera.glide(seconds);
  }

  draw() {
    const { camera, layers } = this;
    const { scene, world } = this.player;
    const context = sharpContext(this.#canvas);
    context.lineJoin = "round";
    bodies.drawBackdrop(context, camera);
    drawBearings(camera, this.#pointer);
    if (!scene) return;
    const visible = scene.sortedBodies.filter((body) => bodies.isOnStage(body, camera));
    const selected = this.selection.bodies;
    const marked = layers.has("contacts") || layers.has("normals");
    this.#markers = marked ? events.findMarkers(scene, camera) : [];

    if (layers.has("cells") && world?.cellSize)
      bodies.drawCells(context, camera, scene, world.cellSize);
    bodies.drawBodies(context, camera, visible);
    this.selection.heat?.draw(context, camera);
    const first = this.selection.bodyOf(this.selection.picks[0]);
    if (first) events.drawTrail(context, camera, this.selection.trail, first);
    events.drawRings(context, camera, scene, selected);
    const { closest } = this.selection;
    if (closest?.tick === scene.tick && !closest.hasTouched)
      events.drawMoment(context, camera, scene, selected, closest.time);
    if (layers.has("ground")) events.drawSupports(context, camera, scene, visible);
    if (layers.has("moves")) events.drawMoves(context, camera, scene, visible);
    if (layers.has("rays")) events.drawQueries(context, camera, scene);
    if (layers.has("normals")) events.drawNormals(context, camera, this.#markers);
    if (layers.has("contacts")) events.drawContacts(context, this.#markers);
    bodies.drawTags(context, camera, layers.has("tags") ? visible : [], selected);
  }

  drawPointers() {
    const all = this.player.scene?.sortedBodies ?? [];
    drawPointers(this.camera, all, this.selection.bodies, (id) => {
      this.selection.set({ id, at: this.player.scene?.tick });
      this.reveal();
    });
  }

  /**
   * The smallest body under a point of the screen.
   * @param {Vector} at
   */
  #bodyAt(at) {
    const point = this.camera.toWorld(at);
    const all = this.player.scene?.sortedBodies ?? [];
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
    const pick = body && { id: body.id, at: this.player.scene?.tick };
    if (marker && !pairing) {
      const { a, b, since } = marker.contact;
      this.selection.openPair({ a: a.id, b: b.id, begin: since });
    } else if (pairing) {
      if (pick) this.selection.pairWith(pick);
    } else {
      this.selection.set(...(pick ? [pick] : []));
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
      drawBearings(this.camera, (this.#pointer = pointer(event)));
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
    canvas.onpointerleave = () => drawBearings(this.camera, (this.#pointer = undefined));
    canvas.onlostpointercapture = () => (held = undefined);
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.camera.zoomBy(wheelFactor(event), this.following ? undefined : pointer(event));
      this.changed();
    };
  }
}
