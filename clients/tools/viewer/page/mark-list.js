// The list of all the match's marks.

import { find, make, setChildren, setPressed } from "viewer/dom.js";
import { PagedList } from "viewer/paged-list.js";
import { markDetail, markIfGone, markRow, markText } from "viewer/rows.js";
import { firstFrom } from "viewer/scan.js";
import { grouped, hasWords, visible } from "viewer/text.js";

/** @import { Selection } from "./selection.js" */
/** @import { Mark } from "./types.js" */

/** A game may give each mark a type of its own. Those are found by the filter. */
const MOST_TYPES = 200;

export class MarkList {
  #list;
  #filter = find("mark-filter", HTMLInputElement);
  #menu = find("mark-type", HTMLSelectElement);
  /** @type {string | undefined} */
  #type;
  /** @type {{of: Mark[], by: string, tested: number, marks: Mark[]}} */
  #filtered = { of: [], by: "", tested: 0, marks: [] };
  /** @type {Mark | undefined} */
  #opened;

  /** @param {Selection} selection */
  constructor(selection) {
    this.selection = selection;
    this.#list = new PagedList("marks", selection.changed);
    this.#filter.oninput = () => this.#refilter();
    this.#menu.onchange = () => {
      this.#type = this.#menu.selectedIndex ? this.#menu.value : undefined;
      this.#refilter();
    };
    find("mark-heat", HTMLElement).onclick = () => this.toggleHeat();
  }

  toggleHeat() {
    const { selection } = this;
    const [only, other] = selection.history?.marksByType.keys() ?? [];
    this.#type ??= other === undefined ? only : undefined;
    if (this.#type === undefined) selection.player.tell("Choose a type of mark first.");
    else this.#showHeat(selection.heatOf?.markType !== this.#type);
    selection.changed();
  }

  /** Those that pass the filter. */
  get marks() {
    const { history } = this.selection;
    const all = this.#type === undefined ? history?.marks : history?.marksByType.get(this.#type);
    const by = this.#filter.value.trim();
    if (!history || !all || !by) return all ?? [];
    if (all !== this.#filtered.of || by !== this.#filtered.by)
      this.#filtered = { of: all, by, tested: 0, marks: [] };
    const fits = hasWords(by);
    for (const mark of all.slice(this.#filtered.tested))
      if (fits(markText(history, mark))) this.#filtered.marks.push(mark);
    this.#filtered.tested = all.length;
    return this.#filtered.marks;
  }

  /**
   * Goes to the next tick that has one, or with -1 to the one before.
   * @param {1 | -1} way
   */
  step(way) {
    const { marks } = this;
    const { player, history } = this.selection;
    const { target } = player;
    const mark = marks[way > 0 ? firstFrom(marks, target + 1) : firstFrom(marks, target) - 1];
    if (mark) this.#open(mark);
    else
      player.tell(
        this.selection.progressOf(history) ||
          `The list has no ${way > 0 ? "later" : "earlier"} mark.`,
      );
  }

  draw() {
    const { selection, marks } = this;
    const { history, player, heatOf } = selection;
    this.#drawMenu();
    setPressed("mark-heat", this.#type !== undefined && heatOf?.markType === this.#type);

    const now = firstFrom(marks, player.target);
    const opened = this.#opened?.tick === player.target ? marks.indexOf(this.#opened, now) : -1;
    /** @param {Mark} mark @param {number} index */
    const toRow = (mark, index) => {
      const row = markRow(selection, mark, () => this.#open(mark));
      const element = make("div", "entry", markIfGone(row, player, mark.tick));
      element.dataset.entry = `${this.#type} ${this.#filter.value} ${index}`;
      element.classList.toggle("current", index === opened);
      if (index === opened) element.append(markDetail(selection, mark));
      return element;
    };
    const anchor = Math.max(0, opened, Math.min(now, marks.length - 1));
    this.#list.draw(marks, toRow, selection.progressOf(history), anchor);
  }

  #drawMenu() {
    if (document.activeElement === this.#menu && this.#menu.length > 1) return;
    const types = [...(this.selection.history?.marksByType ?? [])].slice(0, MOST_TYPES);
    const options = types.map(
      ([type, { length }]) => new Option(`${visible(type)} (${grouped(length)})`, type),
    );
    setChildren(this.#menu, [new Option("All types", ""), ...options]);
    this.#menu.selectedIndex = 1 + types.findIndex(([type]) => type === this.#type);
  }

  /** @param {Mark} mark */
  #open(mark) {
    this.#opened = mark;
    this.#list.reset();
    this.selection.player.seek(mark.tick);
    this.selection.changed();
  }

  /** @param {boolean} isOn */
  #showHeat(isOn) {
    const [markType, words] = [this.#type, this.#filter.value.trim()];
    this.selection.heatOf = isOn && markType !== undefined ? { markType, words } : undefined;
  }

  #refilter() {
    if (this.selection.heatOf?.markType !== undefined) this.#showHeat(true);
    this.#list.reset();
    this.selection.changed();
  }
}
