import fc from "fast-check";
import { map, max, mean, min, profile, std, sum } from "nearfield";
import { describe, expect, test } from "vitest";
import { reduceFormula } from "../../dist/engine/arrays/reduce-formula.js";
import { broadcast } from "../../dist/engine/memory/strided.js";
import { both, counting, extreme, summing } from "../../dist/engine/primitives/fold/accumulators.js";
import { finiteRangeOf, foldToHost } from "../../dist/engine/primitives/fold/totals.js";
import { expectIdentical, filled, random, ravel, sizeOf, unravel, valuesOf } from "../support/arrays.ts";
import { devices } from "../support/devices.ts";
import { f, onDevice } from "./support.ts";

/** A shape, some of its axes, and a shape that broadcasts to it. */
const layouts = fc
  .array(fc.constantFrom(1, 2, 5, 16, 17, 300, 1025, 8195), { minLength: 1, maxLength: 3 })
  .filter((shape) => sizeOf(shape) < 60_000)
  .chain((shape) =>
    fc.record({
      shape: fc.constant(shape),
      axes: fc.shuffledSubarray([...shape.keys()]),
      smaller: fc.tuple(...shape.map((extent) => fc.constantFrom(1, extent))),
    }),
  );

const REDUCTIONS = { sum, mean, std, min, max };

describe.each(devices)("$name", (device) => {
  const numRuns = device.name === "wasm" ? 60 : 12;

  test("a callback over two sources folds as plain loops do", async () => {
    const property = fc.asyncProperty(layouts, fc.boolean(), ({ shape, axes, smaller }, wantsLeast) =>
      onDevice(device, async (call, { upload }) => {
        const draw = random(sizeOf(shape));
        const [x, y] = [shape, smaller].map((own) =>
          filled(own, () => Math.floor(200 * draw()) - 100, "int32"),
        );
        const kept = shape.map((extent, axis) => (axes.includes(axis) ? 1 : extent));
        const groups = Array.from({ length: sizeOf(kept) }, () => []);
        for (const [n, value] of x.data.entries()) {
          const other = y.data[ravel(unravel(n, shape), smaller)];
          if (value > other) groups[ravel(unravel(n, shape), kept)].push(value * other);
        }

        const elements = {
          key: "products where greater",
          shape,
          sources: [broadcast(await upload(x.data, shape)), broadcast(await upload(y.data, smaller))],
          elementOf: ([a, b]) => ({ values: [f`${a} * ${b}`], live: f`${a} > ${b}` }),
        };
        if (wantsLeast) {
          const job = { accumulator: extreme("min", "int32"), elements, axes };
          const least = groups.map((group) => group.reduce((a, b) => Math.min(a, b + 0), 2 ** 31 - 1));
          expect([...(await foldToHost(call, groups.length, "int32", job))]).toEqual(least);
          return;
        }
        const { target } = call.backend;
        const halves = (state) => [state.slice(0, state.length / 2), state.slice(state.length / 2)];
        const accumulator = both(summing(target), counting(target));
        const job = { accumulator, elements, axes, ending: { key: "halves", resultsOf: halves } };
        expect([...(await foldToHost(call, 2 * groups.length, "float64", job))]).toEqual([
          ...groups.map((group) => group.reduce((a, b) => a + b, 0)),
          ...groups.map((group) => group.length),
        ]);
      }),
    );
    await fc.assert(property, { seed: 1, numRuns, endOnFailure: true });
  });

  test("a finite range leaves out what is masked, not finite or before its start", () =>
    onDevice(device, async (call, { upload }) => {
      const values = new Float32Array(20_000).fill(3);
      values.set([-50, NaN, Infinity, -Infinity, -7, 0.5]);
      values.set([99, 8], 19_998);
      const mask = values.map((value) => Number(value !== 99));
      const arrays = [await upload(values), await upload(mask, undefined, "uint8")];
      const sources = arrays.map((array) => ({ array, strides: [1], offset: 1 }));
      expect(await finiteRangeOf(call, [19_999], sources, false)).toEqual([-7, 8]);
      expect(await finiteRangeOf(call, [19_999], sources, true)).toEqual([0.5, 8]);
      for (const length of [0, 3])
        expect(await finiteRangeOf(call, [length], sources, false)).toEqual([NaN, NaN]);
    }));

  /** A GPU may fuse a product with a sum in one kernel and not in another, so there formulas must round once. */
  const rounded = device.name === "webgpu" ? [] : [["exp(x) * y + sin(x * c)"], ["x / 3 - y", "float64"]];
  const FORMULAS = [
    ["x * y"],
    ["x > y ? NaN : x - y"],
    ["x * y * 1024", "int16"],
    ["x > c", "uint8"],
    ...rounded,
  ];

  async function expectSameAsMap(kind, inputs, [formula, dtype], options) {
    const typing = { params: { c: 0.3 }, dtype, device };
    using mapped = await map(inputs, formula, typing);
    using expected = await REDUCTIONS[kind](mapped, options);
    using fused = await reduceFormula(kind, inputs, formula, { ...options, ...typing });
    expect([fused.shape, fused.dtype]).toEqual([expected.shape, expected.dtype]);
    expectIdentical(await valuesOf(fused), await valuesOf(expected));
  }

  /** Sizes differ so much that any other order of additions would show. */
  function scattered(shapes) {
    const draw = random(7);
    const [x, y] = shapes.map((shape) => filled(shape, () => (draw() - 0.5) * 2 ** (6 - 60 * draw() ** 4)));
    return { x, y };
  }

  test("a formula reduces to the bits of map and then the reduction", async () => {
    const property = fc.asyncProperty(
      layouts,
      fc.constantFrom(...Object.keys(REDUCTIONS)),
      fc.constantFrom(...FORMULAS),
      fc.boolean(),
      ({ shape, axes, smaller }, kind, formula, skipNaN) =>
        expectSameAsMap(kind, scattered([shape, smaller]), formula, { axes, skipNaN }),
    );
    await fc.assert(property, { seed: 2, numRuns, endOnFailure: true });
  });

  test.each([
    { shape: [700, 29], smaller: [29], axes: [0, 1] },
    { shape: [700, 29], smaller: [700, 1], axes: [0, 1] },
    { shape: [9, 2, 101, 11], smaller: [11], axes: [0, 2, 3] },
  ])("broadcasting $smaller to $shape keeps the order of additions", ({ shape, smaller, axes }) =>
    expectSameAsMap("sum", scattered([shape, smaller]), ["x * y"], { axes }),
  );

  test("a formula and its reduction are one launch", async () => {
    const inputs = scattered([[20, 100], [100]]);
    const { result, trace } = await profile(() => reduceFormula("sum", inputs, "x * y", { axes: 1, device }));
    result.dispose();
    const launches = trace.traceEvents.filter(({ cat }) => cat === "launch");
    expect(launches.map(({ name }) => name)).toEqual(["sum"]);
  });
});
