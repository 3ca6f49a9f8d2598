// Reads and writes the documents that describe arrays and groups, and their consolidated copies.
import { isRecord } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import { exclusively, locating } from "../core/eventually.ts";
import { Forbidden } from "../io/stores/requests.ts";
import { checkPath, joinKey, type Store } from "../io/stores/store.ts";
import { ancestorsOf, type Place } from "./location.ts";
import { type Document, formatDocument, objectIn, parseDocument } from "./metadata/json.ts";
import type { Metadata } from "./metadata/model.ts";
import { parseV2Array, parseV2Group } from "./metadata/v2.ts";
import { parseV3 } from "./metadata/v3.ts";
import { attributesWithheld } from "./withheld.ts";

/** An array or group as stored and not yet checked, so that one that we cannot read can still be listed. */
export type Description = Pick<Metadata, "kind" | "format" | "document" | "attributes">;

/** A group's descendants, by path. */
export type Catalogue = Map<string, Description>;

const V3 = "zarr.json";
const V2 = { array: ".zarray", group: ".zgroup", attributes: ".zattrs", consolidated: ".zmetadata" };
export const METADATA_FILES: readonly string[] = [V3, ...Object.values(V2)];

async function readDocument(
  { store, path }: Place,
  name: string,
  signal?: AbortSignal,
): Promise<Document | undefined> {
  const key = joinKey(path, name);
  const bytes = await store.get(key, signal);
  return bytes && locating(store.show(key), () => parseDocument(bytes));
}

export function checkWritable(store: Store): void {
  if (!store.set)
    fail(
      "FILE_ACCESS",
      `Cannot write to ${store.show("")}: the store is read-only. Folders, Maps and S3 can be written.`,
    );
}

async function writeDocument({ store, path }: Place, name: string, document: Document): Promise<void> {
  checkWritable(store);
  await store.set?.(joinKey(path, name), [formatDocument(document)]);
}

function describeV3(document: Document): Description {
  const attributes = isRecord(document.attributes) ? document.attributes : {};
  return { kind: document.node_type === "group" ? "group" : "array", format: 3, document, attributes };
}

/** A server that hides which keys exist refuses the other format's. That counts only if nothing is found. */
export async function readDescription(place: Place, signal?: AbortSignal): Promise<Description | undefined> {
  let refusal: Forbidden | undefined;
  const probe = (name: string): Promise<Document | undefined> =>
    readDocument(place, name, signal).catch((error) => {
      if (!(error instanceof Forbidden)) throw error;
      refusal ??= error;
      return undefined;
    });
  const v3 = await probe(V3);
  if (v3) return describeV3(v3);
  const [array, group] = await Promise.all([probe(V2.array), probe(V2.group)]);
  const document = array ?? group;
  if (!document && refusal) throw refusal;
  return (
    document && {
      kind: array ? "array" : "group",
      format: 2,
      document,
      attributes:
        (await readDocument(place, V2.attributes, signal).catch((error) =>
          attributesWithheld(error, place, V2[array ? "array" : "group"], signal),
        )) ?? {},
    }
  );
}

/** As `readDescription`, but a folder outside what the caller named need not be readable. */
export function readAncestor(place: Place, signal?: AbortSignal): Promise<Description | undefined> {
  return readDescription(place, signal).catch((error) => {
    if (place.ownsRoot || place.path !== "" || !(error instanceof Forbidden)) throw error;
    return undefined;
  });
}

export function checkDescription(
  { store, path }: Place,
  { kind, format, document, attributes }: Description,
): Metadata {
  return locating(store.show(joinKey(path, format === 3 ? V3 : V2[kind])), () =>
    format === 3 ? parseV3(document) : (kind === "array" ? parseV2Array : parseV2Group)(document, attributes),
  );
}

/** The document that makes it an array or group comes last. */
export async function writeDescription(
  place: Place,
  { kind, format, document, attributes }: Description,
): Promise<void> {
  if (format === 3) return writeDocument(place, V3, { ...document, attributes });
  await writeDocument(place, V2.attributes, attributes);
  await writeDocument(place, V2[kind], document);
}

/** Changes to one array's or group's metadata take turns. */
export function changing<T>({ store, path }: Place, work: () => Promise<T>): Promise<T> {
  return exclusively(joinKey(store.id, joinKey(path, V3)), work);
}

function parseV2Catalogue(entries: Document): Catalogue {
  const catalogue: Catalogue = new Map();
  for (const [key, document] of Object.entries(entries)) {
    const [, path, name] = /^(.+)\/(\.zarray|\.zgroup)$/s.exec(key) ?? [];
    if (!path) continue;
    const attributes = objectIn(`${path}/${V2.attributes}`, entries[`${path}/${V2.attributes}`] ?? {});
    catalogue.set(checkPath(path), {
      kind: name === V2.array ? "array" : "group",
      format: 2,
      document: objectIn(key, document),
      attributes,
    });
  }
  return catalogue;
}

/** A group's consolidated metadata, if it has any. */
export async function readCatalogue(
  place: Place,
  group: Description,
  signal?: AbortSignal,
): Promise<Catalogue | undefined> {
  const holder =
    group.format === 3
      ? group.document.consolidated_metadata
      : await readDocument(place, V2.consolidated, signal);
  if (!isRecord(holder)) return undefined;
  return locating(`The consolidated metadata of ${place.store.show(place.path)}`, () => {
    const entries = objectIn("metadata", holder.metadata);
    if (group.format === 2) return parseV2Catalogue(entries);
    return new Map(
      Object.entries(entries).map(([path, document]) => [
        checkPath(path),
        describeV3(objectIn(path, document)),
      ]),
    );
  });
}

export function writeCatalogue(place: Place, group: Description, catalogue: Catalogue): Promise<void> {
  if (group.format === 2) {
    const entries = [["", group] as const, ...catalogue].flatMap(([path, { kind, document, attributes }]) => [
      [joinKey(path, V2[kind]), document],
      [joinKey(path, V2.attributes), attributes],
    ]);
    return writeDocument(place, V2.consolidated, {
      zarr_consolidated_format: 1,
      metadata: Object.fromEntries(entries),
    });
  }
  const holding = ({ document, attributes }: Description, metadata: Document): Document => ({
    ...document,
    attributes,
    consolidated_metadata: { kind: "inline", must_understand: false, metadata },
  });
  const entries = Array.from(catalogue, ([path, each]) => [
    path,
    each.kind === "group" ? holding(each, {}) : { ...each.document, attributes: each.attributes },
  ]);
  return writeDocument(place, V3, holding(group, Object.fromEntries(entries)));
}

/**
 * Brings the consolidated metadata of the groups above a place up to date, or other readers would not see a change.
 * `replacement` has the place's descendants, if they have changed too.
 */
export async function announce(place: Place, replacement?: Catalogue): Promise<void> {
  const chain = [place, ...ancestorsOf(place)];
  for (const [depth, ancestor] of chain.entries()) {
    await changing(ancestor, async () => {
      const group = await readAncestor(ancestor);
      const catalogue = group?.kind === "group" && (await readCatalogue(ancestor, group));
      if (!group || !catalogue) return;
      const relative = ({ path }: Place): string => path.slice(ancestor.path.length).replace(/^\//, "");
      if (replacement && depth > 0) {
        for (const path of catalogue.keys())
          if (path.startsWith(`${relative(place)}/`)) catalogue.delete(path);
        for (const [path, each] of replacement) catalogue.set(joinKey(relative(place), path), each);
      }
      for (const between of chain.slice(0, depth)) {
        const description = await readDescription(between);
        if (description) catalogue.set(relative(between), description);
      }
      await writeCatalogue(ancestor, group, catalogue);
    });
  }
}

/** Deep enough for any real tree, and short of a loop of links. */
const DEEPEST_GROUPS = 32;

/** A group's children or all its descendants, from the store's own listing, in order of path. */
export async function listDescriptions(
  place: Place,
  isRecursive: boolean,
  signal?: AbortSignal,
  depth = 0,
): Promise<Catalogue> {
  const { store, path } = place;
  if (!store.list)
    fail(
      "FILE_ACCESS",
      `Cannot list ${store.show(path)}: the store has no listing, and the group has no consolidated metadata.`,
    );
  if (depth > DEEPEST_GROUPS)
    fail("LIMIT_EXCEEDED", `${store.show(path)} lies more than ${DEEPEST_GROUPS} groups deep.`);
  const { folders } = await store.list(path, signal);
  const branches = folders.toSorted().map(async (name): Promise<[string, Description][]> => {
    const child = { ...place, path: joinKey(path, checkPath(name)) };
    const description = await readDescription(child, signal);
    if (!description) return [];
    const below =
      isRecursive && description.kind === "group"
        ? await listDescriptions(child, true, signal, depth + 1)
        : [];
    return [
      [name, description],
      ...Array.from(below, ([inner, each]): [string, Description] => [joinKey(name, inner), each]),
    ];
  });
  return new Map((await Promise.all(branches)).flat());
}
