// Scattered points gathered into a map. Sums do not depend on the order in which tasks run.

import type { FloatType } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { ceilDiv } from "../../core/numbers.ts";
import { checkShape, formatShape, sameShape, sizeOf } from "../../core/shapes.ts";
import type { ArrayInput } from "../../core/source.ts";
import type { Bundle } from "../../engine/arrays/bundle.ts";
import type { Call } from "../../engine/arrays/call.ts";
import { load } from "../../engine/arrays/elementwise.ts";
import type { NDArray } from "../../engine/arrays/ndarray.ts";
import { producing } from "../../engine/arrays/results.ts";
import { f } from "../../engine/language/functions.ts";
import { convert } from "../../engine/language/values.ts";
import { run } from "../../engine/memory/launch.ts";
import { bytesOf, type Resident } from "../../engine/memory/storage.ts";
import { readResident, uploadData } from "../../engine/memory/transfer.ts";
import { addWeight, CELL_WORDS, readCell } from "../../engine/primitives/scatter-add/exact-sums.ts";
import { checkGrid, pixelsOf } from "../grid.ts";
import { isMissing } from "../kernels/maps.ts";
import { type GridOptions, pixelsAt } from "../lookups.ts";
import { type Angles, acceptAngles } from "../positions.ts";
import { checkFloatType, realType } from "../results.ts";

export interface BinPointsOptions extends GridOptions {
  /** One for each point. Points whose value is UNSEEN or not finite are left out. */
  readonly values?: ArrayInput;
  /** Of the sums and means. The default is float32 if that holds the values exactly, and float64 otherwise. */
  readonly dtype?: FloatType;
  /** Where the results go. They cannot be inputs, and what they held is replaced. */
  readonly out?: { readonly count?: NDArray; readonly sum?: NDArray; readonly mean?: NDArray };
}

/** A map of points. */
export type PointCounts = Bundle<{
  /** The points in each pixel. */
  count: NDArray<"int32">;
}>;

/** Maps of points that have values. */
export type PointTotals = Bundle<{
  /** The points in each pixel, without those whose value is missing. */
  count: NDArray<"int32">;
  /** Of their values. */
  sum: NDArray<FloatType>;
  /** NaN in a pixel with none. */
  mean: NDArray<FloatType>;
}>;

/** Points between two checks for an abort. */
const STRETCH = 2 ** 20;

/** Counts the points in each pixel, and with `values` sums and averages those. */
export function binPoints(
  angles: Angles,
  options: BinPointsOptions & { readonly values: ArrayInput },
): Promise<PointTotals>;
export function binPoints(angles: Angles, options: BinPointsOptions): Promise<PointCounts>;
export function binPoints(angles: Angles, options: BinPointsOptions): Promise<PointCounts> {
  const parts = options?.values === undefined ? ["count"] : ["count", "sum", "mean"];
  const product = { name: "binPoints", known: ["nside", "order", "values", "dtype"], parts } as const;
  return producing(product, [angles], options, async (call, options, place) => {
    const [grid, positions] = [checkGrid(options.nside, options.order), acceptAngles(call, angles)];
    const given = options.values === undefined ? undefined : call.accept("values", options.values);
    if (given && !sameShape(given.shape, positions.shape))
      fail(
        "SHAPE_MISMATCH",
        `values has shape ${formatShape(given.shape)}, but the points have ${formatShape(positions.shape)}.`,
      );
    const dtype = checkFloatType(options.dtype, given?.dtype ?? "float32");
    const shape = checkShape("The map's shape", [pixelsOf(grid.nside)]);

    await call.open();
    const values = given && (await load(call, given, dtype));
    const [pixels] = await pixelsAt(call, grid, positions, "uint32", call.allocate.bind(call));
    const count = await place(shape, "int32");
    await call.backend.allocator.clear(count.storage.buffer, bytesOf(count));
    const totals = await (call.backend.target.schedule === "groups" ? addAtomically : addInOrder)(
      call,
      pixels,
      values,
      count,
    );
    if (!totals) return;
    const [sum, mean] = [await place(shape, dtype), await place(shape, dtype)];
    await run(call, {
      name: "means of bins",
      dtype: realType(call),
      inputs: { totals, count },
      outputs: { sum, mean },
      size: shape[0],
      cost: 1,
      body: (k, { totals, count, sum, mean }) =>
        k.vectors((span) => {
          const [total, points] = [totals.load(span), count.load(span)];
          sum.store(span, convert(total, dtype));
          mean.store(span, convert(f`${points} > 0 ? ${total} / ${points} : NaN`, dtype));
        }),
    });
  });
}

/** Each thread owns a share of the pixels, and goes through all the points for them. */
async function addInOrder(
  call: Call,
  pixels: Resident,
  values: Resident | undefined,
  count: Resident,
): Promise<Resident | undefined> {
  const totals = values && (await call.allocateZeros([count.shape[0]], "float64"));
  const [points, shares] = [sizeOf(pixels.shape), Math.max(1, call.backend.info.threads)];
  for (let first = 0; first < points; first += STRETCH) {
    const end = Math.min(points, first + STRETCH);
    await run(call, {
      name: "bin points",
      inputs: { pixels, values, first, end, each: ceilDiv(count.shape[0], shares) },
      outputs: { count, totals },
      size: shares,
      cost: 4 * (end - first),
      body: (k, { pixels, values, first, end, each, count, totals }) =>
        k.for(first, end, (point) => {
          const [pixel, value] = [f`index(${pixels.load(point)})`, values?.load(point)];
          const isOwn = f`${pixel} >= ${k.begin} * ${each} && ${pixel} < ${k.end} * ${each}`;
          k.if(f`${isOwn} && !${value ? isMissing(value) : false}`, () => {
            count.store(pixel, f`${count.load(pixel)} + 1`);
            if (totals && value) totals.store(pixel, f`${totals.load(pixel)} + ${value}`);
          });
        }),
    });
  }
  return totals;
}

/** A GPU adds exactly, in long integers, as it does for histograms. */
async function addAtomically(
  call: Call,
  pixels: Resident,
  values: Resident | undefined,
  count: Resident,
): Promise<Resident | undefined> {
  const { shape } = count;
  const cells = values && (await call.allocateZeros([shape[0] * CELL_WORDS], "uint32"));
  await run(call, {
    name: "bin points",
    inputs: { pixels, values },
    outputs: { count, cells },
    size: sizeOf(pixels.shape),
    cost: 40,
    body: (k, { pixels, values, count, cells }) =>
      k.items((point) => {
        const [pixel, value] = [f`index(${pixels.load(point)})`, values?.load(point)];
        k.if(f`!${value ? isMissing(value) : false}`, () => {
          count.atomic("add", pixel, 1);
          if (cells && value) addWeight(k, cells, f`${pixel} * ${CELL_WORDS}`, value);
        });
      }),
  });
  if (!cells) return undefined;
  const words = (await readResident(call.backend, cells)) as Uint32Array;
  const totals = new Float32Array(shape[0]).map((_, pixel) => readCell(words, pixel * CELL_WORDS)[0]);
  return uploadData(call, totals);
}
