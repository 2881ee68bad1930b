// The list of all that happened to the selection, and stepping through it.

import { button, find, make, named, setText } from "viewer/dom.js";
import { PagedList } from "viewer/paged-list.js";
import { INK, PHASES } from "viewer/palette.js";
import { markDetail, markIfGone, markRow, markText, nameText, row, spanText } from "viewer/rows.js";
import { firstFrom } from "viewer/scan.js";
import { nameOf } from "viewer/scene.js";
import { counted, folded, grouped, hasWords } from "viewer/text.js";

/** @import { History } from "./history.js" */
/** @import { Selection } from "./selection.js" */
/** @import { Entry, Story } from "./story.js" */

export const COLOURS = {
  spawn: INK.accent,
  renaming: INK.accent,
  contact: PHASES.begin,
  mark: INK.mark,
  end: PHASES.end,
};

/** @param {Entry & {type: "spawn" | "renaming" | "end"}} entry */
function verbOf(entry) {
  if (entry.type === "end") return "Despawned";
  if (entry.type === "renaming") return "Became";
  return entry.naming.life.isOlderThanLog ? "Already here as" : "Spawned as";
}

/** @param {History} history @param {Entry} entry */
function textOf(history, entry) {
  if (entry.type === "mark") return markText(history, entry.mark);
  if (entry.type === "contact") return folded(nameText(history.nameAt(entry.other, entry.tick)));
  return folded(`${verbOf(entry)} ${(entry.type !== "end" && entry.naming.tag) || ""}`);
}

export class StoryList {
  #list;
  #filter = find("story-filter", HTMLInputElement);
  #everyLife = find("every-life", HTMLInputElement);
  #type = find("story-type", HTMLSelectElement);
  /** @type {{of?: Entry[], by: string, entries: Entry[]}} */
  #filtered = { by: "", entries: [] };
  /** @type {Story | undefined} */
  #story;
  /**
   * The entry that was stepped to. Several may share its tick.
   * @type {{entry: Entry, tick: number} | undefined}
   */
  #visited;

  /** @param {Selection} selection */
  constructor(selection) {
    this.selection = selection;
    this.#list = new PagedList("story", selection.changed);
    this.#everyLife.onchange = () => {
      const [at, isEveryLife] = [selection.player.target, this.#everyLife.checked];
      selection.set(...selection.picks.map(({ id }) => ({ id, at, isEveryLife })));
      this.#everyLife.blur();
    };
    this.#filter.oninput = this.#type.onchange = () => {
      this.#list.reset();
      selection.changed();
    };
  }

  /** Those that pass the filter. */
  get entries() {
    const { story } = this.selection;
    if (story !== this.#story) {
      // A filter that was meant for another body would hide this one's entries.
      if (this.#story) this.#filter.value = this.#type.value = "";
      this.#story = story;
      this.#list.reset();
    }
    const [typed, type] = [this.#filter.value.trim(), this.#type.value];
    const by = `${type} ${typed}`;
    if (story?.entries !== this.#filtered.of || by !== this.#filtered.by) {
      const fits = hasWords(typed);
      const entries = story?.entries.filter(
        (entry) => (!type || entry.type === type) && (!typed || fits(textOf(story.history, entry))),
      );
      this.#filtered = { of: story?.entries, by, entries: entries ?? [] };
    }
    return this.#filtered.entries;
  }

  get #current() {
    const { entry, tick } = this.#visited ?? {};
    return entry && tick === this.selection.player.target ? this.entries.indexOf(entry) : -1;
  }

  /**
   * Goes to the next entry, or with -1 to the one before.
   * @param {1 | -1} way
   * @param {Entry["type"]} [type] only one of this type
   */
  step(way, type) {
    const { entries } = this;
    const { player, picks } = this.selection;
    const current = this.#current;
    const fromNow =
      way > 0 ? firstFrom(entries, player.target + 1) : firstFrom(entries, player.target) - 1;
    for (let index = current < 0 ? fromNow : current + way; ; index += way) {
      const entry = entries[index];
      if (entry && (type ?? entry.type) !== entry.type) continue;
      if (entry && way > 0 && entry.tick < player.state.first) continue;
      if (entry && entry.tick >= player.state.first) return this.visit(entry);
      const none = `The list has no ${way > 0 ? "later" : "earlier"} ${type ?? "entry"}.`;
      return player.tell(picks.length ? this.#progress || none : "Select a body first.");
    }
  }

  /** @param {Entry} entry */
  visit(entry) {
    const { player } = this.selection;
    player.seek(entry.tick);
    this.#visited = { entry, tick: player.target };
    this.#list.reset();
    this.selection.changed();
  }

  get #progress() {
    const { selection } = this;
    return selection.progressOf(selection.history, selection.story);
  }

  draw() {
    const { picks, player, story } = this.selection;
    const { entries } = this;
    find("story", HTMLElement).hidden = picks.length === 0;
    const contacts = counted(story?.contacts.size ?? 0, "contact", "contacts");
    const title = picks.length > 1 ? "Their story" : "Its life";
    setText("story-title", story?.scan.isComplete ? `${title} · ${contacts}` : title);
    this.#drawLives();
    const remark =
      this.#progress || (story?.lacksStart ? "Its earlier ticks are not in the log" : "");
    const current = this.#current;
    const anchor = current < 0 ? firstFrom(entries, player.scene?.tick ?? 0) : current;
    /** @param {Entry} entry @param {number} index */
    const toRow = (entry, index) => {
      const last = entry.type === "contact" ? (entry.span.end ?? Infinity) : entry.tick;
      const element = make("div", "entry", markIfGone(this.#row(entry), player, entry.tick, last));
      element.dataset.entry = `${picks.map(({ id, at }) => `${id} ${at}`)} ${index}`;
      element.classList.toggle("current", index === current);
      if (index === current) element.append(...this.#detail(entry));
      return element;
    };
    this.#list.draw(entries, toRow, remark, Math.min(anchor, Math.max(0, entries.length - 1)));
  }

  #drawLives() {
    const { picks, history } = this.selection;
    const counts = picks.flatMap(({ id }) => {
      const count = history?.lives.get(id)?.length ?? 0;
      return count > 1 ? `${grouped(count)} lives of #${id}` : [];
    });
    find("lives", HTMLElement).hidden = counts.length === 0;
    setText("lives-count", `All ${counts.join(" and ")}`);
    this.#everyLife.checked = picks.some(({ isEveryLife }) => isEveryLife);
  }

  /** @param {Entry} entry */
  #row(entry) {
    const { selection } = this;
    const act = () => this.visit(entry);
    if (entry.type === "mark") return markRow(selection, entry.mark, act);
    if (entry.type !== "contact") {
      const name =
        entry.type === "end" ? [] : [" ", named(nameOf({ ...entry.naming.life, ...entry.naming }))];
      return row(COLOURS[entry.type], [verbOf(entry), ...name], grouped(entry.tick), act);
    }
    const { span, other, tick } = entry;
    const now = selection.player.scene?.tick ?? 0;
    const phase = now === span.begin ? "begin" : now === span.end ? "end" : "continue";
    const colour = now < span.begin || now > (span.end ?? Infinity) ? INK.dim : PHASES[phase];
    const name = selection.history?.nameAt(other, tick) ?? nameOf({ id: other });
    return row(colour, [named(name)], spanText(span), act);
  }

  /** @param {Entry} entry */
  #detail(entry) {
    const { selection } = this;
    if (entry.type === "mark") return [markDetail(selection, entry.mark)];
    if (entry.type !== "contact" || selection.picks.length > 1) return [];
    const { span, other, tick } = entry;
    return [
      make(
        "div",
        "detail",
        button(["Open the pair"], `Pair ${span.pair}`, () => selection.openPair(span)),
        " ",
        button(["Select the other"], "", () => selection.set({ id: other, at: tick })),
      ),
    ];
  }
}
