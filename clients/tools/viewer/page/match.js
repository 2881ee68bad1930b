// Puts the parts of one match's page together, and draws a frame whenever one of them has changed.

import { Address } from "viewer/address.js";
import { connectControls } from "viewer/controls.js";
import { setText } from "viewer/dom.js";
import { Panel } from "viewer/panel.js";
import { Player } from "viewer/player.js";
import { Search } from "viewer/search.js";
import { Selection } from "viewer/selection.js";
import { Stage } from "viewer/stage.js";
import { drawStatus } from "viewer/status.js";
import { Timeline } from "viewer/timeline.js";

/** @import { Source } from "./types.js" */

/** While ticks fly by, the side panel is rewritten no oftener than it can be read. */
const PANEL_MS = 200;
/** A hidden tab gets no frames, and play goes on from where it was. */
const LONGEST_FRAME_S = 0.5;

/** @param {Source} source */
export function showMatch(source) {
  let stageIsStale = true;
  let panelIsStale = true;
  const changed = () => void (stageIsStale = panelIsStale = true);

  const player = new Player(source, changed);
  const selection = new Selection(player, changed);
  const stage = new Stage(player, selection, changed);
  const search = new Search(selection, () => stage.reveal());
  const panel = new Panel(selection, search);
  const timeline = new Timeline(panel, changed);
  const address = new Address(stage, source.isDaemon);

  let lastFrameMs = 0;
  let lastPanelMs = 0;

  /** @param {number} nowMs */
  function frame(nowMs) {
    requestAnimationFrame(frame);
    const seconds = Math.min(LONGEST_FRAME_S, (nowMs - lastFrameMs) / 1000);
    lastFrameMs = nowMs;
    player.advance(seconds);
    const isPanelDue = panelIsStale && (player.isPaused || nowMs - lastPanelMs > PANEL_MS);
    if (isPanelDue) {
      [lastPanelMs, panelIsStale] = [nowMs, false];
      selection.refresh();
      void search.refresh();
      void timeline.refresh();
    }
    if (stageIsStale) {
      stageIsStale = stage.move(seconds);
      panelIsStale ||= stageIsStale;
      stage.draw();
      timeline.draw();
      drawStatus(stage);
      setText("found", search.message);
      address.update();
    }
    if (!isPanelDue) return;
    // A button that is replaced while it is pressed gets no click.
    if (document.querySelector("aside:active, #pointers:active")) return void (panelIsStale = true);
    panel.draw();
    stage.drawPointers();
  }

  connectControls(stage, timeline, panel);
  address.read();
  requestAnimationFrame(frame);
  void player.watch();
  return address;
}
