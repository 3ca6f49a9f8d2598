// Faults of the kinds that random formulas and kernels bring out, each with its right answer.
import { map, zeros } from "nearfield";
import { f, kernel } from "nearfield/kernel";
import { stencil } from "nearfield/stencil";
import { describe, expect, test } from "vitest";
import { filled, listOf } from "../support/arrays.ts";
import { cpus, devices } from "../support/devices.ts";

const round = Math.fround;

/** What a GPU's compiler would simplify, were it not stopped. */
const NOT_IDENTITIES = {
  "x * 0": (x) => x * 0,
  "x / 0": (x) => x / 0,
  "0 / x": (x) => 0 / x,
  "x + 0": (x) => x + 0,
  "0 - x": (x) => 0 - x,
  "x * (y < 0)": (x) => x * 0,
  "x - x": (x) => x - x,
  "-x + x": (x) => -x + x,
  "x + y - y": (x, y) => round(x + y) - y,
  "y - (y + x)": (x, y) => y - round(y + x),
  "x + 1e8 - 1e8": (x) => round(x + 1e8) - 1e8,
  "x * 4 * 0.25": (x) => round(x * 4) * 0.25,
  "isFinite(x * y / y)": (x, y) => Number(Number.isFinite(round(x * y) / y)),
  "isNaN(sqrt(x) * sqrt(x))": (x) => Number(!(x >= 0)),
};

describe.each(devices)("$name", (device) => {
  test("floats are not treated as real numbers", async () => {
    const [x, y] = [Float32Array.of(NaN, Infinity, -Infinity, -0, 0, -1, 3, 2 ** 126), 2 ** 40];
    const texts = Object.keys(NOT_IDENTITIES);
    const formula = `${texts.map((text, n) => `row == ${n} ? ${text} : `).join("")}0`;
    const found = await listOf(
      map({ x, row: filled([texts.length, 1], (n) => n) }, formula, { params: { y }, device }),
    );
    for (const [n, text] of texts.entries())
      expect(found.slice(n * x.length, (n + 1) * x.length), text).toEqual([
        ...x.map((each) => NOT_IDENTITIES[text](each, y)),
      ]);
  });

  test("nor are two readings of one neighbour", async () => {
    const { u } = await stencil({ u: Float32Array.of(1, NaN, 1) }, { update: { u: "u[1] - u[1]" }, device });
    expect(await listOf(u)).toEqual([NaN, 0, 0]);
  });

  test("the zeros of mod have the sign of the divisor, as in NumPy", async () => {
    const [x, y] = [Float32Array.of(-4, 4, 0, -0), Float32Array.of(2, -2, -1, 1)];
    expect(await listOf(map({ x, y }, "mod(x, y)", { device }))).toEqual([0, -0, -0, 0]);
    expect(await listOf(map({ x }, "x * 0 + 1 / mod(-4, 2)", { device }))).toEqual(
      new Array(4).fill(Infinity),
    );
  });
});

test.each(cpus)("on $name, a written shift count keeps its low bits however large it is", async (device) => {
  const out = await zeros([2], { dtype: "uint64", device });
  await kernel("shift", (k) => {
    const results = k.output("out", "uint64");
    for (const [n, count] of [-1, 2n ** 60n + 3n].entries())
      results.store(n, f`(${results.load(n)} + 1) << ${count}`);
  }).run({ out }, { size: 1 });
  expect(await listOf(out)).toEqual([2n ** 63n, 8n]);
});

test.each(devices)("on $name, 32 lanes of floats are compressed", async (device) => {
  const x = Float32Array.from({ length: 32 }, (_, n) => (n % 3 === 0 ? -n : n + 0.5));
  const out = await zeros([32], { device });
  const body = (k) => {
    const lanes = k.input("x", "float32").load(k.span(0));
    k.items(() => k.output("out", "float32").store(k.span(0), f`compress(${lanes}, ${lanes} > 0)`));
  };
  await kernel("compress", body, { lanes: 32, checked: false }).run({ x, out }, { size: 1 });
  expect(await listOf(out)).toEqual([...x.filter((value) => value > 0), ...new Array(11).fill(0)]);
});
