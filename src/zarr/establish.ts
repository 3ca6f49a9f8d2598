// Makes a new array or group. What is there already goes only when asked, and in a folder only once the new is whole.
import { checkFlag } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import { exclusively } from "../core/eventually.ts";
import { joinKey, type Store } from "../io/stores/store.ts";
import {
  announce,
  changing,
  checkWritable,
  type Description,
  listDescriptions,
  METADATA_FILES,
  readAncestor,
  readDescription,
  writeDescription,
} from "./documents.ts";
import { ancestorsOf, type Place } from "./location.ts";
import { checkFormat } from "./metadata/define.ts";
import type { Attributes, GroupMetadata } from "./metadata/model.ts";

/** Within an array or group that a job is still writing: the folder of its work, and the record in it. */
export const JOB_FOLDER = ".nearfield-job";
export const JOB_RECORD = `${JOB_FOLDER}/record.json`;

export interface Founding {
  /** Replaces an array or group. A folder that holds other things is never replaced. */
  readonly overwrite?: boolean;
  /** That of the group around it by default, or else 3. */
  readonly format?: 2 | 3;
}

export function defineGroup(format: 2 | 3, attributes: Attributes = {}): GroupMetadata {
  const document = format === 3 ? { zarr_format: 3, node_type: "group" } : { zarr_format: 2 };
  return { kind: "group", format, document, attributes };
}

/** Whether anything must be removed first. It fails if that may not be. */
export async function checkVacancy(
  place: Place,
  overwrite: boolean | undefined,
  advice = "Pass overwrite: true",
): Promise<boolean> {
  const { store, path } = place;
  checkWritable(store);
  const listing = await store.list?.(path);
  const names = listing ? [...listing.files, ...listing.folders].filter((name) => name !== ".DS_Store") : [];
  const isNode = listing
    ? names.some((name) => METADATA_FILES.includes(name))
    : (await readDescription(place)) !== undefined;
  if (!isNode && names.length === 0) return false;
  const shown = store.show(path);
  // What an unfinished write leaves has no metadata, but does have a telling name.
  if (!isNode && !/\.zarr(\/|$)/i.test(shown))
    fail("FILE_ACCESS", `Cannot create ${shown}: it holds other things than Zarr. Choose an empty place.`);
  if (!checkFlag("overwrite", overwrite ?? false))
    fail("FILE_ACCESS", `${shown} exists already. ${advice} to replace it.`);
  if (!store.list || !store.delete)
    fail("FILE_ACCESS", `Cannot replace ${shown}: the store needs keys() and delete() for that.`);
  return true;
}

/** Metadata goes first, so that what an interruption leaves is not taken for an array. */
export async function removeAll(store: Store, path: string): Promise<void> {
  const { files = [], folders = [] } = (await store.list?.(path)) ?? {};
  for (const isMetadata of [true, false]) {
    const names = files.filter((name) => METADATA_FILES.includes(name) === isMetadata);
    await Promise.all(names.map((name) => store.delete?.(joinKey(path, name))));
  }
  await Promise.all(folders.map((name) => removeAll(store, joinKey(path, name))));
}

/** The format for something new at a place, which must agree with the groups above it. */
export async function formatAt(place: Place, wanted: 2 | 3 | undefined): Promise<2 | 3> {
  if (wanted !== undefined) checkFormat(wanted);
  for (const ancestor of ancestorsOf(place)) {
    const found = await readAncestor(ancestor);
    if (!found) continue;
    const shown = place.store.show(ancestor.path);
    if (found.kind === "array")
      fail(
        "FILE_ACCESS",
        `Cannot create ${place.store.show(place.path)}: ${shown} is an array, not a group.`,
      );
    if (wanted && wanted !== found.format)
      fail(
        "INVALID_ARGUMENT",
        `The group ${shown} has format ${found.format}, so what it holds cannot have format ${wanted}.`,
      );
    return found.format;
  }
  return wanted ?? 3;
}

/** Makes it a group unless it is something already. Says whether it did. */
export function ensureGroup(place: Place, group: Description): Promise<boolean> {
  return changing(place, async () => {
    if (await readDescription(place)) return false;
    await writeDescription(place, group);
    return true;
  });
}

/** Makes the groups above a new array or group, and tells them of it. */
export async function enrol(place: Place, format: 2 | 3, isGroup: boolean): Promise<void> {
  for (const ancestor of ancestorsOf(place)) {
    if (ancestor.path === place.unfinished) return;
    if (place.ownsRoot || ancestor.path !== "") await ensureGroup(ancestor, defineGroup(format));
  }
  if (place.path !== "")
    await announce(place, isGroup && place.store.list ? await listDescriptions(place, true) : new Map());
}

/** `build` fills the place that it is given, writing the top metadata last, and gives that. */
export function establish<Built extends Description>(
  place: Place,
  overwrite: boolean | undefined,
  build: (place: Place) => Promise<Built>,
): Promise<Built> {
  const { store, path } = place;
  return exclusively(`new ${joinKey(store.id, path)}`, async () => {
    const isTaken = await checkVacancy(place, overwrite);
    const draft = store.draft?.(path);
    try {
      if (isTaken && !draft) await removeAll(store, path);
      const built = await build(draft ? { store: draft.store, path: "", ownsRoot: true } : place);
      await draft?.publish();
      await enrol(place, built.format, built.kind === "group");
      return built;
    } finally {
      place.cache?.clear();
      await draft?.discard();
    }
  });
}
