// From what a caller names to a store and a path in it.

import { host } from "#zarr-host";
import { checkFlag, checkInteger, checkPositive, isRecord, refuse } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import type { OptionNames } from "../core/options.ts";
import { checkSignal } from "../core/signals.ts";
import { type ByteSize, checkByteSize } from "../core/sizes.ts";
import { foreignStore, idOf, mapStore, type ZarrStore } from "../io/stores/foreign.ts";
import { decodePart, HttpStore } from "../io/stores/http.ts";
import type { RequestOptions } from "../io/stores/requests.ts";
import { type S3Options, S3Store } from "../io/stores/s3.ts";
import { checkPath, joinKey, type Store, sliceRange } from "../io/stores/store.ts";
import { type Archive, ZipStore } from "../io/stores/zip.ts";
import { ChunkCache } from "./engine/cache.ts";

/** A path, an `http(s):`, `s3:` or `file:` URL, a Map, a store like zarrita's, or the bytes of a zip file. */
export type ZarrLocation = string | URL | Map<string, Uint8Array> | ZarrStore | Uint8Array;

export interface OpenOptions extends RequestOptions {
  /** Within the location. */
  readonly path?: string;
  /** The size of decoded chunks to keep, such as `"256MiB"`; none by default. It sees only the writes made through the same `open`. */
  readonly cache?: ByteSize;
  /** Whether to trust a group's consolidated metadata. By default it is, except in a folder, a local zip file or a Map. */
  readonly consolidated?: boolean;
  /** For an `s3://` location. */
  readonly s3?: S3Options;
  readonly signal?: AbortSignal;
}

export const OPEN_OPTIONS: OptionNames = [
  "path",
  "cache",
  "consolidated",
  "s3",
  "signal",
  "headers",
  "fetch",
  "concurrency",
  "retries",
  "timeout",
];

/** Where an array or group is, or is to be. */
export interface Place {
  readonly store: Store;
  readonly path: string;
  /** False if the store's root is only the folder around what was named, which may have nothing to do with Zarr. */
  readonly ownsRoot: boolean;
  readonly cache?: ChunkCache;
  readonly consolidated?: boolean;
  /** The path of a group above that is still being built, and has no metadata yet. */
  readonly unfinished?: string;
}

type Found = Pick<Place, "store" | "path" | "ownsRoot">;

/** Makes the store whose root is the first `count` parts of a location. */
type Rooter = (count: number) => Store;

const URL_SCHEME = /^([a-z][a-z\d+.-]+):\/\//i;

export function placeWithin(place: Place, path: string): Place {
  return { ...place, path: joinKey(place.path, checkPath(path)) };
}

/** The groups that could hold a place, nearest first. */
export function ancestorsOf(place: Place): Place[] {
  const parts = place.path ? place.path.split("/") : [];
  return parts.map((_, n) => ({ ...place, path: parts.slice(0, -1 - n).join("/") }));
}

function checkOpenOptions({
  signal,
  consolidated,
  headers,
  fetch,
  concurrency,
  retries,
  timeout,
}: OpenOptions): void {
  checkSignal(signal);
  checkFlag("consolidated", consolidated);
  if (concurrency !== undefined) checkInteger("concurrency", concurrency, 1);
  if (retries !== undefined) checkInteger("retries", retries);
  if (timeout !== undefined) checkPositive("timeout, in seconds,", timeout);
  if (fetch !== undefined && typeof fetch !== "function") refuse("fetch", "a function", fetch);
  const isSendable = ([name, value]: [string, unknown]): boolean =>
    /^[\w-]+$/.test(name) && typeof value === "string" && /^[\t -~]*$/.test(value);
  // The message quotes no value, since a header may be a secret.
  if (
    headers !== undefined &&
    !(isRecord(headers) && !(Symbol.iterator in headers) && Object.entries(headers).every(isSendable))
  )
    fail("INVALID_ARGUMENT", "headers must be a plain object whose values are printable ASCII text.");
}

async function inZip(archive: Archive, path: string, signal: AbortSignal | undefined): Promise<Found> {
  const store = await ZipStore.open(archive, signal);
  const namesTop = store.top !== "" && `${path}/`.startsWith(`${store.top}/`);
  return { store, path: namesTop ? path.slice(store.top.length + 1) : path, ownsRoot: true };
}

function archiveAt(store: Store, key: string): Archive {
  // One reader of a remote file notices if it changes, and fetches it just once from a server without ranges.
  const shared = store.isRemote ? store.open?.(key) : undefined;
  const read: Archive["read"] = (range) => {
    const reader = shared ?? store.open?.(key);
    try {
      return reader?.read(range);
    } finally {
      reader?.close?.();
    }
  };
  return {
    id: joinKey(store.id, key),
    isRemote: store.isRemote,
    concurrency: store.concurrency,
    shown: store.show(key),
    read,
  };
}

/** A zip file or a name that ends in `.zarr` marks the root. Otherwise it is the folder above, where coordinates may be. */
function divide(
  parts: readonly string[],
  rootAt: Rooter,
  isZip: (count: number) => boolean,
  { path = "", signal }: OpenOptions,
): Found | Promise<Found> {
  const pathFrom = (count: number): string =>
    joinKey(checkPath(parts.slice(count).join("/")), checkPath(path));
  const zip = parts.findIndex((part, n) => /\.zip$/i.test(part) && isZip(n + 1));
  if (zip >= 0) return inZip(archiveAt(rootAt(zip), parts[zip]), pathFrom(zip + 1), signal);
  const marked = parts.findLastIndex((part) => /\.zarr$/i.test(part)) + 1;
  const ownsRoot = marked > 0 || checkPath(path) !== "" || parts.length === 0;
  const count = marked || (ownsRoot ? parts.length : parts.length - 1);
  return { store: rootAt(count), path: pathFrom(count), ownsRoot };
}

function findOverHttp(url: URL, options: OpenOptions): Found | Promise<Found> {
  const parts = url.pathname.split("/").filter(Boolean);
  const rootAt = (count: number): Store => {
    const root = new URL(url);
    root.pathname = parts.slice(0, count).join("/");
    return new HttpStore(root, options);
  };
  return divide(parts.map(decodePart), rootAt, () => true, options);
}

function findByName(name: string, options: OpenOptions): Found | Promise<Found> {
  const scheme = URL_SCHEME.exec(name)?.[1].toLowerCase();
  if (scheme === "s3") {
    const [bucket = "", ...parts] = name.slice("s3://".length).split("/").filter(Boolean);
    return divide(
      parts,
      (count) => new S3Store(bucket, checkPath(parts.slice(0, count).join("/")), options),
      () => true,
      options,
    );
  }
  if (scheme === "http" || scheme === "https")
    return URL.canParse(name)
      ? findOverHttp(new URL(name), options)
      : fail("INVALID_ARGUMENT", "The location is not a valid URL.");
  if (scheme && scheme !== "file")
    fail(
      "INVALID_ARGUMENT",
      `There is no store for ${scheme}:// URLs. Use the object's https:// address, or s3:// with an endpoint.`,
    );
  const url = host.urlOf(name);
  if (url) return findOverHttp(url, options);
  const [, lead, rest] = /^(\/*)(.*)$/s.exec(host.normalise(name)) as string[];
  const parts = rest.split("/").filter(Boolean);
  const pathTo = (count: number): string => lead + parts.slice(0, count).join("/") || ".";
  return divide(
    parts,
    (count) => host.folder(pathTo(count)),
    (count) => host.isFile(pathTo(count)),
    options,
  );
}

function find(location: ZarrLocation, options: OpenOptions): Found | Promise<Found> {
  if (location instanceof URL || (typeof location === "string" && location !== ""))
    return findByName(String(location), options);
  const path = checkPath(options.path ?? "");
  if (location instanceof Uint8Array) {
    const bytes = new Uint8Array(location.buffer, location.byteOffset, location.length);
    const archive = { id: idOf(location), isRemote: false, concurrency: 16, shown: "(zip)" };
    return inZip({ ...archive, read: (range) => sliceRange(bytes, range) }, path, options.signal);
  }
  // A subclass may have a `getRange`, or answer with promises.
  if (location instanceof Map && location.constructor === Map && !("getRange" in location))
    return { store: mapStore(location), path, ownsRoot: true };
  if (typeof (location as ZarrStore | undefined)?.get !== "function")
    refuse("The location", "a path, a URL, a Map, or a store with a get method", location);
  return { store: foreignStore(location as ZarrStore, options.concurrency), path, ownsRoot: true };
}

export async function findPlace(location: ZarrLocation, options: OpenOptions): Promise<Place> {
  checkOpenOptions(options);
  const { consolidated } = options;
  const cache = checkByteSize("cache", options.cache ?? 0, 0);
  return {
    ...(await find(location, options)),
    consolidated,
    cache: cache ? new ChunkCache(cache) : undefined,
  };
}
