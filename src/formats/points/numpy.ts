// Points in NumPy's files: one array of shape [P, D], or in an archive one array for each coordinate.

import { bytesOfData } from "../../core/bytes.ts";
import { byteSize, convertData } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { times } from "../../core/numbers.ts";
import { formatShape } from "../../core/shapes.ts";
import { describe, listNames } from "../../core/text.ts";
import { type FileArray, SOLE_NAME } from "../dataset.ts";
import { type Input, readRest } from "../ranges.ts";
import { decodeRequest } from "../registry.ts";
import { assemble, attributesOf } from "./assemble.ts";
import type { Field, PointCloud, PointContents, PointRequest } from "./cloud.ts";
import { chooseCoordinates } from "./coordinates.ts";
import { columnOf } from "./records.ts";

const MOST_DIMENSIONS = 2 ** 20;
const USUAL_NAME = /^(points|xyz|positions|coords|coordinates|vertices)$/i;

export async function decode(input: Input, request: PointRequest): Promise<PointContents> {
  const { format, partBytes } = request;
  const parts =
    format === "npy" && partBytes && (await (await import("../numpy/parts.ts")).partsOf(input, partBytes));
  if (parts)
    return (async function* () {
      for await (const array of parts) yield pointsAmong({ [SOLE_NAME]: array }, [], request);
    })();
  const { arrays, notes } = await decodeRequest(await readRest(input), {
    format: request.format === "npy" ? "npy" : "npz",
  });
  return pointsAmong(arrays, [...notes], request);
}

export function pointsAmong(
  arrays: Readonly<Record<string, FileArray>>,
  notes: string[],
  request: PointRequest,
): PointCloud {
  const names = Object.keys(arrays);
  const matrices = names.filter((name) => arrays[name].shape.length === 2);
  const vectors = names.filter((name) => arrays[name].shape.length === 1);
  const sole = [names, matrices].find(({ length }) => length === 1)?.[0];
  const usual = request.name ?? matrices.find((name) => USUAL_NAME.test(name));
  const isByName =
    names.length > 1 && !usual && !request.columns?.every((column) => typeof column === "number");
  const choice = isByName ? chooseCoordinates(vectors, request.columns, notes) : undefined;
  const main = choice ? vectors[choice.axes[0]] : (usual ?? sole);
  if (main === undefined || !(main in arrays)) {
    const problem =
      main === undefined
        ? "It is unclear which array holds the points"
        : `There is no array ${describe(main)}`;
    fail("INVALID_ARGUMENT", `${problem}. Choose by name: ${listNames(names)}.`);
  }
  const { shape, stored, dtype } = arrays[main];
  if (shape.length < 1 || shape.length > 2 || shape[1] === 0 || shape[1] > MOST_DIMENSIONS)
    fail(
      "SHAPE_MISMATCH",
      `Points have shape [P, D] with D from 1 to ${MOST_DIMENSIONS}, but the array has shape ${formatShape(shape)}.`,
    );
  const [count, dimensions = 1] = shape;
  const others = names
    .filter((name) => arrays[name].shape[0] === count && (name !== main || choice))
    .flatMap((name) => attributeFields(name, arrays[name]));

  if (choice) {
    const chosen = choice.axes.map((axis) => vectors[axis]);
    const odd = chosen.find((name) => arrays[name].shape[0] !== count);
    if (odd)
      fail(
        "SHAPE_MISMATCH",
        `${describe(main)} has ${count} values, but ${describe(odd)} has ${arrays[odd].shape[0]}.`,
      );
    const axes = chosen.map((name) => others.findIndex((field) => field.name === name));
    return assemble({ fields: others, choice: { ...choice, axes }, stored, notes }, request);
  }
  const columns = times(dimensions, (axis) => (dimensions > 3 ? `column_${axis}` : "xyz"[axis]));
  if (request.columns)
    return assemble({ fields: [...split(arrays[main], columns), ...others], stored, notes }, request);
  const float = dtype === "float32" ? dtype : "float64";
  const data = convertData(arrays[main].data, float) as Float64Array;
  const attributes = attributesOf(others, request);
  return {
    data,
    shape: [count, dimensions],
    dtype: float,
    columns,
    geographic: false,
    attributes,
    stored,
    notes,
  };
}

function attributeFields(name: string, array: FileArray): Field[] {
  const { shape } = array;
  if (shape.length === 1) return [{ name, values: () => array.data }];
  if (shape.length > 2 || shape[1] > 4) return [];
  if (shape[1] === 3 && /^normals?$/i.test(name)) return split(array, ["nx", "ny", "nz"]);
  if (shape[1] === 3 && /^(colou?rs?|rgb)$/i.test(name)) return split(array, ["red", "green", "blue"]);
  return split(
    array,
    times(shape[1], (column) => `${name}_${column}`),
  );
}

function split({ data, dtype, shape }: FileArray, names: readonly string[]): Field[] {
  const records = { bytes: bytesOfData(data), count: shape[0], stride: names.length * byteSize(dtype) };
  return names.map((name, column) => ({
    name,
    values: () => columnOf(records, column * byteSize(dtype), dtype),
  }));
}
