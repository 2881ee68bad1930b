// Puts the parts together, and draws a frame whenever one of them has changed.

import { Address } from "viewer/address.js";
import { connectControls } from "viewer/controls.js";
import { Daemon } from "viewer/daemon.js";
import { find, setText } from "viewer/dom.js";
import { Inspector } from "viewer/inspector.js";
import { Player } from "viewer/player.js";
import { openRecording } from "viewer/recording.js";
import { Selection } from "viewer/selection.js";
import { Stage } from "viewer/stage.js";
import { drawStatus } from "viewer/status.js";
import { Timeline } from "viewer/timeline.js";

/** While ticks fly by, the side panel is rewritten no oftener than it can be read. */
const PANEL_MS = 200;
/** A hidden tab gets no frames, and play goes on from where it was. */
const LONGEST_FRAME_S = 0.5;

const data = find("data", HTMLScriptElement);
const { world: name = "", start } = data.dataset;
const source = data.text ? await openRecording(data.text) : new Daemon(name);
document.title = `${name} · collided`;
setText("world", name);
find("live", HTMLElement).hidden = Boolean(data.text);

let stageIsStale = true;
let panelIsStale = true;
const changed = () => void (stageIsStale = panelIsStale = true);

const player = new Player(source, changed);
const selection = new Selection(player, changed);
const stage = new Stage(player, selection, changed);
const timeline = new Timeline(player, changed);
const inspector = new Inspector(selection);
const address = new Address(stage, start === "live");

let lastFrameMs = 0;
let lastPanelMs = 0;

/** @param {number} nowMs */
function frame(nowMs) {
  requestAnimationFrame(frame);
  const seconds = Math.min(LONGEST_FRAME_S, (nowMs - lastFrameMs) / 1000);
  lastFrameMs = nowMs;
  player.advance(seconds);
  if (stageIsStale) {
    stageIsStale = stage.move(seconds);
    stage.draw();
    timeline.draw();
    drawStatus(stage);
    address.update();
  }
  if (panelIsStale && (player.mode === "paused" || nowMs - lastPanelMs > PANEL_MS)) {
    lastPanelMs = nowMs;
    panelIsStale = !inspector.draw(player.scene);
    selection.refresh();
    void timeline.refresh();
  }
}

connectControls(stage, timeline);
address.read();
requestAnimationFrame(frame);
void player.watch();
