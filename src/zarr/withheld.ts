// A bucket that cannot be listed answers 403 for a key that is absent. Only optional metadata is excused so: never a chunk.
import { isRecord } from "../core/checks.ts";
import { Forbidden, Withheld } from "../io/stores/requests.ts";
import { joinKey } from "../io/stores/store.ts";
import { ancestorsOf, type Place } from "./location.ts";
import { type Document, parseDocument } from "./metadata/json.ts";

const NO_SUCH_KEY = ".nearfield-absent";

/**
 * Throws `error` unless it is this server's way of saying "not found". That is so if a key that cannot exist gets the
 * same answer, while the document `witness` beside it can still be read: the caller's rights have not lapsed.
 */
export async function checkAbsence(
  error: unknown,
  { store, path }: Place,
  witness: string,
  signal?: AbortSignal,
): Promise<undefined> {
  if (!(error instanceof Withheld)) throw error;
  const read = async (name: string) => store.get(joinKey(path, name), signal);
  const [absent, present] = await Promise.allSettled([read(NO_SUCH_KEY), read(witness)]);
  for (const outcome of [absent, present])
    if (outcome.status === "rejected" && !(outcome.reason instanceof Forbidden)) throw outcome.reason;
  const hidesAbsence = absent.status === "rejected" && absent.reason instanceof Withheld;
  if (hidesAbsence && present.status === "fulfilled" && present.value) return undefined;
  throw error;
}

/** What format 2's `.zattrs` holds, when reading it has failed: consolidated metadata may know that it exists. */
export async function attributesWithheld(
  error: unknown,
  place: Place,
  witness: string,
  signal?: AbortSignal,
): Promise<Document | undefined> {
  await checkAbsence(error, place, witness, signal);
  for (const { store, path } of [place, ...ancestorsOf(place)]) {
    const bytes = await (async () => store.get(joinKey(path, ".zmetadata"), signal))().catch((refusal) => {
      if (!(refusal instanceof Forbidden)) throw refusal;
    });
    const entries = bytes && parseDocument(bytes).metadata;
    const key = joinKey(place.path.slice(path.length).replace(/^\//, ""), ".zattrs");
    const attributes = isRecord(entries) && entries[key];
    if (!isRecord(attributes)) continue;
    if (place.consolidated === false) throw error;
    return attributes;
  }
  return undefined;
}
