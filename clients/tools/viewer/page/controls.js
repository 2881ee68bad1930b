// Every action, in one table that the keys, the buttons and the list of keys all read.

import { dot, find, make, setText } from "viewer/dom.js";
import { INK, KINDS, PHASES } from "viewer/palette.js";
import { search } from "viewer/search.js";
import { LAYERS } from "viewer/stage.js";

/** @import { Stage } from "./stage.js" */
/** @import { Timeline } from "./timeline.js" */
/**
 * `keys` are values of KeyboardEvent.key, and `buttons` their elements' ids. `run` is told which.
 * @typedef {{keys: string[], buttons?: string[], help: string, run: (which: number, shift: boolean)
 *   => void}} Action
 */

const PAN_PIXELS = 120;
const LEAST_SPEED = 0.001;
const MOST_SPEED = 10_000;
/** @type {Record<string, string>} */
const KEY_NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };

/** @param {number} which @returns {1 | -1} */
const way = (which) => (which ? 1 : -1);

/** @param {Stage} stage @param {number} speed */
function setSpeed({ player }, speed) {
  if (speed > 0) player.speed = Math.min(MOST_SPEED, Math.max(LEAST_SPEED, speed));
  if (player.mode === "live" && player.speed !== 1) player.mode = "playing";
}

/** @param {Stage} stage @param {1 | -1} step @param {boolean} pairing */
function selectNext({ player, selection }, step, pairing) {
  const ids = [...(player.scene?.bodies.keys() ?? [])];
  const at = ids.findIndex((id) => id === selection.ids.at(-1));
  const others = [...ids.slice(at + 1), ...ids.slice(0, at + 1)].filter(
    (id) => !selection.ids.includes(id),
  );
  const id = others.at(step > 0 ? 0 : -1);
  if (id !== undefined && pairing) selection.pairWith(id);
  else if (id !== undefined) selection.set(id);
}

/** @param {Stage} stage @param {1 | -1} step */
function seekContact({ player, selection }, step) {
  const beyond = (selection.contacts ?? []).filter(({ begin }) => (begin - player.tick) * step > 0);
  const span = beyond.at(step > 0 ? 0 : -1);
  if (span) selection.showBegin(span);
}

/** @param {Stage} stage @param {Timeline} timeline @returns {Action[]} */
function timeActions(stage, timeline) {
  const { player } = stage;
  return [
    {
      keys: [" "],
      buttons: ["play"],
      help: "Play or pause",
      run: () => (player.mode === "paused" ? player.play() : player.pause()),
    },
    {
      keys: ["ArrowLeft", "ArrowRight"],
      buttons: ["back", "forward"],
      help: "Step a tick; with Shift, a second",
      run: (which, shift) =>
        player.seek(player.tick + way(which) * Math.ceil(shift ? (player.world?.rate ?? 1) : 1)),
    },
    {
      keys: ["Home", "End"],
      help: "First or last tick",
      run: (end) => player.seek(end && Infinity),
    },
    { keys: ["l"], buttons: ["live"], help: "Follow live", run: () => player.goLive() },
    {
      keys: ["[", "]"],
      help: "Slower or faster",
      run: (which) => setSpeed(stage, player.speed * 2 ** way(which)),
    },
    { keys: ["t"], help: "Go to a tick", run: () => find("tick", HTMLInputElement).select() },
    {
      keys: [",", "."],
      help: "Previous or next mark",
      run: (which) => timeline.seekMark(way(which)),
    },
    {
      keys: ["z", "x"],
      help: "Zoom the timeline out or in",
      run: (which) => timeline.zoomBy(4 ** way(which)),
    },
  ];
}

/** @param {Stage} stage @returns {Action[]} */
function stageActions(stage) {
  return [
    {
      keys: ["w", "a", "s", "d"],
      help: "Pan",
      run: (which) => {
        const pixels = which < 2 ? -PAN_PIXELS : PAN_PIXELS;
        stage.pan(which % 2 ? [pixels, 0] : [0, pixels]);
      },
    },
    {
      keys: ["-", "+", "="],
      buttons: ["zoom-out", "zoom-in"],
      help: "Zoom out or in",
      run: (which) => stage.camera.zoomBy(1.5 ** way(which)),
    },
    { keys: ["f"], buttons: ["fit"], help: "Fit the world", run: () => stage.fit() },
    {
      keys: ["c"],
      buttons: ["follow"],
      help: "Follow the selected body",
      run: () => (stage.following = !stage.following),
    },
    { keys: ["y"], help: "Turn y up or down", run: () => (stage.flipped = !stage.flipped) },
    {
      keys: LAYERS.map((_, index) => String(index + 1)),
      buttons: LAYERS.map((name) => `show-${name}`),
      help: "Show or hide a layer",
      run: (which) => stage.toggle(LAYERS[which] ?? ""),
    },
    {
      keys: ["/"],
      help: "Search; Shift+Enter pairs",
      run: () => find("query", HTMLInputElement).select(),
    },
    {
      keys: ["p", "n"],
      help: "Previous or next body; with Shift, pair it",
      run: (which, shift) => selectNext(stage, way(which), shift),
    },
    {
      keys: ["b", "m"],
      help: "Previous or next begin of the selection",
      run: (which) => seekContact(stage, way(which)),
    },
    { keys: ["Escape"], help: "Select nothing", run: () => stage.selection.set() },
    {
      keys: ["?"],
      buttons: ["help"],
      help: "List the keys",
      run: () => find("keys", HTMLDialogElement).showModal(),
    },
  ];
}

/** @param {Action[]} actions */
function fillPage(actions) {
  for (const [index, name] of LAYERS.entries()) {
    const button = make("button", "", name.charAt(0).toUpperCase() + name.slice(1));
    Object.assign(button, { id: `show-${name}`, title: `Show or hide ${name} (${index + 1})` });
    find("layers", HTMLElement).append(button);
  }
  const kinds = Object.entries(KINDS).map(([name, { line }]) => [name, line]);
  for (const [name = "", colour = ""] of [...kinds, ...Object.entries(PHASES), ["ray", INK.ray]])
    find("legend", HTMLElement).append(make("li", "", dot(colour), name));
  for (const { keys, help } of actions) {
    const names = keys.map((key) => KEY_NAMES[key] ?? (key.length > 1 ? key : key.toUpperCase()));
    const term = make("dt", "", ...names.flatMap((name) => [make("kbd", "", name), " "]));
    find("key-list", HTMLElement).append(term, make("dd", "", help));
  }
}

/** @param {Stage} stage */
function listenToFields(stage) {
  /** @param {string} id @param {(value: number) => void} take */
  const onNumber = (id, take) => {
    const input = find(id, HTMLInputElement);
    input.onchange = () => {
      const value = input.value.trim() ? Number(input.value) : NaN;
      if (isFinite(value)) take(value);
      input.blur();
      stage.changed();
    };
  };
  onNumber("tick", (tick) => stage.player.seek(tick));
  onNumber("speed", (speed) => setSpeed(stage, speed));

  const query = find("query", HTMLInputElement);
  query.oninput = () => setText("found", "");
  query.onkeydown = async (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    setText("found", "Searching…");
    try {
      const { found, message } = await search(stage.selection, query.value.trim(), event.shiftKey);
      stage.following ||= found;
      setText("found", message);
    } catch (error) {
      setText("found", error instanceof Error ? error.message : "");
    }
    stage.changed();
  };
}

/** @param {Stage} stage @param {Timeline} timeline */
export function connectControls(stage, timeline) {
  const actions = [...timeActions(stage, timeline), ...stageActions(stage)];
  fillPage(actions);
  listenToFields(stage);
  for (const { buttons = [], run } of actions)
    for (const [which, id] of buttons.entries())
      find(id, HTMLElement).onclick = ({ shiftKey }) => {
        run(which, shiftKey);
        stage.changed();
      };
  onkeydown = (event) => {
    const { target, shiftKey } = event;
    if (target instanceof HTMLInputElement)
      return event.key === "Escape" ? target.blur() : undefined;
    // AltGr, which some layouts need for [ and ], comes as Control and Alt together.
    if (event.metaKey || event.ctrlKey !== event.altKey || find("keys", HTMLDialogElement).open)
      return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const action = actions.find(({ keys }) => keys.includes(key));
    if (!action) return;
    event.preventDefault();
    action.run(action.keys.indexOf(key), shiftKey);
    stage.changed();
  };
}
