// New stores that appear whole: a zip file, or a group of arrays as xarray opens it.

import { host } from "#zarr-host";
import { checkFlag } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import { writeZip } from "../io/compression/zip.ts";
import { listDescriptions, writeCatalogue, writeDescription } from "./documents.ts";
import { checkVacancy, defineGroup, establish, formatAt } from "./establish.ts";
import { findPlace, type OpenOptions, type Place, placeWithin, type ZarrLocation } from "./location.ts";
import type { Attributes } from "./metadata/model.ts";
import { checkApart, type Saved, type SaveOptions, saveAt } from "./save.ts";

/** Where something new goes. A local zip file is built in memory, and written at the end. */
export interface Destination {
  readonly place: Place;
  finish(): Promise<void>;
}

/** The path of a local zip file, if the location is one. */
export function zipFileAt(location: ZarrLocation): string | undefined {
  const name = typeof location === "string" || location instanceof URL ? String(location) : "";
  return host.disk && /\.zip$/i.test(name) && !/^(?!file:)\w\w+:\/\//i.test(name)
    ? host.normalise(name)
    : undefined;
}

export async function findDestination(
  location: ZarrLocation,
  options: OpenOptions & { readonly overwrite?: boolean },
  advice = "Pass overwrite: true",
): Promise<Destination> {
  const zip = zipFileAt(location);
  const { disk } = host;
  if (!zip || !disk) {
    const place = await findPlace(location, options);
    await checkVacancy(place, options.overwrite, advice);
    return { place, finish: async () => undefined };
  }
  if (host.isFile(zip) && !checkFlag("overwrite", options.overwrite ?? false))
    fail("FILE_ACCESS", `${zip} exists already. ${advice} to replace it.`);
  const files = new Map<string, Uint8Array>();
  const finish = async (): Promise<void> =>
    disk.replace(zip, writeZip(Array.from(files, ([key, bytes]) => [key.slice(1), bytes])));
  return { place: await findPlace(files, options), finish };
}

export interface Variable {
  readonly name: string;
  readonly source: Saved;
  readonly options: SaveOptions;
}

/** A consolidated group of these arrays and their coordinates. `groups` has the attributes of those within it, by path. */
export async function saveGroupAt(
  place: Place,
  variables: readonly Variable[],
  options: Pick<SaveOptions, "format" | "overwrite" | "attributes">,
  groups: Readonly<Record<string, Attributes>> = {},
): Promise<void> {
  checkApart(
    place,
    variables.flatMap(({ source, options }) => [source, options.like]),
  );
  const group = defineGroup(await formatAt(place, options.format), options.attributes);
  await establish(place, options.overwrite, async (draft) => {
    // Its metadata is written last, so the arrays must not make their parent themselves.
    const inside = { ...draft, unfinished: draft.path };
    for (const [path, attributes] of Object.entries(groups))
      await writeDescription(placeWithin(inside, path), defineGroup(group.format, attributes));
    for (const { name, source, options: own } of variables)
      await saveAt(placeWithin(inside, name), source, { ...own, format: group.format });
    if (group.format === 2) await writeDescription(draft, group);
    await writeCatalogue(draft, group, await listDescriptions(draft, true));
    return group;
  });
}
