// Memory and local files answer at once, and a promise for each tiny chunk would cost more than the chunk.
import { NearfieldError } from "./errors.ts";

export type Eventually<T> = T | Promise<T>;

export function andThen<T, U>(value: Eventually<T>, next: (value: T) => Eventually<U>): Eventually<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}

/** Errors that say already which file or key they are about. */
const located = new WeakSet<object>();

/** The same error, with the place of a damaged or unsupported file before its message. */
export function locate(place: string, error: unknown): unknown {
  const isAboutContents =
    error instanceof NearfieldError &&
    ["INVALID_FILE", "UNSUPPORTED_DTYPE", "LIMIT_EXCEEDED"].includes(error.code);
  if (!isAboutContents || located.has(error)) return error;
  const named = new NearfieldError(error.code, `${place}: ${error.message}`, { cause: error.cause });
  located.add(named);
  return named;
}

export function locating<T>(place: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw locate(place, error);
  }
}

/** Runs at most `limit` pieces of work at once, in the order that they come. */
export class Limiter {
  #running = 0;
  readonly #waiting: (() => void)[] = [];

  constructor(readonly limit: number) {}

  run<T>(work: () => Eventually<T>): Eventually<T> {
    if (this.#running >= this.limit)
      return this.#hold(new Promise<void>((start) => this.#waiting.push(start)).then(work));
    const result = work();
    if (!(result instanceof Promise)) return result;
    this.#running++;
    return this.#hold(result);
  }

  /** Work that ends hands its place straight to the next. */
  #hold<T>(result: Promise<T>): Promise<T> {
    return result.finally(() => {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#running--;
    });
  }
}

/** Works on the items, at most `limit` at once. After a failure it starts no more, and waits for those under way. */
export async function eachAtOnce<Item>(
  items: Iterable<Item>,
  limit: number,
  work: (item: Item) => unknown,
): Promise<void> {
  const left = [...items].reverse();
  const lane = async (): Promise<void> => {
    try {
      while (left.length > 0) await work(left.pop() as Item);
    } finally {
      left.length = 0;
    }
  };
  for (const outcome of await Promise.allSettled(Array.from({ length: Math.min(limit, left.length) }, lane)))
    if (outcome.status === "rejected") throw outcome.reason;
}

const turns = new Map<string, Promise<unknown>>();

/** Work under the same name runs one at a time in this process. */
export function exclusively<T>(name: string, work: () => Eventually<T>): Promise<T> {
  const result = (turns.get(name) ?? Promise.resolve()).then(work);
  const release = (): void => void (turns.get(name) === turn && turns.delete(name));
  const turn = result.then(release, release);
  turns.set(name, turn);
  return result;
}
