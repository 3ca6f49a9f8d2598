// Where something new goes. A zip file is built in memory, and written whole at the end.

import { fail } from "../core/errors.ts";
import { writeZip } from "../io/compression/zip.ts";
import { routeTo } from "../io/location.ts";
import { mapStore } from "../io/stores/foreign.ts";
import { checkPath, joinKey, type Store, versionAt } from "../io/stores/store.ts";
import { checkWritable } from "./documents.ts";
import { checkVacancy } from "./establish.ts";
import { findPlace, type OpenOptions, type Place, type ZarrLocation } from "./location.ts";

export interface Destination {
  readonly place: Place;
  finish(): Promise<void>;
}

interface ZipFile {
  readonly store: Store;
  readonly key: string;
  /** Within it. */
  readonly path: string;
}

/** The zip file that a location names or leads into, whether it exists or not. A folder of such a name is none. */
export function zipFileAt(location: ZarrLocation, options: OpenOptions): ZipFile | undefined {
  if (!(location instanceof URL || (typeof location === "string" && location !== ""))) return undefined;
  const { parts, rootAt, mayBeFile } = routeTo(String(location), options);
  const at = parts.findIndex(
    (part, n) => /\.zip$/i.test(part) && (mayBeFile(n + 1) || rootAt(n).stamp?.(part) === undefined),
  );
  if (at < 0) return undefined;
  const path = joinKey(checkPath(parts.slice(at + 1).join("/")), checkPath(options.path ?? ""));
  return { store: rootAt(at), key: parts[at], path };
}

async function unpack(
  store: Store,
  folder = "",
  files = new Map<string, Uint8Array>(),
): Promise<Map<string, Uint8Array>> {
  const listing = await store.list?.(folder);
  for (const key of listing?.files.map((name) => joinKey(folder, name)) ?? [])
    files.set(`/${key}`, (await store.get(key)) as Uint8Array);
  for (const name of listing?.folders ?? []) await unpack(store, joinKey(folder, name), files);
  return files;
}

export async function findDestination(
  location: ZarrLocation,
  options: OpenOptions & { readonly overwrite?: boolean },
  advice = "Pass overwrite: true",
): Promise<Destination> {
  const zip = zipFileAt(location, options);
  if (!zip) {
    const place = await findPlace(location, options);
    await checkVacancy(place, options.overwrite, advice);
    return { place, finish: async () => undefined };
  }
  const { store, key } = zip;
  checkWritable(store);
  const version = await versionAt(store, key);
  if (version !== undefined && zip.path === "" && !options.overwrite)
    fail("FILE_ACCESS", `${store.show(key)} exists already. ${advice} to replace it.`);
  // What the archive holds beside the new array or group stays.
  const old = version !== undefined && zip.path !== "" ? await findPlace(location, options) : undefined;
  const files = old ? await unpack(old.store) : new Map<string, Uint8Array>();
  const inside = { ...mapStore(files), show: (within: string) => joinKey(store.show(key), within) };
  const place = { store: inside, path: old?.path ?? zip.path, ownsRoot: true };
  await checkVacancy(place, options.overwrite, advice);
  const finish = async (): Promise<void> => {
    const bytes = await writeZip(Array.from(files, ([name, contents]) => [name.slice(1), contents]));
    const refuseChanged = (): never =>
      fail("FILE_ACCESS", `Cannot write ${store.show(key)}: another writer has changed it meanwhile.`);
    const guard = async (): Promise<void> => {
      if ((await versionAt(store, key)) !== version) refuseChanged();
    };
    if (!store.swap) return store.set?.(key, [bytes], options.signal, { guard });
    // The look is for a server that ignores conditions. The condition covers the time of the upload.
    await guard();
    if (!(await store.swap(key, [bytes], version, options.signal))) refuseChanged();
  };
  return { place, finish };
}
