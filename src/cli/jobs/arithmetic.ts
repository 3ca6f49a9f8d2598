// `nearfield map` and `nearfield reduce`, in memory or as jobs.
import { rmdirSync, rmSync } from "node:fs";
import { map } from "../../arrays/map.ts";
import type { DType } from "../../core/dtypes.ts";
import { broadcastShapes, checkAxes, formatShape, sameShape } from "../../core/shapes.ts";
import type { HostArray } from "../../core/source.ts";
import { device as openDevice } from "../../devices/device.ts";
import { type AxisNames, axisNamed } from "../../indexing/parse.ts";
import { isUrl } from "../../jobs/job.ts";
import { REDUCERS, withoutAxes } from "../../jobs/kinds/reduce.ts";
import { emptyFolder } from "../../jobs/output.ts";
import { findPlace } from "../../zarr/location.ts";
import { isNumber, splitNamed } from "../flags.ts";
import { distinct, parseParams } from "../formulas.ts";
import { type InputArray, readArray, readFields, soleArray } from "../inputs.ts";
import { checkArrayOutput, checkDistinct, writeOutputs } from "../outputs.ts";
import { formatStatistics, statisticsOf } from "../statistics.ts";
import { printResult } from "../terminal.ts";
import type { AnyView } from "../zarr/inputs.ts";
import {
  type ArrayFlags,
  allows,
  decodedInput,
  findArray,
  inputObstacle,
  isUnfinished,
  outputObstacle,
  outputOf,
  runsAsJob,
  workFolder,
} from "./arrays.ts";
import { execute, executeAndReport } from "./execute.ts";
import { findNamed } from "./stepping.ts";

interface MapFlags extends ArrayFlags {
  readonly formula: string;
  readonly param?: string[];
  readonly dtype?: DType;
}

interface ReduceFlags extends ArrayFlags {
  readonly axes?: string[];
  readonly keepDims?: boolean;
  readonly skipNan?: boolean;
  readonly ddof?: number;
}

const MOST_PRINTED = 100;

/** Writes a result that is in memory, and prints its values if they are few. */
async function deliver(
  name: string,
  result: HostArray & { dtype: DType },
  origin: AnyView | undefined,
  flags: ArrayFlags,
): Promise<void> {
  const { output: paths = [] } = flags;
  const { data, shape, dtype } = result;
  checkDistinct(paths);
  for (const path of paths) await checkArrayOutput(path, { [name]: { shape, dtype, origin } }, flags);
  await writeOutputs(
    paths.map((path) => ({ path, arrays: { [name]: result }, origins: { [name]: origin } })),
    flags,
  );
  const values = data.length <= MOST_PRINTED ? Array.from<number | bigint>(data) : undefined;
  const statistics = statisticsOf(data);
  printResult(flags.json, { shape, dtype, ...statistics, values, outputs: paths }, [
    `${name}: ${formatShape(shape)} ${dtype}`,
    values ? values.join("  ") : formatStatistics(statistics),
    ...paths.map((path) => `wrote ${path}`),
  ]);
}

export async function runMap(inputs: readonly string[], flags: MapFlags): Promise<void> {
  const { formula, dtype } = flags;
  const options = { params: parseParams(flags.param), dtype };
  const sources = inputs.map(splitNamed);
  if (allows(flags, inputObstacle(sources.map(({ value }) => value)) ?? outputObstacle(flags))) {
    const found = Object.entries(await findNamed(inputs, { ...flags, dtype: undefined }, "x"));
    const views = found.map(([, { view }]) => view);
    if (
      await runsAsJob(
        flags,
        found.map(([, array]) => array),
        3,
      )
    ) {
      const shape = broadcastShapes(views.map((view) => view.shape)) ?? views[0].shape;
      const output = outputOf(flags, {
        data: { shape, origin: views.find((view) => sameShape(view.shape, shape)) },
      });
      const named = Object.fromEntries(
        found.map(([name, array]) => [name, decodedInput(array, { ...flags, dtype: undefined })]),
      );
      return executeAndReport(
        { kind: "map", inputs: named, options: { ...options, formula }, output },
        flags,
        `map of ${formatShape(shape)}`,
        { shape },
      );
    }
  }
  const device = await openDevice(flags.device, { threads: flags.threads });
  const entries: [string, InputArray][] = [];
  for (const [n, { name, value }] of sources.entries()) {
    const dataset = await readFields(value, { ...flags, dtype: undefined }, device, {
      isMain: n === 0,
      isSole: name !== undefined,
    });
    if (name === undefined && dataset.isNamed) entries.push(...Object.entries(dataset.arrays));
    else entries.push([name ?? "x", soleArray(value, dataset)]);
  }
  using result = await map(distinct("input", entries, " Name each, as in a=one.npy b=two.npy."), formula, {
    ...options,
    device,
  });
  const like = entries.find(([, { shape }]) => sameShape(shape, result.shape))?.[1].origin;
  return deliver("data", { ...(await result.read()), dtype: result.dtype }, like, flags);
}

function reduceOptions(
  flags: ReduceFlags,
  rank: number,
  names: AxisNames,
): { axes: number[]; keepDims?: boolean } {
  const given = flags.axes?.map((axis) => (isNumber(axis) ? Number(axis) : axisNamed(axis, names)));
  const axes = checkAxes(given ?? Array.from({ length: rank }, (_, axis) => axis), rank);
  return {
    axes,
    keepDims: flags.keepDims,
    ...(flags.skipNan && { skipNaN: true }),
    ...(flags.ddof !== undefined && { ddof: flags.ddof }),
  };
}

/** False if it is to run in memory. */
async function reduceAsJob(reduction: string, source: string, flags: ReduceFlags): Promise<boolean> {
  if (!allows(flags, inputObstacle([source]))) return false;
  const found = await findArray(source, flags);
  if (!(await runsAsJob(flags, [found], 2))) return false;
  const options = reduceOptions(flags, found.view.shape.length, found.view.dimensionNames);
  const origin = await withoutAxes(found.view, options.axes, options.keepDims === true);
  const { shape } = origin;
  const job = {
    kind: "reduce",
    inputs: { values: decodedInput(found, flags) },
    options: { ...options, reduction },
  } as const;
  if (!outputObstacle(flags)) {
    const output = outputOf(flags, { [reduction]: { shape, origin } });
    await executeAndReport({ ...job, output }, flags, `${reduction}: ${formatShape(shape)}`, { shape });
    return true;
  }
  // Any other output is made from a Zarr array in the work folder.
  for (const path of flags.output ?? [])
    await checkArrayOutput(path, { [reduction]: { shape, dtype: "float64", origin } }, flags);
  const folder = workFolder(flags, job);
  const output = `${folder}/nearfield-result.zarr`;
  if (
    !(await execute(
      { ...job, output },
      { ...flags, overwrite: flags.overwrite || !(await isUnfinished(output)) },
    ))
  )
    return true;
  await deliver(reduction, await readArray(output, { raw: true }), origin, flags);
  await emptyFolder(await findPlace(output, {}));
  if (!isUrl(folder)) rmSync(output, { recursive: true });
  if (flags.work === undefined && !isUrl(folder)) rmdirSync(folder);
  return true;
}

export async function runReduce(reduction: string, source: string, flags: ReduceFlags): Promise<void> {
  if (await reduceAsJob(reduction, source, flags)) return;
  const device = await openDevice(flags.device, { threads: flags.threads });
  const array: InputArray = soleArray(source, await readFields(source, flags, device, { isSole: true }));
  const options = reduceOptions(flags, array.shape.length, array.origin?.dimensionNames ?? []);
  using result = await REDUCERS[reduction](array, { ...options, device });
  const origin = array.origin && (await withoutAxes(array.origin, options.axes, options.keepDims === true));
  return deliver(reduction, { ...(await result.read()), dtype: result.dtype }, origin, flags);
}
