// The arrays beside an array that hold its coordinates.
import { restrict, type Transform } from "../../indexing/transform.ts";
import { checkDescription, readAncestor, readDescription } from "../documents.ts";
import { ancestorsOf, placeWithin } from "../location.ts";
import type { ArrayMetadata } from "../metadata/model.ts";
import { StoredArray } from "../stored.ts";
import { leavesStore } from "../stores/store.ts";

/** A coordinate array, and what a view selects from it. */
export interface Coordinate {
  readonly name: string;
  readonly stored: StoredArray;
  readonly transform: Transform;
  /** The view's axis for each of its own. */
  readonly axes: readonly number[];
}

/** The names that attributes give of other arrays which belong with this one. */
export function companionsOf(
  { attributes }: Pick<ArrayMetadata, "attributes">,
  fields = ["coordinates", "grid_mapping"],
): string[] {
  return fields.flatMap((field) =>
    typeof attributes[field] === "string" ? attributes[field].split(/[\s:]+/).filter(Boolean) : [],
  );
}

/** For each axis of `other`, the axis of `array` that it runs along; undefined if it does not fit. */
function matchAxes(array: ArrayMetadata, other: ArrayMetadata, name: string): number[] | undefined {
  const names = other.shape.length === 1 ? [other.dimensionNames[0] ?? name] : other.dimensionNames;
  const axes = names.map((each) => (each === null ? -1 : array.dimensionNames.indexOf(each)));
  return axes.every((axis, n) => axis >= 0 && array.shape[axis] === other.shape[n]) ? axes : undefined;
}

/** Those of `names` that exist and fit; by default, all that the array's dimensions and attributes name. */
export async function findCoordinates(
  array: StoredArray,
  view: Transform,
  signal?: AbortSignal,
  names?: readonly string[],
): Promise<Coordinate[]> {
  const { metadata, place } = array;
  const wanted = names ?? [
    ...metadata.dimensionNames.filter((name) => name !== null),
    ...companionsOf(metadata),
  ];
  const [parent] = ancestorsOf(place);
  if (!parent || wanted.length === 0 || (!place.ownsRoot && !(await readAncestor(parent, signal)))) return [];
  const searches = [...new Set(wanted)].map(async (name): Promise<Coordinate[]> => {
    if (name === "" || /[/\\]/.test(name) || leavesStore(name)) return [];
    const beside = placeWithin(parent, name);
    const description = await readDescription(beside, signal);
    const found = description && checkDescription(beside, description);
    const axes = found?.kind === "array" && matchAxes(metadata, found, name);
    return axes ? [{ name, stored: await StoredArray.open(beside, found), ...restrict(view, axes) }] : [];
  });
  return (await Promise.all(searches)).flat();
}
