// What a Zarr array says besides its values, carried past an operation that replaces its spatial axes.
import { dtypeOf, isFloat } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import type { HostArray } from "../../core/source.ts";
import { describe } from "../../core/text.ts";
import { withoutPacking } from "../../zarr/cf/packing.ts";
import type { Variable } from "../../zarr/dataset.ts";
import type { ZarrDType } from "../../zarr/metadata/data-types.ts";
import { type Attributes, DIMENSIONS_ATTRIBUTE } from "../../zarr/metadata/model.ts";
import type { SaveOptions } from "../../zarr/save.ts";
import type { ZarrView } from "../../zarr/view.ts";

export type View = ZarrView<ZarrDType>;

export interface Labels {
  /** By field. The names and attributes leave out the spatial axes. */
  readonly fields: Readonly<
    Record<
      string,
      {
        readonly dimensionNames: readonly (string | null)[];
        readonly attributes: Attributes;
        readonly origin: View;
      }
    >
  >;
  readonly coordinates: Readonly<Record<string, View>>;
}

/** They describe the old grid, or the old values. */
const STALE = [
  DIMENSIONS_ATTRIBUTE,
  "_FillValue",
  "coordinates",
  "grid_mapping",
  "dggs",
  "zarr_conventions",
  "actual_range",
  "_ChunkSizes",
];

export async function labelsOf(
  views: Readonly<Record<string, View>>,
  spatialAxes: (view: View) => readonly number[],
): Promise<Labels> {
  const [fields, coordinates]: [[string, Labels["fields"][string]][], [string, View][]] = [[], []];
  for (const [name, view] of Object.entries(views)) {
    const dimensionNames = view.dimensionNames.filter((_, axis) => !spatialAxes(view).includes(axis));
    const kept = Object.entries(withoutPacking(view.attributes)).filter(([key]) => !STALE.includes(key));
    fields.push([name, { dimensionNames, attributes: Object.fromEntries(kept), origin: view }]);
    const isKept = ([, { attributes, dimensionNames: own }]: [string, View]): boolean =>
      !("grid_mapping_name" in attributes) && own.every((each) => dimensionNames.includes(each));
    coordinates.push(...Object.entries(await view.coordinates()).filter(isKept));
  }
  return { fields: Object.fromEntries(fields), coordinates: Object.fromEntries(coordinates) };
}

/** The new last axes of the fields. */
export interface Space {
  readonly dimensionNames: readonly string[];
  readonly coordinates: readonly Variable[];
  /** For every field. */
  readonly attributes: Attributes;
}

/** The arrays of a group that xarray opens. `layoutOf` gives each field's chunks and codec. */
export function variablesOf(
  {
    fields,
    units = {},
    labels,
  }: {
    readonly fields: Readonly<Record<string, HostArray>>;
    readonly units?: Readonly<Record<string, string>>;
    readonly labels?: Labels;
  },
  space: Space,
  layoutOf: (field: HostArray, dimensionNames: readonly string[]) => SaveOptions,
): Variable[] {
  const extents = new Map<string, number>();
  const variables = Object.entries(fields).map(([name, source]): Variable => {
    if (name.includes("/"))
      fail(
        "INVALID_ARGUMENT",
        `A field in Zarr cannot be called ${describe(name)}: "/" would make it a group.`,
      );
    const own = labels && Object.hasOwn(labels.fields, name) ? labels.fields[name] : undefined;
    const leading = source.shape.slice(0, source.shape.length - space.dimensionNames.length);
    const known = own?.dimensionNames.length === leading.length ? own.dimensionNames : [];
    const dimensionNames = [
      ...leading.map((_, axis) => known[axis] ?? `dim_${axis}`),
      ...space.dimensionNames,
    ];
    for (const [axis, extent] of leading.entries()) extents.set(dimensionNames[axis], extent);
    const attributes = {
      ...own?.attributes,
      ...(Object.hasOwn(units, name) && { units: units[name] }),
      ...space.attributes,
    };
    const fillValue = isFloat(dtypeOf(source.data)) ? Number.NaN : undefined;
    return {
      name,
      source,
      options: { ...layoutOf(source, dimensionNames), dimensionNames, attributes, fillValue },
    };
  });
  const coordinates = Object.entries(labels?.coordinates ?? {})
    .filter(([, { shape, dimensionNames }]) =>
      shape.every((extent, axis) => extents.get(dimensionNames[axis] ?? "") === extent),
    )
    .map(([name, source]) => ({ name, source, options: { dimensionNames: source.dimensionNames } }));
  const auxiliary = [...coordinates, ...space.coordinates].filter(
    ({ name, options }) => !options.dimensionNames?.includes(name),
  );
  const listed = auxiliary.map(({ name }) => name).join(" ") || undefined;
  const withCoordinates = (each: Variable): Variable => ({
    ...each,
    options: { ...each.options, attributes: { ...each.options.attributes, coordinates: listed } },
  });
  return [...coordinates, ...space.coordinates, ...variables.map(withCoordinates)];
}
