// Makes a cloud of a file's columns.

import { onHugePages } from "#huge-pages";
import { bytesOfData } from "../../core/bytes.ts";
import type { DataOf, DType } from "../../core/dtypes.ts";
import {
  byteSize,
  convertData,
  copyInto,
  dtypeOf,
  newTypedArray,
  type TypedArray,
} from "../../core/dtypes.ts";
import { throwIfAborted } from "../../core/errors.ts";
import { timeSlicer } from "../../core/runtime.ts";
import { checkShape } from "../../core/shapes.ts";
import { Arena } from "../arena.ts";
import { nameGiver } from "../names.ts";
import { toDegrees } from "./angles.ts";
import type { Direct, Field, LoadPointsOptions, PackedCloud, PointCloud, RecordRange } from "./cloud.ts";
import { type Choice, chooseCoordinates, plainName, refuseNames } from "./coordinates.ts";

export interface Remarks {
  readonly stored: string;
  readonly notes: string[];
}

export interface Parts extends Remarks {
  readonly fields: readonly Field[];
  /** Where the reader has had to choose the coordinates itself. */
  readonly choice?: Choice;
}

/** A block stays in the second-level cache while its fields are taken out. */
const BLOCK_BYTES = 2 ** 18;

export function assemble({ fields, stored, notes, choice }: Parts, options: LoadPointsOptions): PointCloud {
  const { axes, geographic, sky } = choice ?? choose(fields, options, notes);
  const coordinates = coordinatesOf(fields, axes);
  const dtype = coordinates.every((each) => each.dtype === "float32") ? "float32" : "float64";
  const [{ count }] = coordinates;
  const data = roomFor(dtype, count * axes.length);
  interleave(coordinates, data);
  const columns = axes.map((axis) => fields[axis].name);
  if (geographic) toDegrees(data, columns, notes);
  const attributes = attributesOf(othersOf(fields, axes), options);
  const shape = [count, axes.length] as const;
  return { data, shape, dtype, columns, geographic, ...(sky && { sky }), attributes, stored, notes };
}

/** The cloud of none of the records, which has every name and type. */
export function outlineOf(packed: PackedCloud, options: LoadPointsOptions): Outline {
  const { stride, bigEndian, stored, notes } = packed;
  const none = packed.fieldsOf({ bytes: new Uint8Array(0), count: 0, stride, bigEndian });
  const choice = choose(none, options, notes);
  return { none, choice, empty: assemble({ fields: none, stored, notes, choice }, options) };
}

interface Outline {
  readonly none: readonly Field[];
  readonly choice: Choice;
  readonly empty: PointCloud;
}

/** Gives clouds of `most` points, and a last one of the rest, which is empty only if it is the first. */
export async function* assembleRecords(
  packed: PackedCloud,
  most: number,
  options: LoadPointsOptions & { readonly reuse?: boolean },
): AsyncGenerator<PointCloud> {
  const outline = outlineOf(packed, options);
  const arena = new Arena("reused");
  let [left, filled] = [packed.count, 0];
  let cloud = roomLike(outline.empty, Math.min(most, left));
  if (left === 0) yield cloud;
  for await (const { input, start, count } of packed.ranges())
    for (let done = 0; done < count; ) {
      const length = Math.min(count - done, cloud.shape[0] - filled);
      const range = { input, start: start + done * packed.stride, count: length };
      await fillFrom(range, { packed, outline, arena, cloud, row: filled }, options);
      [done, filled, left] = [done + length, filled + length, left - length];
      if (filled < cloud.shape[0]) continue;
      if (cloud.geographic) toDegrees(cloud.data, cloud.columns, left === 0 ? packed.notes : []);
      // What the caller does to the list of attributes must not reach the next.
      yield firstRows(cloud, filled);
      [cloud, filled] = [(options.reuse ? firstRows : roomLike)(cloud, Math.min(most, left)), 0];
    }
}

/** Without a copy. */
export function firstRows(cloud: PointCloud, count: number): PointCloud {
  const [, axes] = cloud.shape;
  const attributes: Record<string, TypedArray> = Object.create(null);
  for (const name in cloud.attributes) attributes[name] = cloud.attributes[name].subarray(0, count);
  return { ...cloud, data: cloud.data.subarray(0, count * axes), shape: [count, axes], attributes };
}

export function roomLike(empty: PointCloud, count: number): PointCloud {
  const shape = [count, empty.shape[1]] as const;
  checkShape("The shape of the points", shape);
  const attributes: Record<string, TypedArray> = Object.create(null);
  for (const name in empty.attributes) attributes[name] = roomFor(dtypeOf(empty.attributes[name]), count);
  return { ...empty, data: roomFor(empty.dtype, count * shape[1]), shape, attributes };
}

interface Filling {
  readonly packed: PackedCloud;
  readonly outline: Outline;
  readonly arena: Arena;
  readonly cloud: PointCloud;
  /** Of the cloud, where the range goes. */
  readonly row: number;
}

/** Goes a block at a time, since fresh memory for the whole file would cost more than all the rest. */
async function fillFrom(
  { input, start, count }: RecordRange,
  { packed, outline: { none, choice, empty }, arena, cloud: { data, attributes }, row }: Filling,
  options: LoadPointsOptions,
): Promise<void> {
  const { stride, bigEndian } = packed;
  const { axes } = choice;
  // Records that hold the coordinates alone, in their order, are the array already.
  const width = byteSize(empty.dtype);
  const isVerbatim =
    stride === axes.length * width &&
    coordinatesOf(none, axes).every(
      ({ dtype, offset }, axis) => dtype === empty.dtype && offset === axis * width,
    );

  const fillPositions = `${axes}` === "0,1,2" ? packed.fillPositions : undefined;
  const names = namesOf(othersOf(none, axes), options);

  const [pause, step] = [timeSlicer(), Math.ceil(BLOCK_BYTES / stride)];
  for (let first = 0; first < count; first += step) {
    const length = Math.min(step, count - first);
    const [at, target] = [
      start + first * stride,
      data.subarray((row + first) * axes.length, (row + first + length) * axes.length),
    ];
    arena.used = 0;
    if (isVerbatim && input.fill) await input.fill(bytesOfData(target), at);
    else {
      const bytes = await input.read(at, length * stride, arena);
      const block = { stride, bigEndian, bytes, count: length };
      const fields = fillPositions && names.length === 0 ? [] : packed.fieldsOf(block);
      if (fillPositions) fillPositions(block, target as Float64Array);
      else interleave(coordinatesOf(fields, axes), target);
      const others = othersOf(fields, axes);
      for (const [n, name] of names.entries()) {
        const room = attributes[name].subarray(row + first, row + first + length);
        const values = others[n].values(room);
        if (values !== room) copyInto(room, values);
      }
    }
    await pause();
    throwIfAborted(options.signal);
  }
}

export function roomFor<D extends DType>(dtype: D, length: number): DataOf<D> {
  return onHugePages(newTypedArray(dtype, length)) as DataOf<D>;
}

function choose(fields: readonly Field[], { columns }: LoadPointsOptions, notes: string[]): Choice {
  const names = fields.map(({ name }) => name);
  return chooseCoordinates(names, columns, notes) ?? refuseNames(names);
}

function coordinatesOf(fields: readonly Field[], axes: readonly number[]): Direct[] {
  return axes.map((axis) => fields[axis].direct ?? directOf(fields[axis].values()));
}

function othersOf(fields: readonly Field[], axes: readonly number[]): Field[] {
  const coordinates = new Set(axes);
  return fields.filter((_, column) => !coordinates.has(column));
}

function interleave(coordinates: readonly Direct[], data: Float32Array | Float64Array): void {
  for (const [axis, { fill }] of coordinates.entries()) fill(data.subarray(axis), coordinates.length);
}

export function attributesOf(
  fields: readonly Field[],
  options: LoadPointsOptions,
): Record<string, TypedArray> {
  const attributes: Record<string, TypedArray> = Object.create(null);
  for (const [n, name] of namesOf(fields, options).entries()) attributes[name] = fields[n].values();
  return attributes;
}

/** Of the attributes that these fields become. */
function namesOf(fields: readonly Field[], options: LoadPointsOptions): string[] {
  const give = nameGiver();
  return options.attributes === false ? [] : fields.map(({ name }) => give(attributeName(name)));
}

/** Normals and colours have one spelling, whatever the file's. */
export function attributeName(stored: string): string {
  const normal = /^n(?:ormals?)?([xyz])$/.exec(plainName(stored));
  return normal ? `n${normal[1]}` : /^(red|green|blue)$/i.test(stored) ? stored.toLowerCase() : stored;
}

function directOf(given: TypedArray): Direct {
  const dtype = dtypeOf(given) === "float32" ? "float32" : "float64";
  const values = convertData(given, dtype) as Float64Array;
  return { dtype, count: values.length, fill: (target, step) => spread(values, target, step) };
}

function spread(values: Float64Array, target: Float32Array | Float64Array, step: number): void {
  for (let n = 0; n < values.length; n++) target[n * step] = values[n];
}
