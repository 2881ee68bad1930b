// A list of any length, shown a page at a time.

import { button, find, make, setChildren } from "viewer/dom.js";
import { grouped } from "viewer/text.js";

const PAGE_ROWS = 50;

export class PagedList {
  #rows = make("div", "rows");
  #pager = make("div", "pager");
  #page = 0;
  #anchor = -1;

  /** @param {string} id of the element to fill @param {() => void} changed */
  constructor(id, changed) {
    find(id, HTMLElement).append(this.#pager, this.#rows);
    this.changed = changed;
  }

  /** Goes back to the anchor's page, as when the list is another one. */
  reset() {
    this.#anchor = -1;
  }

  /**
   * The page follows `anchor` when that moves, and otherwise stays where the user turned it.
   * @template Item
   * @param {Item[]} items
   * @param {(item: Item, index: number) => HTMLElement} toRow
   * @param {string} remark is shown beside the count
   */
  draw(items, toRow, remark = "", anchor = 0) {
    const hasMoved = anchor !== this.#anchor;
    const lastPage = Math.max(0, Math.ceil(items.length / PAGE_ROWS) - 1);
    this.#anchor = anchor;
    this.#page = Math.min(lastPage, hasMoved ? Math.floor(anchor / PAGE_ROWS) : this.#page);
    const start = this.#page * PAGE_ROWS;
    const shown = items.slice(start, start + PAGE_ROWS);
    setChildren(
      this.#rows,
      shown.map((item, index) => toRow(item, start + index)),
    );
    if (hasMoved) this.#scrollTo(this.#rows.children[anchor - start]);

    const range = `${grouped(start + 1)}–${grouped(start + shown.length)} of ${grouped(items.length)}`;
    const count = [items.length ? range : !remark && "None", remark].filter(Boolean).join(" · ");
    /** @type {[string, string, number][]} */
    const turns = [
      ["«", "First page", 0],
      ["‹", "Previous page", this.#page - 1],
      ["›", "Next page", this.#page + 1],
      ["»", "Last page", lastPage],
    ];
    const buttons = turns.map(([sign, title, page]) => {
      const element = button([sign], title, () => this.#turn(page));
      element.dataset.page = String(page);
      element.toggleAttribute("disabled", page < 0 || page > lastPage || page === this.#page);
      return element;
    });
    setChildren(this.#pager, [make("span", "dim", count), ...(lastPage ? buttons : [])]);
  }

  /**
   * `scrollIntoView` would scroll a phone's whole page too.
   * @param {Element | undefined} row
   */
  #scrollTo(row) {
    const view = this.#rows.getBoundingClientRect();
    const { top, bottom } = row?.getBoundingClientRect() ?? view;
    this.#rows.scrollTop += Math.min(top - view.top, Math.max(0, bottom - view.bottom));
  }

  /** @param {number} page */
  #turn(page) {
    this.#page = page;
    this.#rows.scrollTop = 0;
    this.changed();
  }
}
