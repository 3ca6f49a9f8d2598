// A group's descendants: from the store's listing, or from their consolidated copy, which changes keep up to date.
import { isRecord } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import { locating } from "../core/eventually.ts";
import { checkPath, joinKey } from "../io/stores/store.ts";
import {
  changeDocument,
  type Description,
  describeV3,
  readAncestor,
  readDescription,
  readDocument,
  V2,
  V3,
  writeDocument,
} from "./documents.ts";
import { ancestorsOf, type Place } from "./location.ts";
import { type Document, keepText, objectIn } from "./metadata/json.ts";

/** A group's descendants, by path. */
export type Catalogue = Map<string, Description>;

type Format = Description["format"];

/** The file that holds the consolidated metadata. */
const HOLDER = { 2: V2.consolidated, 3: V3 };

function entriesIn(format: Format, holder: Document | undefined): Document | undefined {
  const part = format === 3 ? holder?.consolidated_metadata : holder;
  return isRecord(part) ? objectIn("metadata", part.metadata) : undefined;
}

function withEntries(format: Format, holder: Document, metadata: Document): Document {
  return format === 3
    ? { ...holder, consolidated_metadata: { kind: "inline", must_understand: false, metadata } }
    : { zarr_consolidated_format: 1, metadata };
}

/** How consolidated metadata spells one array or group. */
function entriesFor(format: Format, path: string, each: Description): [string, Document][] {
  const { kind, attributes } = structuredClone({ kind: each.kind, attributes: each.attributes });
  const { document } = each;
  if (format === 2)
    return [
      [joinKey(path, V2[kind]), document],
      [joinKey(path, V2.attributes), attributes],
    ];
  const whole = { ...document, attributes };
  return path ? [[path, kind === "group" ? withEntries(3, whole, {}) : whole]] : [];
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

function naming<T>({ store, path }: Place, work: () => T): T {
  return locating(`The consolidated metadata of ${store.show(path)}`, work);
}

async function readEntries(
  place: Place,
  group: Description,
  signal?: AbortSignal,
): Promise<Document | undefined> {
  const holder = group.format === 3 ? group.document : await readDocument(place, V2.consolidated, signal);
  return naming(place, () => entriesIn(group.format, holder));
}

/** A group's consolidated metadata, if it has any. */
export async function readCatalogue(
  place: Place,
  group: Description,
  signal?: AbortSignal,
): Promise<Catalogue | undefined> {
  const entries = structuredClone(await readEntries(place, group, signal));
  if (!entries) return undefined;
  return naming(place, () => {
    if (group.format === 2) return parseV2Catalogue(entries);
    return new Map(
      Object.entries(entries).map(([path, document]) => [
        checkPath(path),
        describeV3(objectIn(path, document)),
      ]),
    );
  });
}

/** The document that holds a group's consolidated metadata. In format 3 it is the group's own. */
export function consolidated(group: Description, catalogue: Catalogue): Document {
  const { format, document, attributes } = group;
  const entries = [["", group] as const, ...catalogue].flatMap(([path, each]) =>
    entriesFor(format, path, each),
  );
  return withEntries(format, { ...document, attributes }, Object.fromEntries(entries));
}

export function writeCatalogue(place: Place, group: Description, catalogue: Catalogue): Promise<void> {
  return writeDocument(place, HOLDER[group.format], consolidated(group, catalogue));
}

type Entries = [key: string, entry: unknown][];

/** Changes the consolidated metadata of each of these groups that has any. */
async function changeEntries(
  groups: readonly Place[],
  change: (old: Entries, format: Format, holder: Place) => Entries | Promise<Entries>,
): Promise<void> {
  for (const place of groups) {
    const group = await readAncestor(place);
    if (group?.kind !== "group" || !(await readEntries(place, group))) continue;
    const { format } = group;
    await changeDocument(place, HOLDER[format], async (holder) => {
      const old = naming(place, () => entriesIn(format, holder));
      if (!holder || !old) return holder;
      const entries = await change(Object.entries(old), format, place);
      for (const [, entry] of entries) if (isRecord(entry)) keepText(entry);
      return withEntries(format, holder, Object.fromEntries(entries));
    });
  }
}

function pathFrom(ancestor: Place, { path }: Place): string {
  return path.slice(ancestor.path.length).replace(/^\//, "");
}

/**
 * Brings the consolidated metadata of the groups above a place up to date, or other readers would not see a change.
 * `replacement` has the place's descendants, if the place is new.
 */
export function announce(place: Place, replacement?: Catalogue): Promise<void> {
  const chain = [place, ...ancestorsOf(place)];
  return changeEntries(chain, async (old, format, ancestor) => {
    const depth = chain.indexOf(ancestor);
    const isNew = replacement !== undefined && depth > 0;
    const within = `${pathFrom(ancestor, place)}/`;
    const entries = old.filter(([key]) => !(isNew && key.startsWith(within)));
    for (const [path, each] of isNew ? replacement : [])
      entries.push(...entriesFor(format, within + path, each));
    for (const between of chain.slice(0, format === 2 ? depth + 1 : depth)) {
      const description = await readDescription(between);
      if (description) entries.push(...entriesFor(format, pathFrom(ancestor, between), description));
    }
    return entries;
  });
}

/** Takes a place, and all within it, out of the consolidated metadata of the groups above it. */
export function withdraw(place: Place): Promise<void> {
  return changeEntries([...ancestorsOf(place)], (old, _, ancestor) =>
    old.filter(([key]) => !`${key}/`.startsWith(`${pathFrom(ancestor, place)}/`)),
  );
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
