// Plans a reduction: one pass over the data, then passes over its partial states until one is left for each output.

import { byteSize } from "../../../core/dtypes.ts";
import { ceilDiv } from "../../../core/numbers.ts";
import { mergeAxes, type Shape, sizeOf, stridesOf } from "../../../core/shapes.ts";
import type { Launch } from "../../devices/backend.ts";
import { type Bindings, launchOf } from "../../memory/programs.ts";
import { bytesOf, type Resident } from "../../memory/storage.ts";
import type { Workspace } from "../../memory/workspace.ts";
import type { Accumulator } from "./accumulators.ts";
import { acrossOutputs, alongRuns, OUTPUT_TILE, type PassLayout, RUN_LANES } from "./cores.ts";

/** Positions folded one after another before states are merged. Short blocks keep sums accurate and tasks brief. */
export const RUN_BLOCK = 8192;
export const OUTPUT_BLOCK = 256;

export interface Reduction {
  readonly accumulator: Accumulator;
  readonly source: Resident;
  readonly axes: readonly number[];
  readonly target: Resident;
  /** The mean of each output's group, as float64. */
  readonly centres?: Resident;
  readonly divisor?: number;
}

interface Walk {
  readonly shape: Shape;
  readonly strides: Shape;
}

export async function runReduction(
  call: Workspace,
  { accumulator, source, axes, target, centres, divisor = 0 }: Reduction,
): Promise<void> {
  const onGpu = call.backend.target.schedule === "groups";
  const outputs = sizeOf(target.shape);
  if (outputs === 0) return;
  const launches: Launch[] = [];
  let input = source;
  let kept = walkOver(source.shape, (axis) => !axes.includes(axis));
  let reduced = walkOver(source.shape, (axis) => axes.includes(axis));

  for (let first = true; input !== target; first = false) {
    const count = sizeOf(reduced.shape);
    const reducesRuns = count !== 1 && reduced.strides.at(-1) === 1 && (first || accumulator.words === 1);
    const along = !onGpu && (reducesRuns || count === 0);
    const block = along ? RUN_BLOCK : OUTPUT_BLOCK;
    const parts = Math.max(1, ceilDiv(count, block));
    const output =
      parts === 1 ? target : await call.allocate([parts, accumulator.words, outputs], accumulator.dtype);
    const layout: PassLayout = {
      accumulator,
      input: first ? source.dtype : undefined,
      output: parts === 1 ? target.dtype : undefined,
      centred: first && centres !== undefined,
      keptRank: kept.shape.length,
      reducedRank: reduced.shape.length,
      reducesRuns,
    };
    const key = `reduce ${along} ${accumulator.key} ${accumulator.dtype} ${Object.values(layout).slice(1)}`;
    const program = await call.program(key, () => ({
      name: accumulator.key.split(" ")[0],
      dtype: accumulator.dtype,
      lanes: along ? RUN_LANES : undefined,
      body: (k) => (along ? alongRuns : acrossOutputs)(k, layout),
    }));

    const rowLength = kept.shape[kept.shape.length - 1];
    const tilesInRow = ceilDiv(rowLength, along || onGpu ? 1 : OUTPUT_TILE);
    const tiles = (outputs / rowLength) * tilesInRow;
    const bindings: Bindings = {
      source: input.storage,
      target: output.storage,
      centres: (centres ?? input).storage,
      keptShape: kept.shape,
      keptStrides: kept.strides,
      reducedShape: reduced.shape,
      reducedStrides: reduced.strides,
      counts: [count, outputs, parts, block],
      tiles: [tilesInRow, tiles],
      divisor: !call.backend.target.has64Bit
        ? [Math.fround(divisor), divisor - Math.fround(divisor)]
        : [divisor],
    };
    const cost =
      10 + Math.min(block, count) * Math.max(along ? 0 : 2, ((outputs / tiles) * byteSize(input.dtype)) / 20);
    launches.push(
      launchOf(program, bindings, { size: parts * tiles, cost, bytes: bytesOf(input) + bytesOf(output) }),
    );

    input = output;
    kept = { shape: [outputs], strides: [1] };
    reduced = { shape: [parts], strides: [accumulator.words * outputs] };
  }
  await call.run(launches);
}

function walkOver(shape: Shape, includes: (axis: number) => boolean): Walk {
  const only = (list: Shape): number[] => list.filter((_, axis) => includes(axis));
  const merged = mergeAxes(only(shape), [only(stridesOf(shape))]);
  return { shape: merged.shape, strides: merged.strides[0] };
}
