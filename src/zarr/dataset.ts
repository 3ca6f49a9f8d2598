// A new group of arrays, as xarray opens it.

import { listDescriptions, writeCatalogue } from "./catalogue.ts";
import { writeDescription } from "./documents.ts";
import { defineGroup, establish, formatAt } from "./establish.ts";
import { type Place, placeWithin } from "./location.ts";
import type { Attributes } from "./metadata/model.ts";
import { type Saved, type SaveOptions, saveAt } from "./save.ts";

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
  const group = defineGroup(await formatAt(place, options.format), options.attributes);
  await establish(place, options.overwrite, async (draft) => {
    for (const [path, attributes] of Object.entries(groups))
      await writeDescription(placeWithin(draft, path), defineGroup(group.format, attributes));
    for (const { name, source, options: own } of variables)
      await saveAt(placeWithin(draft, name), source, { ...own, format: group.format });
    if (group.format === 2) await writeDescription(draft, group);
    await writeCatalogue(draft, group, await listDescriptions(draft, true));
    return group;
  });
}
