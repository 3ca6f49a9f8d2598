// How every step begins: it takes hold of a cloud, whole or in batches, and drops the points that `where` rules out.

import { isRecord } from "../core/checks.ts";
import { byteSize, copyInto, dtypeOf } from "../core/dtypes.ts";
import { fail, throwIfAborted } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import type { ArraySource } from "../core/source.ts";
import { type Call, type CallOptions, operation } from "../engine/arrays/call.ts";
import { map } from "../engine/arrays/map.ts";
import { userFormula } from "../engine/language/formula/inputs.ts";
import type { PointBatches } from "../formats/points/batches.ts";
import type { PointCloud } from "../formats/points/cloud.ts";
import { acceptCloud, type Column, columnsOf, type Dimensions, valuesOf } from "./cloud.ts";
import { markedRows, takeRows } from "./rows.ts";

/** What every step takes. */
export interface StepOptions extends CallOptions {
  /** A formula of `x`, `y`, `z` and the attributes, in the file's own units. The points for which it fails are dropped first. */
  readonly where?: string;
}

/** It must come before the call first awaits. Messages know the clouds by their keys. */
export async function openClouds<Name extends string>(
  call: Call,
  given: Readonly<Record<Name, unknown>>,
  where: string | undefined,
  dimensions?: Dimensions,
): Promise<Record<Name, PointCloud>> {
  const readers = Object.entries(given).map(
    ([name, cloud]) => [name, acceptCloud(call, name, cloud, dimensions)] as const,
  );
  await call.open();
  const clouds: Record<string, PointCloud> = {};
  for (const [name, read] of readers) clouds[name] = await selected(call, await read(), where);
  return clouds;
}

export async function openCloud(
  call: Call,
  given: unknown,
  where: string | undefined,
  dimensions?: Dimensions,
): Promise<PointCloud> {
  return (await openClouds(call, { "the cloud": given }, where, dimensions))["the cloud"];
}

export function isInBatches(given: unknown): given is PointBatches {
  return isRecord(given) && Symbol.asyncIterator in given;
}

/** A whole cloud is one batch. There is at least one, and each is lent until the next is asked for. */
export async function* openBatches(
  call: Call,
  given: unknown,
  where: string | undefined,
  dimensions?: Dimensions,
): AsyncGenerator<PointCloud> {
  if (!isInBatches(given)) return yield openCloud(call, given, where, dimensions);
  await call.open();
  let form: string | undefined;
  for await (const each of given) {
    throwIfAborted(call.signal);
    // A call of its own, since a call remembers every array that it has accepted.
    const batch = await operation("batch", { device: call.device, signal: call.signal }, [], (own) =>
      openCloud(own, each, where, dimensions),
    );
    form ??= formOf(batch);
    if (formOf(batch) !== form)
      fail(
        "INVALID_ARGUMENT",
        `All batches must have the same columns and types, but one has ${form} and another ${formOf(batch)}.`,
      );
    yield batch;
  }
  if (!form) fail("INVALID_ARGUMENT", "There are no batches. For no points, give an empty one.");
}

function formOf({ shape, dtype, attributes }: PointCloud): string {
  const others = Object.entries(attributes).map(([name, values]) => `${name} (${dtypeOf(values)})`);
  return [`${shape[1]} ${dtype} coordinates`, ...others.sort()].join(", ");
}

async function selected(call: Call, cloud: PointCloud, where: string | undefined): Promise<PointCloud> {
  if (where === undefined) return cloud;
  const [{ names }, columns] = [userFormula(where), [...columnsOf(cloud)]];
  const used = columns.filter(([name]) => names.has(name));
  // The others are never read. They let a misspelt name be answered with the right one.
  const offered = new Map(
    [...used, ...columns.filter((each) => !used.includes(each))].slice(
      0,
      Math.max(used.length, LIMITS.fields),
    ),
  );
  const inputs = Object.fromEntries([...offered].map(([name, column]) => [name, sourceOf(column)]));
  // Rounding to float32 would move points across a boundary.
  const fits = call.backend.target.has64Bit || used.every(([, { data }]) => byteSize(dtypeOf(data)) < 8);
  const marks = await map(inputs, where, {
    dtype: "uint8",
    device: fits ? call.device : "wasm",
    signal: call.signal,
  });
  const { data } = await marks.read().finally(() => marks.dispose());
  return takeRows(cloud, markedRows(data));
}

function sourceOf(column: Column): ArraySource | Column["data"] {
  const { data, step } = column;
  if (step === 1) return data;
  return {
    shape: [data.length / step],
    dtype: dtypeOf(data),
    readRegion: async (_, into) => copyInto(into, valuesOf(column)),
  };
}
