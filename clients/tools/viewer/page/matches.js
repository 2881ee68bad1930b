// The list of matches, which keeps itself current.

import { Api, Refusal, watchForSilence } from "viewer/api.js";
import { linkTo, readAddress } from "viewer/address.js";
import { find, make, quoted, setText } from "viewer/dom.js";
import { PagedList } from "viewer/paged-list.js";
import { showStatus } from "viewer/status.js";
import { counted, duration, folded, hasPart, localTime, visible } from "viewer/text.js";

/** @import * as T from "./types.js" */

const PAGE_MATCHES = 10_000;
const POLL_MS = 1000;
/** Each look at an archive may be a request to a cloud. */
const ARCHIVE_POLL_MS = 5000;
/** A look is followed by a rest of this many times its length. */
const REST = 5;
const FIELDS = ["find", "since", "until"];

/** @param {Api} api @param {object} request @returns {Promise<T.Match[]>} */
export function listMatches(api, request) {
  return api.list("matches", { ...request, limit: PAGE_MATCHES }, "worlds");
}

/**
 * Takes quotes and `--label` as a shell and `collidectl` do, so that a filter can be pasted. An
 * apostrophe within a word is no quote.
 * @param {string} typed
 */
function wordsOf(typed) {
  const requoted = typed.replace(/(?<=^|[\s=~])'([^']*)'(?=\s|$)|"([^"]*)"/g, '"$1$2"');
  return (requoted.match(/(?:[^\s"]|"[^"]*")+/g) ?? [])
    .map((word) => word.replaceAll('"', "").replace(/^--label(=|$)/, ""))
    .filter(Boolean);
}

/**
 * `map=cave` asks for a label's value, and `players~=ann` or `players~ann` for words of it. Any
 * other word is part of the name, the uid or a label's value.
 * @param {string} word
 * @returns {(match: T.Match) => boolean}
 */
function testOf(word) {
  const [, label, sign, wanted = ""] = /^([^=~]+)(=|~=?)(.*)$/.exec(folded(word)) ?? [];
  const hasWord = hasPart(folded(word));
  return ({ name, uid = "", labels = {} }) => {
    if (!sign)
      return (
        uid.startsWith(word) ||
        [name, ...Object.values(labels)].some((text) => hasWord(folded(text)))
      );
    return Object.entries(labels).some(
      ([key, value]) =>
        folded(key) === label &&
        (sign === "=" ? folded(value) === wanted : ` ${folded(value)} `.includes(` ${wanted} `)),
    );
  };
}

/**
 * The day, minute or second that the text names, in local time. Empty text is all time.
 * @param {string} text
 * @returns {[number, number] | undefined} undefined if it is no time
 */
function spanOf(text) {
  if (!text.trim()) return [0, Infinity];
  const [, day, minute, second] =
    /^(\d{4}-\d\d-\d\d)(?:[ T]+(\d\d?:\d\d)(:\d\d)?)?$/.exec(text.trim()) ?? [];
  // Date takes 31 February for a day in March.
  if (!day || new Date(day).getUTCDate() !== Number(day.slice(-2))) return undefined;
  /** @param {string} time @param {string} seconds */
  const at = (time, seconds) =>
    Date.parse(`${day}T${(minute ?? time).padStart(5, "0")}${second ?? seconds}`);
  const [start, end] = [at("00:00", ":00"), at("23:59", ":59") + 1000];
  return Number.isNaN(start + end) ? undefined : [start, end];
}

export class MatchList {
  /** @type {T.Match[] | undefined} */
  #matches;
  /** @type {string | undefined} */
  #version;
  /** @type {Set<string | undefined>} */
  #running = new Set();
  /** Whether the latest look failed or was kept waiting, so that its length says nothing. */
  #wasLost = false;
  #list = new PagedList("match-rows", () => this.#draw());
  #api;
  #page;

  /** @param {T.Page} page */
  constructor(page) {
    this.#page = page;
    this.#api = new Api(page.key, false);
    setText("world", page.place);
    setText("zone", `Times are in ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`);
    document.title = "Matches · collided";
    for (const name of FIELDS) {
      const input = find(name, HTMLInputElement);
      input.value = readAddress().get(name) ?? "";
      input.oninput = () => this.#refilter();
    }
  }

  async watch() {
    const pollMs = this.#page.source === "archive" ? ARCHIVE_POLL_MS : POLL_MS;
    for (;;) {
      const startedMs = performance.now();
      this.#wasLost = false;
      try {
        const look = this.#look();
        await (this.#page.source === "daemon" ? watchForSilence(look, this.#lose) : look);
        showStatus("matches");
        this.#draw();
      } catch (error) {
        this.#lose(Refusal.from(error));
      }
      const tookMs = this.#wasLost ? 0 : performance.now() - startedMs;
      const restMs = Math.max(pollMs, REST * tookMs);
      await new Promise((resolve) => setTimeout(resolve, restMs));
    }
  }

  #lose = (/** @type {Refusal} */ { code, message }) => {
    showStatus(code === "unreachable" ? "disconnected" : "unreadable", message);
    this.#wasLost = true;
    this.#running.clear();
    if (this.#matches) this.#draw();
  };

  /** A daemon's whole list is read only when its version has changed. */
  async #look() {
    /** @type {{worlds: T.Match[], version?: string}[]} */
    const pages =
      this.#page.source === "daemon"
        ? await this.#api.pages("matches", { loaded: true, limit: PAGE_MATCHES })
        : [];
    const version = pages[0]?.version;
    const loaded = new Map(pages.flatMap(({ worlds }) => worlds).map((one) => [one.uid, one]));
    const ticksBefore = new Map(this.#matches?.map(({ uid, tick }) => [uid, tick]));
    const isCurrent = this.#matches && version !== undefined && version === this.#version;
    const all = (isCurrent && this.#matches) || (await listMatches(this.#api, {}));
    this.#version = version;
    this.#matches = all
      .map((match) => loaded.get(match.uid) ?? match)
      .sort((one, other) => (other.started_ms ?? 0) - (one.started_ms ?? 0));
    const grown = this.#matches.filter(
      ({ uid, tick = 0 }) => tick > (ticksBefore.get(uid) ?? tick),
    );
    this.#running = new Set(grown.map(({ uid }) => uid));

    // A link to a tick needs to name no match where there is only one.
    const [only, other] = this.#matches;
    const address = readAddress();
    if (only && !other && (address.has("tick") || address.has("live")))
      location.replace(`${linkTo(only)}&${address}`);
  }

  #refilter() {
    const given = FIELDS.map((name) => [name, find(name, HTMLInputElement).value]);
    const parts = new URLSearchParams(given.filter(([, value]) => value));
    history.replaceState(null, "", `#matches${parts.size ? `&${parts}` : ""}`);
    sessionStorage.setItem("matches", location.hash);
    this.#list.reset();
    this.#draw();
  }

  #draw() {
    const [typed = "", since = "", until = ""] = FIELDS.map(
      (name) => find(name, HTMLInputElement).value,
    );
    const tests = wordsOf(typed).map(testOf);
    const [sinceMs, untilMs] = [spanOf(since)?.[0], spanOf(until)?.[1]];
    if (sinceMs === undefined || untilMs === undefined) {
      const bad = visible((sinceMs === undefined ? since : until).trim());
      const rule = "Write a time as 2026-03-31 or 2026-03-31 21:00";
      return this.#list.draw([], () => make("p", ""), `There is no such time as ${bad}. ${rule}`);
    }
    const all = this.#matches ?? [];
    const found = all.filter(
      (match) =>
        (match.last_ms ?? Infinity) >= sinceMs &&
        (match.started_ms ?? 0) < untilMs &&
        tests.every((test) => test(match)),
    );
    setText("counts", counted(all.length, "match", "matches"));
    const none = all.length ? "No match fits" : "There are no matches here yet";
    this.#list.draw(found, (match) => this.#row(match), found.length ? "" : none);
  }

  /** @param {T.Match} match */
  #row(match) {
    const { name, labels = {}, started_ms, tick = 0, finished, error } = match;
    const isRunning = this.#running.has(match.uid);
    const state = error ? "unreadable" : finished ? "finished" : isRunning ? "live" : "unfinished";
    const chips = Object.entries(labels).map(([key, value]) =>
      make("span", "chip", make("span", "dim", quoted(key), " "), quoted(value)),
    );
    // An archive's list does not give the tick rate.
    const played = match.tick_rate ? `${duration(tick / match.tick_rate)} · ` : "";
    const length = played + counted(tick, "tick", "ticks");
    const element = make(
      "a",
      "match",
      make("span", "", quoted(name)),
      make("span", "", started_ms ? localTime(started_ms) : ""),
      make("span", "dim", started_ms ? length : ""),
      make("span", "", make("span", "badge", state)),
      make("span", "", ...(error ? [quoted(error.message)] : chips)),
    );
    element.setAttribute("data-state", state);
    return Object.assign(element, { href: linkTo(match) });
  }
}
