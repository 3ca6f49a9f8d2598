// Callers' own stores: a Map, or anything with zarrita's interface.

import { concatenate } from "../../core/bytes.ts";
import { fail, messageOf, NearfieldError, throwIfAborted } from "../../core/errors.ts";
import { andThen, type Eventually, Limiter } from "../../core/eventually.ts";
import { describe } from "../../core/text.ts";
import { type ByteRange, joinKey, keysWithin, listKeys, type Store, USUAL_CONCURRENCY } from "./store.ts";

/** zarrita's interface, whose keys start with "/". `delete` and `keys` are as a Map has them. */
export interface ZarrStore {
  /** Undefined means "not found", and so the fill value. */
  get(
    key: `/${string}`,
    options?: { signal?: AbortSignal },
  ): Uint8Array | undefined | PromiseLike<Uint8Array | undefined>;
  /** A part of an object. Without it, shards are fetched whole. */
  getRange?(
    key: `/${string}`,
    range: ByteRange,
    options?: { signal?: AbortSignal },
  ): Uint8Array | undefined | PromiseLike<Uint8Array | undefined>;
  /** Needed for writing. */
  set?(key: `/${string}`, value: Uint8Array): unknown;
  /** Needed for overwriting. Without it, chunks of only the fill value are stored. */
  delete?(key: `/${string}`): unknown;
  /** Needed for overwriting, and for listing without consolidated metadata. */
  keys?(): Iterable<string> | AsyncIterable<string>;
}

const numbers = new WeakMap<object, number>();
let lastNumber = 0;

export function idOf(object: object): string {
  if (!numbers.has(object)) numbers.set(object, ++lastNumber);
  return `object ${numbers.get(object)}`;
}

/** A plain view, since a Buffer's `slice` does not copy. */
function bytesIn(value: unknown, key: string): Uint8Array | undefined {
  if (value === undefined || value === null) return undefined;
  if ((value as object).constructor === Uint8Array) return value as Uint8Array;
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  return fail(
    "FILE_ACCESS",
    `The store must give a Uint8Array for ${describe(key)}, but gave ${describe(value)}.`,
  );
}

function whole(pieces: readonly Uint8Array[]): Uint8Array {
  return pieces.length === 1 ? pieces[0] : concatenate(pieces);
}

/** Keys start with "/" as zarrita's do, unless those in the map already do not. */
export function mapStore(map: Map<string, unknown>): Store {
  const [first] = map.keys();
  const lead = typeof first === "string" && !first.startsWith("/") ? "" : "/";
  const allKeys = (): string[] => Array.from(map.keys(), (key) => key.slice(lead.length));
  const replacement: Store["replacement"] = (folder) => {
    const fresh = new Map<string, unknown>();
    const publish = (): void => {
      for (const key of keysWithin(allKeys(), folder)) map.delete(lead + joinKey(folder, key));
      for (const [key, bytes] of fresh) map.set(lead + joinKey(folder, key.slice(1)), bytes);
    };
    return { store: { ...mapStore(fresh), show: (key) => `/${joinKey(folder, key)}` }, publish };
  };
  return {
    id: idOf(map),
    isRemote: false,
    concurrency: USUAL_CONCURRENCY,
    show: (key) => `/${key}`,
    get: (key) => bytesIn(map.get(lead + key), key),
    set: (key, pieces) => void map.set(lead + key, whole(pieces)),
    delete: (key) => void map.delete(lead + key),
    list: (folder) => listKeys(allKeys(), folder),
    stamp: (key) => map.get(lead + key),
    replacement,
  };
}

export function foreignStore(own: ZarrStore, concurrency = USUAL_CONCURRENCY): Store {
  const limiter = new Limiter(concurrency);
  const ask = <T>(
    action: string,
    key: string,
    signal: AbortSignal | undefined,
    call: (key: `/${string}`) => T | PromiseLike<T>,
  ): Eventually<T> => {
    const explain = (error: unknown): never => {
      throwIfAborted(signal);
      if (error instanceof NearfieldError) throw error;
      return fail("FILE_ACCESS", `Cannot ${action} /${key}: ${messageOf(error)}`, error);
    };
    return limiter.run(() => {
      try {
        const answer = call(`/${key}`);
        return typeof (answer as PromiseLike<T>)?.then === "function"
          ? Promise.resolve(answer).catch(explain)
          : (answer as T);
      } catch (error) {
        return explain(error);
      }
    });
  };
  const read = (key: string, signal: AbortSignal | undefined, call: (key: `/${string}`) => unknown) =>
    andThen(ask("read", key, signal, call), (value) => bytesIn(value, key));
  const change = (
    action: string,
    key: string,
    signal: AbortSignal | undefined,
    call: (key: `/${string}`) => unknown,
  ) => andThen(ask(action, key, signal, call), () => undefined);
  const allKeys = async (): Promise<string[]> => {
    const keys: string[] = [];
    for await (const key of own.keys?.() ?? []) keys.push(key.replace(/^\//, ""));
    return keys;
  };
  return {
    id: idOf(own),
    isRemote: true,
    concurrency,
    show: (key) => `/${key}`,
    get: (key, signal) => read(key, signal, (path) => own.get(path, { signal })),
    open:
      own.getRange &&
      ((key, signal) => ({
        read: (range) => read(key, signal, (path) => own.getRange?.(path, range, { signal })),
      })),
    set:
      own.set &&
      ((key, pieces, signal) => change("write", key, signal, (path) => own.set?.(path, whole(pieces)))),
    delete: own.delete && ((key, signal) => change("delete", key, signal, (path) => own.delete?.(path))),
    list: own.keys && (async (folder) => listKeys(await allKeys(), folder)),
    keys: own.keys && (async (folder) => keysWithin(await allKeys(), folder)),
  };
}
