/** The text that records how far a follower has come. Every client library writes the same. */

import { CollideError } from "./errors.js";

/** In place of an epoch or a hash. */
export const UNKNOWN = "0".repeat(16);
const START = /^\d{1,16}:[\w.-]{0,64}$/;
const PLACE = /^[\w.-]{1,64}:[0-9a-f]{32}:[0-9a-f]{16}:\d{1,16}:[0-9a-f]{16}$/;

/** A finished match's place in the order in which they are handed over. */
export interface Finish {
  finishedMs: number;
  name: string;
}

/** The last tick of a match that was handed over. */
export interface Place {
  name: string;
  uid: string;
  epoch: string;
  tick: number;
  hash: string;
}

export function compare(a: Finish, b: Finish): number {
  return a.finishedMs - b.finishedMs || Number(a.name > b.name) - Number(a.name < b.name);
}

export function writeToken({ finishedMs, name }: Finish, places: Iterable<Place>): string {
  const parts = Array.from(places, (p) => [p.name, p.uid, p.epoch, p.tick, p.hash].join(":"));
  return ["1", [finishedMs, name].join(":"), ...parts].join(",");
}

/** No token, or an empty one, is before every match. */
export function readToken(token: string | undefined): { lastFinished: Finish; places: Place[] } {
  const [version, start = "", ...parts] = (token || "1,0:").split(",");
  if (version !== "1" || !START.test(start) || !parts.every((part) => PLACE.test(part))) {
    const message = "this is not a follower's token";
    throw new CollideError({ code: "invalid", message, path: "token" });
  }
  const [finishedMs, name = ""] = start.split(":");
  const places = parts.map((part) => {
    const [name = "", uid = "", epoch = "", tick, hash = ""] = part.split(":");
    return { name, uid, epoch, tick: Number(tick), hash };
  });
  return { lastFinished: { finishedMs: Number(finishedMs), name }, places };
}
