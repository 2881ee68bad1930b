// Every action, in one table that the keys, the buttons and the list of keys all read.

import { dot, find, make } from "viewer/dom.js";
import { INK, KINDS, PHASES } from "viewer/palette.js";
import { TABS } from "viewer/panel.js";
import { LAYERS } from "viewer/stage.js";
import { parsePositive, parseWhole } from "viewer/text.js";

/** @import { Panel } from "./panel.js" */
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
  player.speed = Math.min(MOST_SPEED, Math.max(LEAST_SPEED, speed));
  if (player.speed !== 1) player.send({ type: "change speed" });
}

/** @param {Stage} stage @param {1 | -1} step @param {boolean} pairing */
function selectNext({ player, selection }, step, pairing) {
  const ids = player.scene?.sortedBodies.map(({ id }) => id) ?? [];
  const selected = selection.picks.map(({ id }) => id);
  const at = ids.findIndex((id) => id === selected.at(-1));
  const others = [...ids.slice(at + 1), ...ids.slice(0, at + 1)];
  const id = others.filter((other) => !selected.includes(other)).at(step > 0 ? 0 : -1);
  if (id === undefined) return;
  const pick = { id, at: player.scene?.tick };
  if (pairing) selection.pairWith(pick);
  else selection.set(pick);
}

/** @param {Stage} stage @param {Timeline} timeline @returns {Action[]} */
function timeActions(stage, timeline) {
  const { player } = stage;
  return [
    {
      keys: [" "],
      buttons: ["play"],
      help: "Play or pause",
      run: () => player.send({ type: "toggle" }),
    },
    {
      keys: ["ArrowLeft", "ArrowRight"],
      buttons: ["back", "forward"],
      help: "Step a tick; with Shift, a second",
      run: (which, shift) => {
        const ticks = Math.ceil(shift ? (player.world?.rate ?? 1) : 1);
        player.seek(player.target + way(which) * ticks, false);
      },
    },
    {
      keys: ["Home", "End"],
      help: "First or last tick",
      run: (end) => player.seek(end && Infinity, false),
    },
    {
      keys: ["l"],
      buttons: ["live"],
      help: "Follow live",
      run: () => player.send({ type: "follow" }),
    },
    {
      keys: ["[", "]"],
      help: "Slower or faster",
      run: (which) => setSpeed(stage, player.speed * 2 ** way(which)),
    },
    { keys: ["t"], help: "Go to a tick", run: () => find("tick", HTMLInputElement).select() },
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
      keys: ["p", "n"],
      help: "Previous or next body; with Shift, pair it",
      run: (which, shift) => selectNext(stage, way(which), shift),
    },
    {
      keys: ["?"],
      buttons: ["help"],
      help: "List the keys",
      run: () => find("keys", HTMLDialogElement).showModal(),
    },
  ];
}

/** @param {Panel} panel @returns {Action[]} */
function historyActions(panel) {
  const { selection, story, marks } = panel;
  return [
    {
      keys: ["/"],
      help: "Search; Shift+Enter pairs",
      run: () => find("query", HTMLInputElement).select(),
    },
    { keys: [",", "."], help: "Previous or next mark", run: (which) => marks.step(way(which)) },
    {
      keys: ["b", "m"],
      help: "Previous or next contact of the selection",
      run: (which) => story.step(way(which), "contact"),
    },
    {
      keys: ["k", "j"],
      buttons: ["story-back", "story-forward"],
      help: "Previous or next entry of the selection's list",
      run: (which) => story.step(way(which)),
    },
    {
      keys: ["g"],
      help: "Go to the pair's closest approach",
      run: () => {
        if (selection.picks.length > 1) selection.goToClosest();
        else selection.player.tell("Select a pair first: Shift-click a second body.");
      },
    },
    {
      keys: ["h"],
      buttons: ["heat"],
      help: "Heat map of the selected body, or of the Marks tab's marks",
      run: () => {
        if (panel.tab === "marks") marks.toggleHeat();
        else selection.heatOf = selection.heatOf ? undefined : {};
      },
    },
    {
      keys: ["i", "o", "u"],
      buttons: TABS.map((name) => `tab-${name}`),
      help: "Inspect, Marks or Found",
      run: (which) => (panel.tab = TABS[which] ?? panel.tab),
    },
    {
      keys: ["Escape"],
      help: "Leave the pair, or select nothing",
      run: () => selection.set(...selection.picks.slice(0, -1)),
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

/**
 * Enter takes the field's value and gives the keys back.
 * @param {Stage} stage
 * @param {string} id
 * @param {(text: string) => number | undefined} parse
 * @param {(value: number) => void} take
 * @param {string} rule
 */
function listenToNumber(stage, id, parse, take, rule) {
  const input = find(id, HTMLInputElement);
  let isEdited = false;
  const accept = () => {
    const value = parse(input.value);
    if (value === undefined) stage.player.tell(rule);
    else take(value);
  };
  input.oninput = () => (isEdited = true);
  input.onkeydown = ({ key }) => {
    if (key === "Enter" || key === "Escape") isEdited = key === "Enter";
    if (key === "Enter") input.blur();
  };
  input.onblur = () => {
    if (isEdited) accept();
    isEdited = false;
    stage.changed();
  };
}

/** @param {Stage} stage @param {Panel} panel */
function listenToFields(stage, { search }) {
  const { player } = stage;
  const tickRule = "A tick is a whole number, such as 1200.";
  const speedRule = "A speed is a number above 0, such as 0.5.";
  listenToNumber(stage, "tick", parseWhole, (tick) => player.seek(tick), tickRule);
  listenToNumber(stage, "speed", parsePositive, (speed) => setSpeed(stage, speed), speedRule);

  const query = find("query", HTMLInputElement);
  query.oninput = () => {
    search.clear();
    stage.changed();
  };
  query.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    if (query.value.trim()) search.start(query.value.trim(), event.shiftKey);
    stage.changed();
  };
}

/** @param {Stage} stage @param {Timeline} timeline @param {Panel} panel */
export function connectControls(stage, timeline, panel) {
  const actions = [
    ...timeActions(stage, timeline),
    ...historyActions(panel),
    ...stageActions(stage),
  ];
  fillPage(actions);
  listenToFields(stage, panel);
  for (const { buttons = [], run } of actions)
    for (const [which, id] of buttons.entries())
      find(id, HTMLElement).onclick = ({ shiftKey }) => {
        run(which, shiftKey);
        stage.changed();
      };
  onkeydown = (event) => {
    const { target, shiftKey } = event;
    if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement)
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
