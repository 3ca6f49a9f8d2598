/// <reference lib="esnext.disposable" preserve="true" />

import { checkChoice, checkInteger, checkPositive } from "../../core/checks.ts";
import type { FloatType } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { times } from "../../core/numbers.ts";
import type { ProgressHandler } from "../../core/progress.ts";
import { formatShape, type Shape, sameShape, sizeOf } from "../../core/shapes.ts";
import type { ArrayInput } from "../../core/source.ts";
import { type Call, type CallOptions, operation } from "../../engine/arrays/call.ts";
import { load } from "../../engine/arrays/elementwise.ts";
import { type NDArray, resultOf } from "../../engine/arrays/ndarray.ts";
import { producing } from "../../engine/arrays/results.ts";
import { f } from "../../engine/language/functions.ts";
import { forRuns } from "../../engine/language/indexing.ts";
import type { Value } from "../../engine/language/ir.ts";
import { convert, type Operand } from "../../engine/language/values.ts";
import { run } from "../../engine/memory/launch.ts";
import { BLEND_OPTIONS, type BlendOptions } from "../interpolate.ts";
import { Blend } from "../kernels/blend.ts";
import { checkFloatType, realType } from "../results.ts";
import { acceptGrid, type CheckedGrid, type Grid, pointsOf } from "./grids.ts";
import { healpixTable, inverseDistanceTable, latLonTable, type Table } from "./tables.ts";

const REGRID_METHODS = ["bilinear", "inverse-distance"] as const;

export interface RegridderOptions extends CallOptions {
  /** The default is `bilinear`, unless the sources are points or `k` is given. */
  readonly method?: (typeof REGRID_METHODS)[number];
  /** The sources that each target takes by inverse distance; 1, the nearest, by default. */
  readonly k?: number;
  /** Weights go as 1 / (distance in radians + eps); 1e-7 by default. */
  readonly eps?: number;
  /** Follows the search for the nearest sources, which is all that takes long. */
  readonly onProgress?: ProgressHandler;
}

/** Takes fields from one grid to another: `out[q] = Σ weights[q, j] · field[indices[q, j]]`. */
export class Regridder {
  /** @internal */
  constructor(
    /** The last axes of the fields that it takes. */
    readonly sourceShape: Shape,
    /** Flat positions in the source grid. Like `weights`, it has the target grid's shape and then an axis of sources. */
    readonly indices: NDArray<"int32">,
    /** The share of each source. A target outside the source grid has NaN. */
    readonly weights: NDArray<FloatType>,
  ) {}

  /** Any leading axes are kept. */
  apply(field: ArrayInput, options: BlendOptions = {}): Promise<NDArray<FloatType>> {
    const operands = [field, this.indices, this.weights];
    return producing(
      { name: "apply", known: BLEND_OPTIONS },
      operands,
      options,
      async (call, options, place) => {
        const given = call.accept("The field", field);
        const table = [this.indices, this.weights].map((array) => call.accept("The regridder", array));
        const leading = given.shape.slice(0, Math.max(0, given.shape.length - this.sourceShape.length));
        if (!sameShape(given.shape.slice(leading.length), this.sourceShape)) {
          const wanted = `must end in the source grid's ${formatShape(this.sourceShape)}`;
          fail("SHAPE_MISMATCH", `The field has shape ${formatShape(given.shape)}, but ${wanted}.`);
        }
        const [dtype, skipMissing] = [
          checkFloatType(options.dtype, given.dtype),
          options.skipMissing ?? false,
        ];

        await call.open();
        const [source, real] = [await load(call, given, dtype), realType(call)];
        const [indices, weights] = [await load(call, table[0]), await load(call, table[1], real)];
        const [targetShape, taps] = [indices.shape.slice(0, -1), indices.shape[indices.shape.length - 1]];
        const target = await place([...leading, ...targetShape], dtype);
        const unrolled = taps <= 4 ? taps : undefined;
        await run(call, {
          name: "regrid",
          key: `${skipMissing} ${unrolled}`,
          lanes: 1,
          inputs: {
            source,
            indices,
            weights,
            taps,
            sources: sizeOf(this.sourceShape),
            points: sizeOf(targetShape),
          },
          outputs: { target },
          size: sizeOf(target.shape),
          cost: 3 * taps,
          body: (k, { source, target, indices, weights, taps, sources, points }) =>
            forRuns(k.begin, k.end, [points, points], ([map, first], length) =>
              k.for(first, f`${first} + ${length}`, (point) => {
                const blended = (method: "add" | "addQuickly"): Value => {
                  const blend = new Blend(k, real, skipMissing);
                  const take = (tap: Operand): void => {
                    const at = f`${point} * ${unrolled ?? taps} + ${tap}`;
                    // The table is the caller's to write to, so its indices are not trusted.
                    const index = f`index(min(uint32(${indices.load(at)}), uint32(${sources} - 1)))`;
                    blend[method](source.load(f`${map} * ${sources} + ${index}`), weights.load(at));
                  };
                  if (unrolled) times(unrolled, take);
                  else k.for(0, taps, take);
                  return convert(blend.result, dtype);
                };
                const [to, quick] = [f`${map} * ${points} + ${point}`, blended("addQuickly")];
                target.store(to, quick);
                if (!skipMissing) k.if(f`isNaN(${quick})`, () => target.store(to, blended("add")));
              }),
            ),
        });
      },
    );
  }

  /** Frees `indices` and `weights`. */
  dispose(): void {
    this.indices.dispose();
    this.weights.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** Works out once how to take fields between two grids, each HEALPix, lat-lon or scattered points. */
export function regridder(from: Grid, to: Grid, options: RegridderOptions = {}): Promise<Regridder> {
  return operation("regridder", options, ["method", "k", "eps", "onProgress"], async (call, options) => {
    const [readSource, readTarget] = [
      acceptGrid(call, "The source grid", from),
      acceptGrid(call, "The target grid", to),
    ];
    const [source, target] = [await readSource(), await readTarget()];
    if (sizeOf(source.shape) === 0 || sizeOf(source.shape) >= 2 ** 31)
      fail(
        "LIMIT_EXCEEDED",
        `The source grid has ${sizeOf(source.shape)} points, but must have from 1 to ${2 ** 31 - 1}.`,
      );
    await call.open();
    const planner = {
      device: call.backend.target.has64Bit ? call.device : "auto",
      signal: call.signal,
    } as const;
    return operation("regridder", planner, [], async (planning) => {
      await planning.open();
      const table = await tableFor(planning, source, target, options);
      const shape = [...target.shape, table.indices.shape[1]];
      const [indices, weights] = [table.indices, table.weights].map((resident) =>
        resultOf(planning, { ...resident, shape }),
      );
      const held = [call.accept("The indices", indices), call.accept("The weights", weights)];
      indices.dispose();
      weights.dispose();
      const placed = [await load(call, held[0]), await load(call, held[1], realType(call))];
      return new Regridder(source.shape, resultOf(call, placed[0]), resultOf(call, placed[1]));
    });
  });
}

async function tableFor(
  call: Call,
  source: CheckedGrid,
  target: CheckedGrid,
  { method, k, eps, onProgress }: RegridderOptions,
): Promise<Table> {
  const byDistance = source.kind === "points" || k !== undefined;
  if (
    checkChoice("method", method ?? REGRID_METHODS[Number(byDistance)], REGRID_METHODS) === "inverse-distance"
  ) {
    const count = checkInteger("k", k ?? 1, 1, sizeOf(source.shape));
    const [from, to] = [await pointsOf(source, call.device), await pointsOf(target, call.device)];
    return inverseDistanceTable(call, from, to, {
      count,
      eps: checkPositive("eps", eps ?? 1e-7),
      onProgress,
    });
  }
  if (source.kind === "points")
    fail("INVALID_ARGUMENT", 'Scattered points have no cells to be bilinear in. Use "inverse-distance".');
  if (k !== undefined || eps !== undefined)
    fail("INVALID_ARGUMENT", 'k and eps apply only to the method "inverse-distance".');
  const points = await pointsOf(target, call.device);
  return source.kind === "healpix" ? healpixTable(call, source, points) : latLonTable(call, source, points);
}
