/** The rules of collided in WebAssembly, for browsers and Node.js. Begin with LocalWorld.open(). */

export type { Handlers, Touch } from "../../node/src/callbacks.js";
export { decode, encode } from "../../node/src/codec.js";
export { CollideError, type ErrorCode } from "../../node/src/errors.js";
export { PackedIntents, type PackedTick, type Records } from "../../node/src/packed.js";
export type * from "../../node/src/protocol.js";
export { type Bytes, type LocalSettings, LocalWorld } from "./local-world.js";
export { type Confirmation, type Correction, type Game, Predictor } from "./predictor.js";
