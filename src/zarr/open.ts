// The ways in: from a location to an array or a group.

import type { DType } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { exclusively } from "../core/eventually.ts";
import { checkOptions } from "../core/options.ts";
import { joinKey } from "../io/stores/store.ts";
import type { ZarrArray } from "./array.ts";
import { findDestination, zipFileAt } from "./destination.ts";
import {
  CREATE_OPTIONS,
  type CreateOptions,
  createAt,
  createGroupAt,
  GROUP_OPTIONS,
  type GroupOptions,
  openNodeAt,
  requireArray,
  requireGroup,
  SAVE_OPTIONS,
  type ZarrGroup,
  type ZarrNode,
} from "./group.ts";
import { findPlace, OPEN_OPTIONS, type OpenOptions, type Place, type ZarrLocation } from "./location.ts";
import type { ZarrDType } from "./metadata/data-types.ts";
import { type Saved, type SaveOptions, saveAt } from "./save.ts";

export async function openNode(location: ZarrLocation, options: OpenOptions = {}): Promise<ZarrNode> {
  checkOptions("open", options, OPEN_OPTIONS);
  return openNodeAt(await findPlace(location, options), options.signal);
}

/** Opens an array. Only its metadata is read. `open<"float32">(…)` states the dtype, which is not checked. */
export async function open<D extends ZarrDType = DType>(
  location: ZarrLocation,
  options: OpenOptions = {},
): Promise<ZarrArray<D>> {
  return requireArray(await openNode(location, options));
}

/** Opens a group. Only its own metadata is read. */
export async function openGroup(location: ZarrLocation, options: OpenOptions = {}): Promise<ZarrGroup> {
  return requireGroup(await openNode(location, options));
}

function placeToChange(location: ZarrLocation, options: OpenOptions): Promise<Place> {
  if (zipFileAt(location, options))
    fail("FILE_ACCESS", "A zip file cannot be changed. Write a whole one with save(), or use a folder.");
  return findPlace(location, options);
}

/** Makes an array that holds only its fill value, and any groups above it. */
export async function create<D extends ZarrDType = DType>(
  location: ZarrLocation,
  options: CreateOptions & OpenOptions,
): Promise<ZarrArray<D>> {
  checkOptions("create", options, [...CREATE_OPTIONS, ...OPEN_OPTIONS]);
  return createAt(await placeToChange(location, options), options);
}

/** Makes a group, and any groups above it. */
export async function createGroup(
  location: ZarrLocation,
  options: GroupOptions & OpenOptions = {},
): Promise<ZarrGroup> {
  checkOptions("createGroup", options, [...GROUP_OPTIONS, ...OPEN_OPTIONS]);
  return createGroupAt(await placeToChange(location, options), options);
}

/** Stores any array or view as a new array, in bounded memory. Its metadata appears last. */
export async function save(
  location: ZarrLocation,
  source: Saved,
  options: SaveOptions & OpenOptions = {},
): Promise<ZarrArray> {
  checkOptions("save", options, [...SAVE_OPTIONS, ...OPEN_OPTIONS]);
  const write = async (): Promise<ZarrArray> => {
    const { place, finish } = await findDestination(location, options);
    const array = await saveAt(place, source, options);
    await finish();
    return array;
  };
  const zip = zipFileAt(location, options);
  if (!zip) return write();
  return exclusively(joinKey(zip.store.id, zip.key), async () => {
    await write();
    return requireArray(await openNodeAt(await findPlace(location, options)));
  });
}
