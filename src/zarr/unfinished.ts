// What a writer that was stopped leaves in an array or group, as those who come after it find it.

import { decodeText } from "../core/bytes.ts";
import { fail } from "../core/errors.ts";
import { Draft } from "../io/drafts/draft.ts";
import { JOB_RECORD } from "../io/drafts/mover.ts";
import { joinKey } from "../io/stores/store.ts";
import { type Description, METADATA_FILES, readDescription } from "./documents.ts";
import { ancestorsOf, type Place } from "./location.ts";

async function findHalfway({ store, path }: Place): Promise<Draft | undefined> {
  for (const draft of await Draft.allIn(store, path, METADATA_FILES))
    if (await draft.isHalfway()) return draft;
  return undefined;
}

/** A run that was superseded may leave its record, but not its marker. */
export async function hasJob({ store, path }: Place): Promise<boolean> {
  const record = await store.get(joinKey(path, JOB_RECORD));
  if (!record) return false;
  const text = decodeText(record, "utf-8");
  for (const draft of await Draft.allIn(store, path, METADATA_FILES))
    if (text.includes(draft.id) && (await draft.state())) return true;
  return !store.list;
}

/** A sentence on what is unfinished at a place, if anything is. */
export async function findUnfinished(place: Place): Promise<string | undefined> {
  const { store, path } = place;
  const start = `${store.show(path)} is unfinished:`;
  const draft = await findHalfway(place);
  if (draft)
    return `${start} its writer is putting it in place, or was stopped in that. Run the same command again. Until then, ${store.show(draft.work)} keeps the old data in old and the new in new.`;
  if (await hasJob(place))
    return `${start} a job is writing it, or was stopped. Run the same command again to continue.`;
  return undefined;
}

/**
 * For a place that has no metadata. On a disk, a replacement that was stopped halfway is a few renames from its end, so
 * this ends it. Undefined if there is nothing at all.
 */
export async function recoverDescription(
  place: Place,
  signal?: AbortSignal,
): Promise<Description | undefined> {
  const places = [place, ...ancestorsOf(place)];
  // A reader need not be allowed to list or to write.
  if (place.store.pathOf) {
    for (const each of places)
      await findHalfway(each)
        .then((draft) => draft?.finish())
        .catch(() => undefined);
    const description = await readDescription(place, signal);
    if (description) return description;
  }
  for (const each of places) {
    const unfinished = await findUnfinished(each).catch(() => undefined);
    if (unfinished) fail("FILE_ACCESS", unfinished);
  }
  return undefined;
}
