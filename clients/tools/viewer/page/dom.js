// Small helpers over the DOM. Text only ever goes in as text.

/** @import { Id, Vector } from "./types.js" */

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

/** @param {string | null} text @returns {Id | undefined} */
export function parseId(text) {
  if (!text || !/^\d{1,19}$/.test(text) || BigInt(text) >= 2n ** 63n) return undefined;
  return Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text);
}

/** @param {number} count @param {string} one @param {string} many */
export function counted(count, one, many) {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}
