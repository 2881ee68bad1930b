/** A daemon that belongs to one client, and ends with it. */

import { type ChildProcess, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { CollideError } from "./errors.js";

const LOG_TAIL = 1000;

/** It exits when its standard input closes, so it cannot outlive this process. */
export class PrivateDaemon {
  readonly #folder = mkdtempSync(join(tmpdir(), "collided-"));
  readonly endpoint = `ipc://${this.#folder}/requests`;
  readonly #program: string;
  readonly #flags: string[];
  #child: ChildProcess | undefined;
  #exited = Promise.resolve();
  #failure: string | undefined;

  constructor(data: string | undefined, program: string | undefined) {
    this.#program = program ?? (process.env.COLLIDED || "collided");
    this.#flags = [
      "--exit-with-stdin",
      ...["--data", resolve(data ?? join(this.#folder, "data"))],
      ...["--listen", this.endpoint],
      ...["--publish", `ipc://${this.#folder}/events`],
    ];
    process.once("exit", this.#removeFolder);
  }

  /** Starts it, also after it was killed. If it gave up by itself, throws its reason. */
  keepRunning(): void {
    if (this.#failure) throw new CollideError({ code: "unreachable", message: this.#failure });
    this.#child ??= this.#start();
  }

  async stop(): Promise<void> {
    this.#child?.kill();
    await this.#exited;
    process.off("exit", this.#removeFolder);
    this.#removeFolder();
  }

  readonly #removeFolder = (): void => {
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 3 });
  };

  #start(): ChildProcess {
    // Its options are ours alone, and Ctrl-C is the game's to handle.
    const env = Object.entries(process.env).filter(([name]) => !name.startsWith("COLLIDED_"));
    const child = spawn(this.#program, this.#flags, {
      stdio: ["pipe", "ignore", "pipe"],
      env: Object.fromEntries(env),
      detached: true,
    });
    let log = "";
    child.stderr.on("data", (text: Buffer) => (log = (log + text.toString()).slice(-LOG_TAIL)));
    child.on("error", () => {
      this.#failure = `cannot run ${this.#program}: put collided on PATH, or its path in $COLLIDED`;
    });
    this.#exited = new Promise((exited) => {
      child.on("close", (status) => {
        if (status)
          this.#failure ??= `collided exited with status ${String(status)}: ${log.trim()}`;
        this.#child = undefined;
        exited();
      });
    });
    return child;
  }
}
