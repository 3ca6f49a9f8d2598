// The items of these cases are steps: a multiplication and an addition, or what takes their place.

import { times } from "../../core/numbers.ts";
import { f } from "../../engine/language/functions.ts";
import { run, typed } from "../../engine/memory/launch.ts";
import { uploadData } from "../../engine/memory/transfer.ts";
import {
  type Arithmetic,
  MIN_PLUS,
  MULTIPLY_ADD,
  SQUARED_DISTANCE,
} from "../../engine/primitives/contraction/arithmetic.ts";
import { contractArrays } from "../../engine/primitives/contraction/contraction.ts";
import { type PrimitiveCase, scrambled } from "./case.ts";

const ROOF = "multiply and add";
const TRIPS = 1024;

/** Chains that never leave the registers, and enough of them to hide the wait for each result. */
const MULTIPLY_AND_ADD: PrimitiveCase = {
  name: ROOF,
  roof: ROOF,
  async prepare(held, size) {
    const [chains, length] = [held.backend.target.vectorBytes === 16 ? 12 : 14, Math.ceil(size / 256)];
    const sums = await held.allocate([length], "float32");
    return {
      bytes: 4 * length,
      items: length * chains * TRIPS,
      expected: new Float32Array(length).fill(chains * TRIPS + (chains * (chains - 1)) / 2),
      async run(call) {
        await run(call, {
          name: ROOF,
          inputs: { factor: typed("float32", 1), term: typed("float32", 1), trips: TRIPS },
          outputs: { sums },
          size: length,
          cost: (chains * TRIPS) / 40,
          body: (k, { factor, term, trips, sums }) =>
            k.vectors((span) => {
              const [scale, shift] = [k.splat(factor), k.splat(term)];
              const totals = times(chains, (n) => k.variable(f`${n} * ${shift}`));
              k.for(0, trips, () => {
                for (const total of totals) total.set(f`${total} * ${scale} + ${shift}`);
              });
              sums.store(
                span,
                totals.map((total) => total.get()).reduce((a, b) => f`${a} + ${b}`),
              );
            }),
        });
        return sums;
      },
    };
  },
};

/** Rows repeat with this period, so that a plain loop soon has the whole answer. */
const PERIOD = 17;

/** Of two square matrices of small whole numbers, whose products are exact, so that fusing changes nothing. */
function squares(
  name: string,
  arithmetic: Arithmetic,
  step: (total: number, a: number, b: number) => number,
): PrimitiveCase {
  return {
    name,
    roof: ROOF,
    async prepare(held, size) {
      const side = Math.ceil(4 * Math.cbrt(size));
      const shape = [1, side, side];
      const a = new Float32Array(side * side).map((_, n) => scrambled(n % (PERIOD * side)) >>> 26);
      const b = new Float32Array(side * side).map((_, n) => scrambled(~n) >>> 26);
      const expected = new Float32Array(side * side).fill(arithmetic.initial);
      for (let row = 0; row < side; row++) {
        const line = expected.subarray(row * side, (row + 1) * side);
        if (row >= PERIOD) expected.copyWithin(row * side, (row - PERIOD) * side, (row - PERIOD + 1) * side);
        else
          for (let k = 0; k < side; k++)
            for (let n = 0; n < side; n++) line[n] = step(line[n], a[row * side + k], b[k * side + n]);
      }
      const [left, right] = [await uploadData(held, a, shape), await uploadData(held, b, shape)];
      const target = await held.allocate(shape, "float32");
      return {
        bytes: 12 * side ** 2,
        items: side ** 3,
        expected,
        run: (call) => contractArrays(call, left, right, arithmetic, target).then(() => target),
      };
    },
  };
}

export const CASES: readonly PrimitiveCase[] = [
  MULTIPLY_AND_ADD,
  squares("contraction", MULTIPLY_ADD, (total, a, b) => total + a * b),
  squares("contraction, squared distance", SQUARED_DISTANCE, (total, a, b) => total + (a - b) ** 2),
  squares("contraction, min-plus", MIN_PLUS, (total, a, b) => Math.min(total, a + b)),
];
