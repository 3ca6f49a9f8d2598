import fc from "fast-check";
import { map } from "nearfield";
import { describe, expect, test } from "vitest";
import { expectError, expectIdentical, listOf, noise, valuesOf } from "../support/arrays.ts";
import { cpus, devices } from "../support/devices.ts";

const [on] = devices;
const inputs = { x: Float32Array.of(1, 2), m: Float32Array.of(3, 4), temperature: Float32Array.of(5, 6) };

test.each([
  ["60 < m < 120", /chain of comparisons.*60 < m && m < 120/],
  ["x^2", /column 2: x»\^«2.*x\*\*2/],
  ["x > 1 & m > 2", /»&«.*&&/],
  ["x > 1 | m > 2", /»\|«.*\|\|/],
  ["x > 30 and m < 1", /»and m < 1«.*&&/],
  ["(x > 30 or m < 1)", /»or«.*\|\|/],
  ["not x", /Write ! for/],
  ["x if m else 1", /condition \? a : b/],
  ["x || 5", /»5«.*x \? x : y/],
  ["x > 1 && m", /»m«/],
  ["x // 2", /floor\(a \/ b\)/],
  ["-x**2", /-\(x\*\*2\)/],
  ["2x", /2 \* x/],
  ["x = 1", /To compare, write ==/],
  ["0,5 * x", /decimals with a point/],
  ["010 * x", /Invalid syntax/],
  ["(x + 1", /ends too early/],
  [
    "x + temprature * 2",
    /Unknown name "temprature" at column 5: x \+ »temprature« \* 2\. Did you mean "temperature"\?/,
  ],
  ["constructor", /Unknown name/],
  ["toString(x)", /Unknown function/],
  ["arctan(x)", /Did you mean "atan"/],
  ["np.sqrt(x)", /Write sqrt alone/],
  ["sqrt", /It is a function/],
  ["atan2(x)", /takes 2 arguments, but got 1/],
  ["x[0]", /cannot be indexed/],
  ["x => 1", /write >=/],
  ["'); system('x", /Invalid syntax|Unexpected text/],
  ["'x'", /Unsupported syntax/],
  ["x +\n q", /x \+ »q«/],
])("%j is refused, with the right spelling", (formula, message) =>
  expectError(map(inputs, formula, { device: on }), "INVALID_FORMULA", message),
);

test.each([
  ["x+".repeat(10_001), /limit is 20000/],
  [`${"x+".repeat(501)}x`, /500 operations deep/],
  [`${"(".repeat(9000)}x${")".repeat(9000)}`, /500 operations deep/],
  [Array.from({ length: 400 }, (_, n) => `pow(x + ${n}, m)`).join("+"), /60000 operations/],
])("a formula past the limits is refused: %#", (formula, message) =>
  expectError(map(inputs, formula, { device: on }), "LIMIT_EXCEEDED", message),
);

describe.each(devices)("$name", (device) => {
  test.each([
    ["x > 1 ? 1e10 : 0.5", [0.5, 1e10]],
    ["(x > 0) / ((x > 1) + 1)", [1, 0.5]],
    ["x - 1 || m - 3 && x ? 7 : !(x && m)", [0, 7]],
    ["x === 1 || !(m !== 4)", [1, 1]],
    ["1 / 2 + 7 % 4 + 2 ** 3 + max(1, 2)", [13.5, 13.5]],
    ["x > 1 ? NaN : -Infinity", [-Infinity, NaN]],
    ["+x - -m * cos(pi)", [-2, -2]],
  ])("%s", async (formula, expected) => {
    expect(await listOf(map(inputs, formula, { device }))).toEqual(expected);
  });

  test("names that are keywords of C or WGSL are only names", async () => {
    const names = { int: Float32Array.of(1), größe: Float32Array.of(2), loop: Float32Array.of(4) };
    expect(await listOf(map(names, "int + größe + loop + args", { params: { args: 8 }, device }))).toEqual([
      15,
    ]);
  });
});

const { term } = fc.letrec((tie) => ({
  term: fc.oneof(
    { maxDepth: 5 },
    fc.constantFrom("x", "y", "0.3", "2"),
    fc
      .tuple(tie("term"), fc.constantFrom("+", "-", "*", "/", "%"), tie("term"))
      .map((parts) => `(${parts.join(" ")})`),
    fc.tuple(fc.constantFrom("abs", "floor", "sqrt"), tie("term")).map(([name, x]) => `${name}(${x})`),
    fc.tuple(tie("term"), tie("term"), tie("term")).map(([a, b, c]) => `(${a} < ${b} ? ${c} : -${a})`),
  ),
}));

test.each(cpus)("$name computes random float64 formulas exactly as JavaScript does", async (device) => {
  const [x, y] = [1, 2].map((seed) => noise([37], seed, "float64").data);
  const property = fc.asyncProperty(term, async (formula) => {
    const plain = new Function("x", "y", `const { abs, floor, sqrt } = Math; return ${formula}`);
    expectIdentical(
      await valuesOf(map({ x, y }, formula, { device })),
      x.map((value, n) => plain(value, y[n])),
    );
  });
  await fc.assert(property, { seed: 2, numRuns: device.name === "wasm" ? 200 : 25 });
});
