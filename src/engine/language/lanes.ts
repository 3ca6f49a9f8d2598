// Moving values between lanes and scattered places in memory.
import { times } from "../../core/numbers.ts";
import type { Builder } from "./builder.ts";
import { Span } from "./control.ts";
import { f } from "./functions.ts";
import { bitsOf, type Value } from "./ir.ts";
import type { KernelArray } from "./memory.ts";
import { recorder } from "./recorder.ts";
import type { Operand } from "./values.ts";

/** `condition`, in the lanes that the span has. */
export function inSpan({ mask }: Span, condition: Operand = true): Value {
  return f`${mask ?? true} && ${condition}`;
}

/** The other lanes read element 0, which even an empty array has room for. */
export function loadWhere(array: KernelArray, positions: Value, wanted: Value): Value {
  return array.load(f`${wanted} ? ${positions} : 0`);
}

/** Runs `body` on the scalars of each lane that is wanted. One loop over the set bits spares a branch for each lane. */
export function forLanes(
  k: Builder,
  wanted: Value,
  vectors: readonly Value[],
  body: (scalars: Value[]) => void,
): void {
  if (k.lanes === 1) {
    k.if(wanted, () => body([...vectors]));
    return;
  }
  const spilled = vectors.map((vector) => {
    const lanes = k.privateArray(vector.type as KernelArray["dtype"], k.lanes);
    lanes.store(k.span(0), vector);
    return lanes;
  });
  forSetBits(k, f`bitmask(${wanted})`, (lane) => body(spilled.map((lanes) => lanes.load(lane))));
}

/** Runs `body` on the place of each bit that is set, from the lowest. */
export function forSetBits(k: Builder, bits: Operand, body: (place: Value) => void): void {
  const left = k.variable(bits);
  k.while(
    () => f`${left} != 0`,
    () => {
      body(f`index(ctz(${left}))`);
      left.set(f`${left} & (${left} - 1)`);
    },
  );
}

/** Each lane's int32 added to those of the lanes before it. */
export function runningSums(k: Builder, vector: Value): Value {
  let sums = k.splat(vector);
  for (let gap = 1; gap < k.lanes; gap *= 2) {
    const movedUp = times(k.lanes, (lane) => k.lanes + lane - gap);
    sums = f`${sums} + ${k.shuffle(k.splat(f`int32(0)`), sums, movedUp)}`;
  }
  return sums;
}

/** Lane `n` of result `m` is lane `m` of vector `n`. Each stage is one instruction for a vector on most processors. */
export function transpose(k: Builder, vectors: readonly Value[]): Value[] {
  const { lanes } = k;
  const stage = (
    from: readonly Value[],
    apart: number,
    pick: (lane: number, upper: number) => number,
  ): Value[] =>
    from.map((_, n) =>
      k.shuffle(
        from[n & ~apart],
        from[n | apart],
        times(lanes, (lane) => pick(lane, n & apart)),
      ),
    );
  const swapBlocks = (from: readonly Value[], size: number): Value[] =>
    stage(from, size, (lane, upper) => (lane & size ? lanes : 0) + (lane & ~size) + upper);
  // Halves go first, so that none of the work on the upper ones is done if only the first few results are used.
  const least = lanes >= 4 && bitsOf(vectors[0].type) === 32 ? 4 : 1;
  let result = [...vectors];
  for (let size = lanes / 2; size >= least; size /= 2) result = swapBlocks(result, size);
  if (least === 1) return result;
  const woven = stage(
    result,
    1,
    (lane, upper) => (lane & 1) * lanes + (lane & ~3) + 2 * upper + ((lane >> 1) & 1),
  );
  const quads = swapBlocks(woven, 2);
  return quads.map((_, n) => quads[(n & ~3) + 2 * (n & 1) + ((n >> 1) & 1)]);
}

/** Adds two float64 to the neighbouring elements at `at` and after it, as one vector of two lanes. It is for cores. */
export function addToPair(array: KernelArray, at: Value, first: Value, second: Value): void {
  const [pair, amounts] = [
    new Span(at, undefined, 2),
    recorder().pure({ op: "pack" }, "float64", 2, [first, second]),
  ];
  array.store(pair, f`${array.load(pair)} + ${amounts}`);
}
