// Reductions in which the values of one result do not fit a task. In memory they are added in blocks of a fixed length,
// and then the blocks' sums are. Tasks keep to the same blocks, and so give the same bits.

import { isFloat, newTypedArray, type TypedArray, viewAs } from "../../core/dtypes.ts";
import { ceilDiv, clamp } from "../../core/numbers.ts";
import { type Shape, sizeOf, stridesOf } from "../../core/shapes.ts";
import type { HostArray, Region } from "../../core/source.ts";
import { max, min, sum } from "../../engine/arrays/reduce.ts";
import { reduceFormula } from "../../engine/arrays/reduce-formula.ts";
import type { StdOptions } from "../../engine/arrays/reduction.ts";
import { OUTPUT_BLOCK, RUN_BLOCK } from "../../engine/primitives/fold/cores.ts";
import type { Facts } from "../../tasks/plan.ts";
import { grainOf } from "../../zarr/copy.ts";
import type { AnyView } from "../../zarr/variables.ts";
import type { ZarrView } from "../../zarr/view.ts";
import type { Context, StageWork } from "../kind.ts";
import type { Lane } from "../lane.ts";
import { bytesPerCell, CHUNKS_PER_THREAD, chunkBytesOf, refuseBudget } from "../tiling.ts";

export interface Reduction {
  readonly view: ZarrView;
  readonly axes: readonly number[];
  readonly reduction: string;
  readonly options: StdOptions;
  readonly target: AnyView;
}

/** For each block and result: the sum, or the bits of the extreme; and the count of values, if NaN is skipped. */
type Partials = readonly Float64Array[];

const MOST_TASK_CELLS = 2 ** 24;

/** The boxes that hold positions `first` to `end` of an array in C order. */
function* boxesBetween(shape: Shape, first: number, end: number): Generator<Region> {
  const strides = stridesOf(shape);
  for (let at = first; at < end; ) {
    const start = strides.map((stride, axis) => Math.floor(at / stride) % shape[axis]);
    const axis = strides.findIndex((stride) => at % stride === 0 && at + stride <= end);
    const count = Math.min(shape[axis] - start[axis], Math.floor((end - at) / strides[axis]));
    yield { start, shape: shape.map((extent, n) => (n < axis ? 1 : n === axis ? count : extent)) };
    at += count * strides[axis];
  }
}

/** Undefined if a kept axis lies between the reduced ones, where a block is no run of the array. */
export function inBlocks(
  { budget, trial }: Context,
  { view, axes, reduction, options, target }: Reduction,
): StageWork[] | undefined {
  const long = axes.filter((axis) => view.shape[axis] > 1);
  const [low, high] = [Math.min(...long), Math.max(...long) + 1];
  // The array is taken as [groups, count, width], and the middle axis is reduced.
  const [groups, count, width] = [
    view.shape.slice(0, low),
    view.shape.slice(low, high),
    view.shape.slice(high),
  ].map(sizeOf);
  if (long.length === 0 || groups * width !== target.size) return undefined;
  const block = width === 1 ? RUN_BLOCK : OUTPUT_BLOCK;
  const extreme = reduction === "min" ? min : reduction === "max" ? max : undefined;
  const skipNaN = options.skipNaN === true && isFloat(view.dtype);
  const counts = skipNaN && !extreme && reduction !== "sum";

  const [parts, wholeParts] = [ceilDiv(count, block), Math.floor(count / block)];
  const fixed = CHUNKS_PER_THREAD * chunkBytesOf(view) + 48 * parts * width + 64 * target.size;
  const blockBytes = block * width * (3 * bytesPerCell(view) + 9);
  if (fixed + blockBytes > budget.memory) refuseBudget(budget, fixed + blockBytes, "this reduction");
  const room = Math.min((budget.memory - fixed) / blockBytes, MOST_TASK_CELLS / block / width);
  // A task that ends where a row of chunks does decodes none of them twice.
  const row = (grainOf(view)[low] * count) / view.shape[low] / block;
  const each = clamp(Math.floor(Number.isInteger(row) && room >= row ? room - (room % row) : room), 1, parts);
  // A last block that is short is a task of its own.
  const fullTasks = ceilDiv(wholeParts, each);
  const tasksInGroup = fullTasks + parts - wholeParts;

  const fold = async (values: HostArray, lane: Lane, centres?: HostArray): Promise<Partials> => {
    const total = async (formula?: string): Promise<Float64Array> => {
      const arrays = { x: values, ...(centres && { centre: centres }) };
      const dtype = lane.call.device.info.float64 ? "float64" : "float32";
      using sums = await (formula === undefined
        ? sum(values, { ...lane.call, axes: 1, skipNaN })
        : reduceFormula("sum", arrays, formula, { ...lane.call, axes: 1, dtype }));
      return (await sums.read()).data as Float64Array;
    };
    if (extreme) {
      using found = await extreme(values, { ...lane.call, axes: 1, skipNaN });
      using one = await extreme(found, { ...lane.call, axes: 0, skipNaN });
      return [packed((await one.read()).data)];
    }
    const deviation = `${skipNaN ? "isNaN(x) ? 0 : " : ""}(x - centre) ** 2`;
    return [await total(centres && deviation), ...(counts ? [await total("!isNaN(x)")] : [])];
  };

  /** Values of any type, as float64 with the same bytes. */
  const packed = (data: TypedArray): Float64Array => {
    const words = new Float64Array(ceilDiv(data.byteLength, 8));
    new Uint8Array(words.buffer).set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
    return words;
  };
  const unpacked = (words: Float64Array, length: number): TypedArray =>
    viewAs(view.dtype, words.buffer, 0, length);

  /** The results of one group. Sums and counts lie side by side, as the states of a reduction in memory do. */
  const merge = async (tasks: readonly Partials[], ddof: number): Promise<TypedArray> => {
    if (extreme) {
      const data = newTypedArray(view.dtype, tasks.length * width);
      for (const [n, [words]] of tasks.entries())
        (data as Float64Array).set(unpacked(words, width) as Float64Array, n * width);
      using found = await extreme(
        { data, shape: [tasks.length, width] },
        { device: trial, axes: 0, skipNaN },
      );
      return (await found.read()).data;
    }
    // A lone result is folded in lanes, but one of several is not, so that gets a column of zeros beside it.
    const words = Math.max(tasks[0].length, groups > 1 ? 2 : 1);
    const data = new Float64Array(parts * words * width);
    let part = 0;
    for (const partials of tasks)
      for (let from = 0; from < partials[0].length; from += width, part++)
        for (const [word, values] of partials.entries())
          data.set(values.subarray(from, from + width), (part * words + word) * width);
    using sums = await sum({ data, shape: [parts, words * width] }, { device: trial, axes: 0 });
    const totals = (await sums.read()).data;
    return totals.slice(0, width).map((total, n) => {
      const divisor = (counts ? totals[width + n] : count) - ddof;
      return reduction === "sum" ? total : divisor > 0 ? total / divisor : NaN;
    });
  };

  const sweep = (name: string, isDeviation: boolean): StageWork<Partials> => ({
    stage: {
      name,
      tasks: groups * tasksInGroup,
      readBytes: view.size * bytesPerCell(view),
      writtenBytes: 0,
      memory: Math.ceil(fixed + each * blockBytes),
      lanes: 2,
    },
    laneBytes: each * block * width * bytesPerCell(view),
    async run(task, lane, facts) {
      const [group, n] = [Math.floor(task / tasksInGroup), task % tasksInGroup];
      const first = (n < fullTasks ? n * each : wholeParts) * block;
      const length = n < fullTasks ? Math.min(each, wholeParts - n * each) * block : count - first;
      const [data, start] = [lane.take(view.dtype, length * width), (group * count + first) * width];
      let filled = 0;
      for (const box of boxesBetween(view.shape, start, start + data.length))
        filled += (await lane.read(view, box, data.subarray(filled, filled + sizeOf(box.shape)))).data.length;
      const shape = [ceilDiv(length, block), Math.min(block, length), width];
      const centres = isDeviation
        ? (facts.values as Float64Array).slice(group * width, (group + 1) * width)
        : undefined;
      return lane.compute(shape, () =>
        fold({ data, shape }, lane, centres && { data: centres, shape: [width] }),
      );
    },
    async close(results) {
      const values = newTypedArray(extreme ? view.dtype : "float64", target.size) as Float64Array;
      let [tasks, filled] = [[] as Partials[], 0];
      for await (const partials of results) {
        if (tasks.push(partials) < tasksInGroup) continue;
        const merged = await merge(tasks, isDeviation ? (options.ddof ?? 0) : 0);
        values.set(merged as Float64Array, filled);
        [tasks, filled] = [[], filled + width];
      }
      return { values: packed(isDeviation ? values.map(Math.sqrt) : values) };
    },
  });

  const store: StageWork = {
    stage: {
      name: "store",
      tasks: 1,
      readBytes: 0,
      writtenBytes: target.size * bytesPerCell(target),
      memory: fixed,
      lanes: 1,
    },
    laneBytes: 0,
    async run(_, lane, { values }: Facts) {
      const data = extreme ? unpacked(values as Float64Array, target.size) : (values as Float64Array);
      await lane.write(target, { start: target.shape.map(() => 0), shape: target.shape }, data);
    },
  };
  return reduction === "std"
    ? [sweep("mean", false), sweep("deviation", true), store]
    : [sweep(reduction, false), store];
}
