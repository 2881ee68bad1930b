// The side panel and its three tabs.

import { find, named, setPressed } from "viewer/dom.js";
import { Inspector } from "viewer/inspector.js";
import { MarkList } from "viewer/mark-list.js";
import { PagedList } from "viewer/paged-list.js";
import { KINDS, PHASES } from "viewer/palette.js";
import { row, spanText } from "viewer/rows.js";
import { nameOf } from "viewer/scene.js";
import { StoryList } from "viewer/story-list.js";

/** @import { Result, Search } from "./search.js" */
/** @import { Pick, Selection } from "./selection.js" */

export const TABS = ["inspector", "marks", "results"];

export class Panel {
  tab = "inspector";
  #inspector;
  #results;
  /** @type {Pick[]} */
  #picks = [];

  /** @param {Selection} selection @param {Search} search */
  constructor(selection, search) {
    this.selection = selection;
    this.search = search;
    this.#inspector = new Inspector(selection);
    this.story = new StoryList(selection);
    this.marks = new MarkList(selection);
    this.#results = new PagedList("results", selection.changed);
  }

  draw() {
    const { picks } = this.selection;
    if (picks !== this.#picks && picks.length > 0) this.tab = "inspector";
    this.#picks = picks;
    for (const name of TABS) {
      find(name, HTMLElement).hidden = name !== this.tab;
      setPressed(`tab-${name}`, name === this.tab);
    }
    if (this.tab === "marks") {
      this.marks.draw();
    } else if (this.tab === "results") {
      const { results, index, text } = this.search;
      const remark = text ? "" : "Search for a tag, an id or a pair";
      this.#results.draw(results, (one, at) => this.#row(one, at), remark, Math.max(0, index));
    } else {
      this.#inspector.draw();
      this.story.draw();
    }
  }

  /** @param {Result} result @param {number} index */
  #row(result, index) {
    const { history } = this.selection;
    const { tick, until } = result;
    const ticks = spanText({ begin: tick, end: until < Infinity ? until : null });
    const choose = () => this.search.choose(index, false);
    /** @param {import("./types.js").Id} id */
    const then = (id) => named(history?.nameAt(id, tick) ?? nameOf({ id }));
    const element =
      "span" in result
        ? row(PHASES.begin, [then(result.span.a), " · ", then(result.span.b)], ticks, choose)
        : row(KINDS[result.naming.kind].line, [then(result.naming.life.id)], ticks, choose);
    element.dataset.index = String(index);
    element.classList.toggle("current", index === this.search.index);
    return element;
  }
}
