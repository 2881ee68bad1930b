/** <collide/local.h> in WebAssembly. Each has a memory of its own, so nothing needs freeing. */

import { CollideError } from "../../node/src/errors.js";

interface Exports {
  memory: WebAssembly.Memory;
  malloc(size: number): number;
  free(address: number): void;
  collide_local_create(): number;
  collide_local_call(local: number, request: number, size: number, replySize: number): number;
}

/** Takes one msgpack request, and gives the reply. */
export type Call = (request: Uint8Array) => Uint8Array;

const SIZE_BYTES = 4;
let compiled: Promise<WebAssembly.Module> | undefined;

async function compile(): Promise<WebAssembly.Module> {
  const url = new URL("collide-core.wasm", import.meta.url);
  if (url.protocol === "file:") {
    const name = "node:fs/promises"; // in a variable, so that bundlers leave it alone
    const files = (await import(/* @vite-ignore */ /* webpackIgnore: true */ name)) as {
      readFile(path: URL): Promise<BufferSource>;
    };
    return WebAssembly.compile(await files.readFile(url));
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot fetch ${url.href}: ${String(response.status)}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

/** The core does no I/O but to say that one of its own checks has failed. */
function checkFailed(): never {
  throw new Error("a check failed inside collide-core, and this world cannot go on");
}

function allocated(address: number): number {
  if (address === 0) throw new CollideError({ code: "limit", message: "out of memory" });
  return address >>> 0;
}

export async function startCore(): Promise<Call> {
  compiled ??= compile().catch((error: unknown) => {
    compiled = undefined; // so that a failed download can be tried again
    throw error;
  });
  const instance = await WebAssembly.instantiate(await compiled, {
    wasi_snapshot_preview1: { fd_write: checkFailed, fd_seek: checkFailed, fd_close: checkFailed },
  });
  const core = instance.exports as unknown as Exports;
  const local = allocated(core.collide_local_create());
  const replySize = allocated(core.malloc(SIZE_BYTES));

  // The memory may grow in any call, so a view of it is never kept.
  return (request) => {
    const address = allocated(core.malloc(request.length));
    new Uint8Array(core.memory.buffer).set(request, address);
    const reply = core.collide_local_call(local, address, request.length, replySize);
    core.free(address);
    const size = new DataView(core.memory.buffer).getUint32(replySize, true);
    return new Uint8Array(core.memory.buffer, allocated(reply), size).slice();
  };
}
