/** Client for collided, the 2D collision service. Begin with connect() or start(). */

export type { Handlers, Touch } from "./callbacks.js";
export { type Client, type ConnectOptions, type StartOptions, connect, start } from "./client.js";
export type { Keys } from "./connection.js";
export { CollideError, type ErrorCode } from "./errors.js";
export type { FollowOptions, Follower, MatchEvent } from "./follower.js";
export type { BadEntry, Entry, Selection } from "./matches.js";
export { PackedIntents, type PackedTick, type Records } from "./packed.js";
export type * from "./protocol.js";
export type { SubscribeOptions, Subscription } from "./subscription.js";
export type { Waypoint, World } from "./world.js";
