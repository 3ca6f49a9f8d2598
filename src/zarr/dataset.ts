// New stores that appear whole: a zip file, or a group of arrays as xarray opens it.
import { host } from "#zarr-host";
import { writeZip } from "../compression/zip.ts";
import { checkFlag } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import { listDescriptions, writeCatalogue, writeDescription } from "./documents.ts";
import { checkVacancy, defineGroup, establish, formatAt } from "./establish.ts";
import { findPlace, type Location, type OpenOptions, type Place, placeWithin } from "./location.ts";
import { checkApart, type Saved, type SaveOptions, saveAt } from "./save.ts";

/** Where something new goes. A local zip file is built in memory, and written at the end. */
export interface Destination {
  readonly place: Place;
  finish(): Promise<void>;
}

export async function findDestination(
  location: Location,
  options: OpenOptions & { readonly overwrite?: boolean },
  advice = "Pass overwrite: true",
): Promise<Destination> {
  const isZip = typeof location === "string" && /\.zip$/i.test(location) && !/^\w\w+:\/\//.test(location);
  const { disk } = host;
  if (!isZip || !disk) {
    const place = await findPlace(location, options);
    await checkVacancy(place, options.overwrite, advice);
    return { place, finish: async () => undefined };
  }
  if (host.isFile(location) && !checkFlag("overwrite", options.overwrite ?? false))
    fail("FILE_ACCESS", `${location} exists already. ${advice} to replace it.`);
  const files = new Map<string, Uint8Array>();
  const finish = async (): Promise<void> =>
    disk.replace(location, writeZip(Array.from(files, ([key, bytes]) => [key.slice(1), bytes])));
  return { place: await findPlace(files, options), finish };
}

export interface Variable {
  readonly name: string;
  readonly source: Saved;
  readonly options: SaveOptions;
}

/** A consolidated group of these arrays and their coordinates. */
export async function saveGroupAt(
  place: Place,
  variables: readonly Variable[],
  options: Pick<SaveOptions, "format" | "overwrite" | "attributes">,
): Promise<void> {
  checkApart(
    place,
    variables.flatMap(({ source, options }) => [source, options.like]),
  );
  const group = defineGroup(await formatAt(place, options.format), options.attributes);
  await establish(place, options.overwrite, async (draft) => {
    // Its metadata is written last, so the arrays must not make their parent themselves.
    const inside = { ...draft, unfinished: draft.path };
    for (const { name, source, options: own } of variables)
      await saveAt(placeWithin(inside, name), source, { ...own, format: group.format });
    if (group.format === 2) await writeDescription(draft, group);
    await writeCatalogue(draft, group, await listDescriptions(draft, true));
    return group;
  });
}
