// Walks a short run of elements in each lane. Rows differ in length, so a loop for each would mispredict its end every
// time. Instead a vector is loaded from the start of each lane's run, and the square is transposed, which gives first
// elements, second elements and so on. Each lane still meets its elements in order, so no result depends on the width.

import { byteSize, type DType } from "../../../core/dtypes.ts";
import { clamp, times } from "../../../core/numbers.ts";
import type { Builder } from "../../language/builder.ts";
import type { Span } from "../../language/control.ts";
import { f } from "../../language/functions.ts";
import type { Target, Value } from "../../language/ir.ts";
import { transpose } from "../../language/lanes.ts";
import type { KernelArray, Position } from "../../language/memory.ts";
import type { Operand } from "../../language/values.ts";

export interface Runs {
  /** Vectors of int32. */
  readonly start: Value;
  readonly length: Value;
  /** One lane of `start`, straight from memory. Without it the elements are gathered, which takes less code. */
  readonly startOf?: (lane: number) => Value;
  /** The length of the arrays that are read. */
  readonly limit: Value;
  /** From `planSweep`. */
  readonly eager: number;
  /** Take the eager steps and no more. */
  readonly stopsEarly?: boolean;
}

/** `local` counts from the start of the run. Lanes that are not `inside` theirs hold anything. */
export type Step = (values: Value[], inside: Value, local: Operand) => void;

/** The lanes for a kernel that sweeps, and the steps that it takes before it asks whether any run is longer. */
export function planSweep(
  { vectorBytes }: Target,
  dtype: DType,
  meanLength: number,
): { lanes: number; eager: number } {
  if (vectorBytes === 0) return { lanes: 1, eager: 0 };
  const lanes = clamp(vectorBytes / Math.max(4, byteSize(dtype)), 4, 8);
  return { lanes, eager: meanLength < 1.5 ? 3 : 8 };
}

/** `read` works element by element on what it loads at a position. */
export function sweep(k: Builder, runs: Runs, read: (at: Position) => Value[], step: Step): void {
  const { start, length, startOf, limit, eager, stopsEarly } = runs;
  const { lanes } = k;
  const from = (first: number, stride: number, body: (local: Value) => void): void => {
    const local = k.variable(first, "int32");
    k.while(
      () => f`any(${local} < ${length}) && (${!stopsEarly} || ${local} < ${eager})`,
      () => {
        body(local.get());
        local.set(f`${local} + ${stride}`);
      },
    );
  };
  const gathered = (): void =>
    from(0, 1, (local) => {
      const inside = lanes === 1 ? f`true` : f`${local} < ${length}`;
      step(read(f`${inside} ? ${start} + ${local} : 0`), inside, local);
    });
  if (lanes === 1 || !startOf) {
    gathered();
    return;
  }

  const square = (
    positionOf: (lane: number) => Value,
    count: number,
    localAt: (n: number) => Operand,
  ): void => {
    const loaded = times(lanes, (lane) => read(k.span(positionOf(lane))));
    const columns = loaded[0].map((_, column) =>
      transpose(
        k,
        loaded.map((values) => values[column]),
      ),
    );
    for (let n = 0; n < count; n++)
      step(
        columns.map((steps) => steps[n]),
        f`${localAt(n)} < ${length}`,
        localAt(n),
      );
  };
  const transposed = (): void => {
    for (let first = 0; first < eager; first += lanes)
      square(
        (lane) => f`index(${startOf(lane)}) + ${first}`,
        Math.min(lanes, eager - first),
        (n) => first + n,
      );
    if (stopsEarly) return;
    from(eager, lanes, (local) => {
      const positions = f`${start} + min(${local}, ${length})`;
      square(
        (lane) => k.lane(positions, lane),
        lanes,
        (n) => f`${k.splat(local)} + ${n}`,
      );
    });
  };
  k.if(f`any(${start} + ${length} > int32(${limit} - ${Math.max(lanes, eager)}))`, gathered, transposed);
}

/** A vector of rows as runs to sweep. Those that the row mask drops are empty. */
export function rowRuns(
  k: Builder,
  { offsets, rowMask, limit }: { offsets: KernelArray; rowMask?: KernelArray; limit: Value },
  at: Span,
  eager: number,
): Runs {
  const start = offsets.load(at);
  const length = f`${rowMask?.load(at) ?? true} ? ${offsets.load(at.plus(1))} - ${start} : 0`;
  const startOf = (lane: number): Value => offsets.load(f`${at.start} + ${lane}`);
  return { start, length, limit, eager, startOf: at.mask || k.lanes === 1 ? undefined : startOf };
}
