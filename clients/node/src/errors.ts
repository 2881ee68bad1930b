export type ErrorCode =
  | "malformed"
  | "invalid"
  | "no_world"
  | "conflict"
  | "wrong_tick"
  | "not_recorded"
  | "limit"
  | "busy"
  | "storage"
  | "forbidden"
  /** No answer came in time. The request may have been carried out. */
  | "unreachable"
  /** Ticks that this client saw are gone, or their whole world is. */
  | "undone";

export interface Refusal {
  code: ErrorCode;
  message: string;
  path?: string | null;
  tick?: number | null;
}

export class CollideError extends Error {
  override readonly name = "CollideError";
  readonly code: ErrorCode;
  /** The field at fault, such as "spawn[1].size", or empty. */
  readonly path: string;
  /** With "wrong_tick" and "undone", and a subscriber's "not_recorded": the tick to go on from. */
  readonly tick: number | undefined;

  constructor({ code, message, path, tick }: Refusal) {
    super(path ? `${path}: ${message}` : message);
    this.code = code;
    this.path = path ?? "";
    this.tick = tick ?? undefined;
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is CollideError {
  return error instanceof CollideError && codes.includes(error.code);
}
