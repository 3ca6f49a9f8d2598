import { describe, expect, test } from "vitest";
import { launcher, run, typed } from "../../dist/engine/memory/launch.js";
import { devices } from "../support/devices.ts";
import { f, onDevice } from "./support.ts";

const WORK = { size: 2, cost: 1 };

/** Evaluates a polynomial, with as many terms as it is given. */
const polynomial = (x, terms, y) => ({
  name: "test polynomial",
  inputs: { x, of: { terms: typed("float32", terms) } },
  outputs: { y },
  body: (k, { x, of, y }) =>
    k.items((at) =>
      y.store(
        at,
        of.terms.reduce((sum, term) => f`${sum} * ${x.load(at)} + ${term}`),
      ),
    ),
});

describe.each(devices)("launch on $name", (device) => {
  test("other types or numbers of arguments make another kernel", () =>
    onDevice(device, async (call, { upload, read }) => {
      const y = await call.allocate([2], "float32");
      for (const [x, terms, expected] of [
        [Float32Array.of(1, 2), [2, 0.5], [2.5, 4.5]],
        [Float32Array.of(1, 2), [1, 2, 0.5], [3.5, 8.5]],
        [Int32Array.of(1, -2), [1, 2, 0.5], [3.5, 0.5]],
        [Float32Array.of(1, 2), [3, 0.5], [3.5, 6.5]],
      ]) {
        await run(call, { ...polynomial(await upload(x), terms, y), ...WORK });
        expect(Array.from(await read(y))).toEqual(expected);
      }
    }));

  test("a change holds for one launch, and must keep the types", () =>
    onDevice(device, async (call, { upload, read }) => {
      const x = await upload(Float32Array.of(1, 2));
      const [y, z] = await call.allocateLike([x, x]);
      const again = await launcher(call, polynomial(x, [2, 0.5], y));
      await call.run([again(WORK, { y: z, of: { terms: typed("float32", [0, 7]) } }), again(WORK)]);
      expect([...(await read(y)), ...(await read(z))]).toEqual([2.5, 4.5, 7, 7]);
      expect(() => again(WORK, { of: { terms: typed("float32", [1]) } })).toThrow(/type of "of"/);
      expect(() => again(WORK, { y: { ...z, dtype: "int32" } })).toThrow(/type of "y"/);
    }));
});
