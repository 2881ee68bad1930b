// Small helpers over the DOM. Text only ever goes in as text.

import { visible } from "viewer/text.js";

/** @import { Name, Vector } from "./types.js" */

/** @template {HTMLElement} Type @param {string} id @param {new () => Type} type */
export function find(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no #${id}`);
  return element;
}

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** @param {(Node | string)[]} children @param {string} title @param {() => void} act */
export function button(children, title, act) {
  return Object.assign(make("button", "", ...children), { title, onclick: act });
}

/**
 * Isolated, so that right-to-left text does not reorder what is around it.
 * @param {string} text a user's
 */
export function quoted(text) {
  return make("bdi", "", visible(text));
}

/** @param {Name} name */
export function named({ word, id }) {
  return make("span", "named", make("bdi", "", word), make("span", "dim", `#${id}`));
}

/** @param {string} colour */
export function dot(colour) {
  const element = make("i", "dot");
  element.style.background = colour;
  return element;
}

/** @param {string} id @param {string} text */
export function setText(id, text) {
  const element = find(id, HTMLElement);
  if (element.textContent !== text) element.textContent = text;
}

/** @param {string} id @param {boolean} pressed */
export function setPressed(id, pressed) {
  const element = find(id, HTMLElement);
  if (element.ariaPressed !== String(pressed)) element.ariaPressed = String(pressed);
}

/**
 * Gives the canvas one pixel for each of the screen's, and a context that draws in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function sharpContext(canvas) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  if (!context) throw new Error("this browser has no 2D canvas");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  return context;
}

/** @param {MouseEvent} event @returns {Vector} */
export function pointer(event) {
  return [event.offsetX, event.offsetY];
}

/**
 * Above 1 for a turn away from the user.
 * @param {WheelEvent} event
 */
export function wheelFactor({ deltaY, deltaMode, ctrlKey }) {
  return Math.exp(-deltaY * (deltaMode ? 0.05 : ctrlKey ? 0.01 : 0.002));
}

/** @type {WeakMap<Element, string>} */
const asMade = new WeakMap();

/**
 * Replaces only the children that differ from how they were made, so that the others keep their
 * focus and what the user has unfolded. Two that look the same must act the same.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} children
 */
export function setChildren(parent, children) {
  for (const [index, fresh] of children.entries()) {
    const old = parent.children[index];
    const { outerHTML } = fresh;
    if (old && asMade.get(old) === outerHTML) continue;
    asMade.set(fresh, outerHTML);
    if (old) old.replaceWith(fresh);
    else parent.append(fresh);
  }
  while (parent.children.length > children.length) parent.lastElementChild?.remove();
}
