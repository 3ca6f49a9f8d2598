// HEALPix maps in Zarr.
import { checkFlag } from "../../core/checks.ts";
import { convertData, dtypeOf, isFloat, newTypedArray, type TypedArray } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { sizeOf } from "../../core/shapes.ts";
import type { HostArray } from "../../core/source.ts";
import { describe } from "../../core/text.ts";
import { companionsOf } from "../../zarr/cf/coordinates.ts";
import { findDestination, saveGroupAt, type Variable } from "../../zarr/dataset.ts";
import type { ZarrGroup } from "../../zarr/group.ts";
import type { ZarrLocation } from "../../zarr/location.ts";
import { openNode } from "../../zarr/open.ts";
import type { SaveOptions } from "../../zarr/save.ts";
import { ZarrView } from "../../zarr/view.ts";
import { nsideAlong, pixelsOf } from "../grid.ts";
import { attributesFor, type Statement, statementOf } from "./conventions.ts";
import { labelsOf, type View, variablesOf } from "./labels.ts";
import {
  chooseFields,
  completed,
  flattened,
  type HealpixMap,
  type MapOptions,
  mapFields,
  settleOrder,
  withNaN,
} from "./map.ts";

const nameOf = ({ stored }: View): string => stored.place.path.split("/").at(-1) || "data";

export async function loadZarrMap(source: ZarrLocation | View, options: MapOptions): Promise<HealpixMap> {
  const node = source instanceof ZarrView ? source : await openNode(source);
  const views = node instanceof ZarrView ? { [nameOf(node)]: node } : await dataOf(node);
  return mapOfViews(
    mapFields(views, (view) => view.decoded()),
    options,
  );
}

/** The arrays that are not coordinates. */
async function dataOf(group: ZarrGroup): Promise<Record<string, View>> {
  const paths = (await group.list()).filter(({ kind }) => kind === "array").map(({ path }) => path);
  const arrays: View[] = await Promise.all(paths.map((path) => group.open(path)));
  const named = arrays.flatMap((array) => [
    ...array.dimensionNames,
    ...companionsOf(array, ["coordinates", "grid_mapping", "bounds"]),
  ]);
  return Object.fromEntries(paths.flatMap((path, n) => (named.includes(path) ? [] : [[path, arrays[n]]])));
}

/** Of a group's arrays, those that lie along the same pixels as the longest, which leaves out time bounds and the like. */
async function fieldsAmong(views: Readonly<Record<string, View>>): Promise<Map<string, Statement>> {
  const stated = new Map<string, Statement>();
  for (const [name, view] of Object.entries(views)) {
    const statement = await statementOf(view);
    if (view.shape.length > 0 && view.type.carrier && statement.cells?.stored.shown !== view.stored.shown)
      stated.set(name, statement);
  }
  const lengthOf = ([name, { axis }]: [string, Statement]): number => views[name].shape[axis];
  const longest = Math.max(...[...stated].map(lengthOf));
  return new Map([...stated].filter((entry) => lengthOf(entry) === longest));
}

export async function mapOfViews(
  all: Readonly<Record<string, View>>,
  options: MapOptions,
): Promise<HealpixMap> {
  const stated = await fieldsAmong(all);
  const names = chooseFields([...stated.keys()], options.fields);
  const views = Object.fromEntries(names.map((name) => [name, all[name]]));
  const { nside, scheme, frame = "geographic", hasEllipsoid, cells } = stated.get(names[0]) as Statement;
  const other = names.find(
    (name) => stated.get(name)?.scheme !== scheme || stated.get(name)?.nside !== nside,
  );
  if (other)
    fail(
      "INVALID_FILE",
      `${describe(names[0])} and ${describe(other)} are on different grids. Choose among them with fields.`,
    );
  const isUnique = scheme === "nuniq" || scheme === "zuniq";
  const order = settleOrder(
    isUnique ? "NEST" : scheme,
    options.order,
    "the store has no healpix_order or indexing_scheme",
  );
  const axisOf = (view: View): number =>
    (stated.get(names.find((name) => views[name] === view) as string) as Statement).axis;
  const length = views[names[0]].shape[axisOf(views[names[0]])];

  const fields: [string, HostArray][] = [];
  for (const [name, view] of Object.entries(views))
    fields.push([name, withAxesLast((await view.read()) as HostArray, [axisOf(view)])]);
  // Some whole maps number their cells in float32, which cannot count that far.
  const isCounted = cells && !(isFloat(cells.dtype) && length === pixelsOf(nside ?? 0));
  const pixels = isCounted ? ((await cells.read()) as HostArray) : undefined;
  const map = isUnique
    ? flattened(
        scheme,
        pixels?.data ?? fail("INVALID_FILE", `The ordering is ${scheme}, but no coordinate lists the cells.`),
        Object.fromEntries(fields),
      )
    : {
        nside: nside ?? nsideAlong(describe(names[0]), length),
        order,
        fields: Object.fromEntries(fields),
        pixels,
      };
  const units = Object.entries(views).flatMap(([name, { attributes }]) =>
    typeof attributes.units === "string" ? [[name, attributes.units]] : [],
  );
  const notes = hasEllipsoid
    ? ["The grid is on an ellipsoid, so its latitudes are authalic: up to 0.13 degrees from geodetic ones."]
    : [];
  const labels = await labelsOf(views, (view) => [axisOf(view)]);
  return completed(
    { ...map, frame, units: Object.fromEntries(units), labels, notes },
    Number.NaN,
    checkFlag("sparse", options.sparse),
  );
}

/** The same array with these axes moved to its end, in this order. */
export function withAxesLast(array: HostArray, axes: readonly number[]): HostArray {
  if (axes.every((axis, n) => axis === array.shape.length - axes.length + n)) return array;
  const [axis, ...rest] = axes;
  const [extent, inner] = [array.shape[axis], sizeOf(array.shape.slice(axis + 1))];
  const data = newTypedArray(dtypeOf(array.data), array.data.length);
  for (let base = 0; base < data.length; base += extent * inner)
    for (let n = 0; n < extent; n++)
      for (let m = 0; m < inner; m++) data[base + m * extent + n] = array.data[base + n * inner + m];
  const moved = { data, shape: [...array.shape.toSpliced(axis, 1), extent] };
  return withAxesLast(
    moved,
    rest.map((each) => (each > axis ? each - 1 : each)),
  );
}

export async function saveZarrMap(
  location: ZarrLocation,
  map: HealpixMap,
  options: Pick<SaveOptions, "format" | "overwrite">,
  layoutOf: Parameters<typeof variablesOf>[2],
): Promise<void> {
  const reserved = ["crs", "cell"].find((name) => Object.hasOwn(map.fields, name));
  if (reserved)
    fail("INVALID_ARGUMENT", `A field in Zarr cannot be called "${reserved}", which describes the grid.`);
  const { place, finish } = await findDestination(location, { overwrite: options.overwrite });
  const attributes = attributesFor(map, map.frame);
  const cells = convertData(
    map.pixels?.data ?? countTo(pixelsOf(map.nside)),
    pixelsOf(map.nside) < 2 ** 31 ? "int32" : "int64",
  );
  const coordinates: Variable[] = [
    {
      name: "crs",
      source: { data: new Int32Array(1), shape: [] },
      options: { dimensionNames: [], attributes: attributes.crs },
    },
    { name: "cell", source: cells, options: { dimensionNames: ["cell"], attributes: attributes.cell } },
  ];
  const space = { dimensionNames: ["cell"], coordinates, attributes: { grid_mapping: "crs" } };
  const variables = variablesOf({ ...map, fields: mapFields(map.fields, withNaN) }, space, layoutOf);
  await saveGroupAt(place, variables, { ...options, attributes: attributes.group });
  await finish();
}

function countTo(length: number): TypedArray {
  const values = new Uint32Array(length);
  for (let n = 0; n < length; n++) values[n] = n;
  return values;
}
