// Makes a cloud of a file's columns.
import { convertData, dtypeOf, type TypedArray } from "../../core/dtypes.ts";
import type { Direct, Field, LoadPointsOptions, PointCloud } from "./cloud.ts";
import { type Choice, chooseCoordinates, plainName, refuseNames } from "./coordinates.ts";

export interface Parts {
  readonly fields: readonly Field[];
  readonly stored: string;
  readonly notes: string[];
  /** Where the reader has had to choose the coordinates itself. */
  readonly choice?: Choice;
}

export function assemble({ fields, stored, notes, choice }: Parts, options: LoadPointsOptions): PointCloud {
  const names = fields.map(({ name }) => name);
  const { axes, geographic } =
    choice ?? chooseCoordinates(names, options.columns, notes) ?? refuseNames(names);
  const coordinates = axes.map((axis) => fields[axis].direct ?? directOf(fields[axis].values()));
  const dtype = coordinates.every((each) => each.dtype === "float32") ? "float32" : "float64";
  const [{ count }] = coordinates;
  const data = new (dtype === "float32" ? Float32Array : Float64Array)(count * axes.length);
  for (const [axis, { fill }] of coordinates.entries()) fill(data.subarray(axis), axes.length);
  const others = fields.filter((_, column) => !axes.includes(column));
  return {
    data,
    shape: [count, axes.length],
    dtype,
    columns: axes.map((axis) => names[axis]),
    geographic,
    attributes: attributesOf(others, options),
    stored,
    notes,
  };
}

export function attributesOf(
  fields: readonly Field[],
  options: LoadPointsOptions,
): Record<string, TypedArray> {
  const attributes: Record<string, TypedArray> = Object.create(null);
  if (options.attributes === false) return attributes;
  for (const field of fields) {
    const normal = /^n(?:ormals?)?([xyz])$/.exec(plainName(field.name));
    const isColor = /^(red|green|blue)$/i.test(field.name);
    const stem = normal ? `n${normal[1]}` : isColor ? field.name.toLowerCase() : field.name;
    let name = stem;
    for (let copy = 2; name in attributes; copy++) name = `${stem}_${copy}`;
    attributes[name] = field.values();
  }
  return attributes;
}

function directOf(given: TypedArray): Direct {
  const dtype = dtypeOf(given) === "float32" ? "float32" : "float64";
  const values = convertData(given, dtype) as Float64Array;
  return { dtype, count: values.length, fill: (target, step) => spread(values, target, step) };
}

function spread(values: Float64Array, target: Float32Array | Float64Array, step: number): void {
  for (let n = 0; n < values.length; n++) target[n * step] = values[n];
}
