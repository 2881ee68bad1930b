/** Lists a daemon's matches. */

import type { Connection } from "./connection.js";
import type { Refusal } from "./errors.js";
import type { Labels, Stamp } from "./protocol.js";
import { pages } from "./timeline.js";

const PAGE_WORLDS = 1000;

/** Chooses among a daemon's matches. Times are milliseconds since 1970. */
export interface Selection {
  labels?: Labels;
  label_words?: Labels;
  since_ms?: number;
  until_ms?: number;
  finished?: boolean;
  finished_after_ms?: number;
  loaded?: boolean;
}

/** What `worlds` says of a match. */
export interface Entry extends Stamp {
  name: string;
  uid: string;
  labels: Labels;
  first_tick: number;
  started_ms: number;
  last_ms: number;
  bytes: number;
  finished: boolean;
  finished_ms?: number;
  loaded: boolean;
  epoch?: string;
  error?: undefined;
}

/** A file that cannot be read. */
export interface BadEntry {
  name: string;
  error: Refusal;
}

interface WorldsPage {
  worlds: (Entry | BadEntry)[];
  finished_through_ms: number;
  next?: unknown;
}

export async function listWorlds(
  connection: Connection,
  selection: Selection,
): Promise<{ entries: (Entry | BadEntry)[]; finishedThroughMs: number }> {
  const request = { ...selection, op: "worlds", limit: PAGE_WORLDS };
  const entries = [];
  let finishedThroughMs: number | undefined;
  for await (const page of pages((cursor) => connection.call<WorldsPage>({ ...request, cursor }))) {
    finishedThroughMs ??= page.finished_through_ms;
    entries.push(...page.worlds);
  }
  return { entries, finishedThroughMs: finishedThroughMs ?? 0 };
}
