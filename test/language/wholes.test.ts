// Whole numbers through formulas, against a model in BigInt.
import fc from "fast-check";
import { array, map, profile, zeros } from "nearfield";
import { analysis } from "nearfield/analysis";
import { stencil } from "nearfield/stencil";
import { describe, expect, test } from "vitest";
import { expectError, listOf, TYPED } from "../support/arrays.ts";
import { cpus, devices } from "../support/devices.ts";

const INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"];
const isWide = (dtype) => dtype.endsWith("64");
const integersOf = (device) => INTEGERS.filter((dtype) => device.info.float64 || !isWide(dtype));

function limitsOf(dtype) {
  const count = 1n << BigInt(/\d+/.exec(dtype)[0]);
  return dtype[0] === "u" ? [0n, count - 1n] : [-count / 2n, count / 2n - 1n];
}

function saturated(value, dtype) {
  const [least, most] = limitsOf(dtype);
  return Number.isNaN(value) ? 0n : MODEL["min(A, B)"](MODEL["max(A, B)"](value, least), most);
}

const typed = (dtype, values) => TYPED[dtype].from(values, isWide(dtype) ? BigInt : Number);
const wholesOf = async (result) => Array.from((await (await result).read()).data, BigInt);
const column = (dtype, offsets, values) => ({
  offsets: Int32Array.from(offsets),
  content: typed(dtype, values),
});

/** Values crowd at the ends of the type, at zero, and where floats stop counting. */
function valuesIn(dtype) {
  const [min, max] = limitsOf(dtype);
  const marks = fc.constantFrom(min, max, 0n, 2n ** 24n, 2n ** 31n, 2n ** 32n, 2n ** 53n, 2n ** 63n);
  const near = fc.tuple(marks, fc.bigInt(-2n, 2n)).map(([mark, step]) => saturated(mark + step, dtype));
  return fc.oneof(near, fc.bigInt({ min, max }));
}

const strict =
  (compute) =>
  (...args) =>
    args.slice(0, compute.length).some(Number.isNaN) ? NaN : BigInt(compute(...args));
const dividing = (compute) => (a, b) => (b === 0n ? NaN : strict(compute)(a, b));
const MODEL = {
  "(A + B)": strict((a, b) => a + b),
  "(A - B)": strict((a, b) => a - b),
  "(A * B)": strict((a, b) => a * b),
  "(A % B)": dividing((a, b) => a % b),
  "mod(A, B)": dividing((a, b) => ((a % b) + b) % b),
  "min(A, B)": strict((a, b) => (a - b < 0n ? a : b)),
  "max(A, B)": strict((a, b) => (a - b < 0n ? b : a)),
  "abs(A)": strict((a) => (a < 0n ? -a : a)),
  "(-A)": strict((a) => -a),
  "sign(A)": strict((a) => Math.sign(Number(a))),
  "floor(A)": (a) => a,
  "(A < B)": (a, b) => BigInt(a < b),
  "(A >= B)": (a, b) => BigInt(a >= b),
  "(A == B)": (a, b) => BigInt(a === b),
  "(A != B)": (a, b) => BigInt(a !== b),
  "(A ? B : C)": (a, b, c) => (a !== 0n ? b : c),
  "(A > B ? C : NaN)": (a, b, c) => (a > b ? c : NaN),
  "bit(A, mod(B, 70))": (a, b) =>
    Number.isNaN(a) || Number.isNaN(b) ? 0n : (a >> (((b % 70n) + 70n) % 70n)) & 1n,
};

const NAMES = ["a", "b", "c", "p"];
const LITERALS = [0n, 1n, -1n, 7n, 1000n, 16777217n, 2n ** 32n, 9007199254740993n, 2n ** 64n - 1n];
const ROWS = 23;

function formulas(depth, literals) {
  const names = fc.constantFrom(...NAMES).map((name) => ({ text: name, of: (row) => row[name] }));
  const written = fc.constantFrom(...literals).map((value) => ({ text: `(${value})`, of: () => value }));
  if (depth === 0) return fc.oneof(names, names, names, written);
  const inner = formulas(depth - 1, literals);
  const forms = fc.constantFrom(...Object.keys(MODEL), ...Object.keys(MODEL).slice(0, 4));
  const branches = fc.tuple(forms, inner, inner, inner).map(([form, ...args]) => ({
    text: form.replace(/\b[ABC]\b/g, (letter) => args["ABC".indexOf(letter)].text),
    of: (row) => MODEL[form](...args.map((arg) => arg.of(row))),
  }));
  return fc.oneof(branches, branches, branches, inner);
}

/** Columns `a` to `c`, a param, and a formula of them that is short enough for the device. */
function problems(device, depth = device.info.float64 ? 3 : 2) {
  const dtypes = fc.constantFrom(...integersOf(device));
  const columns = dtypes.chain((dtype) =>
    fc.array(valuesIn(dtype), { minLength: ROWS, maxLength: ROWS }).map((values) => ({ dtype, values })),
  );
  const formula = formulas(depth, LITERALS.slice(0, device.info.float64 ? undefined : 6));
  return fc
    .tuple(columns, columns, columns, dtypes.chain(valuesIn), formula)
    .map(([a, b, c, p, { text, of }]) => ({
      text,
      columns: Object.fromEntries([a, b, c].map(({ dtype, values }, n) => [NAMES[n], typed(dtype, values)])),
      params: { p },
      expected: a.values.map((_, n) => of({ a: a.values[n], b: b.values[n], c: c.values[n], p })),
    }));
}

const RUNS = Number(globalThis.process?.env.WHOLE_RUNS ?? 0);

/** A formula that could outgrow the device may be refused, but seldom. */
async function check(device, runs, cases, body) {
  const numRuns = RUNS || (device.name === "wasm" ? 8 * runs : runs);
  let refused = 0;
  const tolerant = (...args) =>
    body(...args).catch((error) => {
      if (!/could reach \d+ bits/.test(error.message)) throw error;
      refused++;
    });
  await fc.assert(fc.asyncProperty(...cases, tolerant), { numRuns, seed: 15 + RUNS, endOnFailure: true });
  expect(refused).toBeLessThan(numRuns / 4);
}

describe.each(devices)("$name", (device) => {
  test("random formulas in map are exact, and then saturate or round once", { timeout: 600_000 }, () => {
    const results = fc.constantFrom(
      ...integersOf(device),
      ...(device.info.float64 ? ["float64", "int64"] : []),
    );
    return check(
      device,
      12,
      [problems(device), results],
      async ({ text, columns, params, expected }, dtype) => {
        const result = map(columns, text, { params, dtype, device });
        if (dtype === "float64")
          expect((await listOf(result)).map((x) => x + 0)).toEqual(expected.map(Number));
        else expect(await wholesOf(result)).toEqual(expected.map((value) => saturated(value, dtype)));
      },
    );
  });

  test("random formulas in an analysis are exact, also through lists", { timeout: 600_000 }, () =>
    check(device, 3, [problems(device, 2)], async ({ text, columns, params, expected }) => {
      const bounds = [0, 0, 1, 5, ROWS];
      const events = Object.fromEntries(
        Object.entries(columns).map(([name, content]) => [
          name,
          { offsets: Int32Array.from(bounds), content },
        ]),
      );
      const rows = bounds.slice(1).map((end, n) => expected.slice(bounds[n], end));
      const sorted = rows.map((row) => row.filter((x) => !Number.isNaN(x)).sort((x, y) => Number(x - y)));
      const wanted = {
        "x[0]": rows.map((row) => row[0]),
        "sum(x)": rows.map((row) => row.reduce(MODEL["(A + B)"], 0n)),
        "max(x)": sorted.map((row) => row.at(-1)),
        "x[argmin(x)]": sorted.map((row) => row[0]),
      };
      const isEqual = (formula, value) =>
        value === undefined
          ? `!hasValue(${formula})`
          : Number.isNaN(value)
            ? `isNaN(${formula})`
            : `${formula} == ${value}`;
      const chain = Object.entries(wanted).reduce(
        (steps, [formula, values]) =>
          steps.sum(
            formula,
            `${values.map((value, n) => `n == ${n} ? ${isEqual(formula, value)} : `).join("")}0`,
          ),
        analysis().define("x", `a - a == 0 ? +${text} : 0`),
      );
      const { sums } = await chain.run({ ...events, n: Int8Array.of(0, 1, 2, 3) }, { params, device });
      expect(Object.values(sums)).toEqual([4, 4, 4, 4]);
    }),
  );

  test("narrow integers are exact before they are narrowed again", async () => {
    const a = Int16Array.of(30001);
    expect(await listOf(map({ a }, "(a * a) % 7", { dtype: "int16", device }))).toEqual([1]);
    expect(await listOf(map({ a }, "a ** 5 % 1000", { device }))).toEqual([Number(30001n ** 5n % 1000n)]);
  });

  test("inputs are not narrowed to the result's type", async () => {
    const options = { dtype: "float32", device };
    const [a, b] = [Int32Array.of(1700000030), Int32Array.of(1700000000)];
    expect(await listOf(map({ a, b }, "a - b", options))).toEqual([30]);
    expect(await listOf(map({ a, x: Float32Array.from(b) }, "a - x", options))).toEqual([30]);
    const floats = map({ a: [...a], b: [...b] }, "a - b", options);
    if (device.info.float64) expect(await listOf(floats)).toEqual([30]);
    else await expectError(floats, "UNSUPPORTED_DTYPE", /float32 cannot hold its 1700000030/);
  });

  test("every way into an integer dtype saturates", async () => {
    const pairs = device.info.float64
      ? [
          ["int64", "uint64"],
          ["uint64", "int64"],
          ["uint64", "int8"],
          ["int32", "uint64"],
        ]
      : [];
    for (const [from, dtype] of [["int32", "uint8"], ["uint32", "int32"], ["int8", "uint32"], ...pairs]) {
      const values = [...limitsOf(from), 1n, saturated(300n, from), saturated(-1n, from)];
      const [x, expected] = [typed(from, values), values.map((value) => saturated(value, dtype))];
      using stored = await array(x, { device });
      using out = await zeros([x.length], { dtype, device });
      for (const source of [x, stored]) {
        expect(await wholesOf(array(source, { dtype, device }))).toEqual(expected);
        await out.write(source);
        expect(await wholesOf(out)).toEqual(expected);
      }
      expect(await wholesOf(map({ x }, "x", { out }))).toEqual(expected);
      for (const value of [2n ** 63n + 1n, -(2n ** 70n)]) {
        await out.write(value);
        expect((await wholesOf(out))[0]).toBe(saturated(value, dtype));
      }
    }
  });

  test("a product of a list is exact, or refused", async () => {
    const chain = analysis().sum("rest", "prod(x) % 10");
    const run = (values) => chain.run({ x: column("int32", [0, values.length], values) }, { device });
    expect((await run([3, -7, 11])).sums.rest).toBe(-1);
    expect((await run([...new Array(40).fill(2e9), 0])).sums.rest).toBe(0);
    await expectError(run([2e9 + 1, 2e9 + 1]), "LIMIT_EXCEEDED", /prod of whole numbers reaches/);
  });

  test("a formula that could outgrow the device is refused", async () => {
    const [a, text] = [Int32Array.of(2), new Array(20).fill("a").join(" * ")];
    const options = { dtype: "float32", device };
    await expectError(map({ a }, text, options), "LIMIT_EXCEEDED", /could reach \d+ bits/);
    expect(await listOf(map({ a }, `a / 1 * ${text}`, options))).toEqual([2 ** 21]);
  });
});

describe.each(cpus)("$name with 64 bits", (device) => {
  const sumsOf = async (events, formulas, params) => {
    const chain = formulas.reduce((steps, formula) => steps.sum(formula, formula), analysis());
    return Object.values((await chain.run(events, { device, params })).sums);
  };

  test("cuts and bits see every digit", async () => {
    const events = {
      trig: BigUint64Array.of(2n ** 60n + 1n, 0n),
      event: BigUint64Array.of(2n ** 53n + 1n, 2n ** 53n),
    };
    const cuts = [
      "bit(trig, 0)",
      "event == 9007199254740993",
      "event == 2**53 + 1",
      "event > 9.007199254740992e15",
    ];
    expect(await sumsOf(events, [...cuts, "event == p", "event - p < 0"], { p: 2n ** 53n + 1n })).toEqual([
      1, 1, 1, 1, 1, 1,
    ]);
  });

  test("lists sort by every digit", async () => {
    const t = column("int64", [0, 3], [2n ** 60n + 2n, 2n ** 60n, 2n ** 60n + 1n]);
    const formulas = ["t.sortBy(x => -x)[1] - 2**60", "pairs(t).map(p => prod(p) % 1000).max()"];
    const product = (a, b) => Number(((2n ** 60n + a) * (2n ** 60n + b)) % 1000n);
    expect(await sumsOf({ t }, formulas)).toEqual([
      1,
      Math.max(product(2n, 0n), product(2n, 1n), product(0n, 1n)),
    ]);
  });

  test("a whole number just below an edge stays below it", async () => {
    const t = BigInt64Array.of(2n ** 60n - 1n, 2n ** 60n, -(2n ** 60n) - 1n);
    const edges = [-(2 ** 61), -(2 ** 60), 2 ** 60, 2 ** 61];
    const { histograms } = await analysis().histogram("t", "t", { edges }).run({ t }, { device });
    expect([...histograms.t.values()]).toEqual([1, 1, 1]);
  });

  test("timestamps keep their nanoseconds", async () => {
    const t = BigInt64Array.of(1700000000123456789n);
    expect(await wholesOf(map({ t }, "t", { dtype: "int64", device }))).toEqual([...t]);
    for (const t0 of [1.7e18, 1700000000000000000n])
      expect(await listOf(map({ t }, "(t - t0) / 2", { params: { t0 }, device }))).toEqual([61728394.5]);
    expect(await listOf(map({ t, t0: [1.7e18] }, "t0 - t", { device }))).toEqual([-123456789]);
  });

  test("a stencil refuses a field that its floats would round", async () => {
    const options = { update: { t: "t[1] - t" }, steps: 1, device };
    expect(await listOf((await stencil({ t: BigInt64Array.of(1n, 4n) }, options)).t)).toEqual([3, 0]);
    const t = BigInt64Array.of(2n ** 60n, 2n ** 60n + 1n);
    await expectError(stencil({ t }, options), "UNSUPPORTED_DTYPE", /holds 1152921504606846977/);
    const narrow = stencil({ t: Int32Array.of(1700000030, 0) }, { ...options, dtype: "float32" });
    await expectError(narrow, "UNSUPPORTED_DTYPE", /holds 1700000030/);
  });

  test("whole numbers compare exactly with floats", async () => {
    const text = "(t < x) + 2 * (t == x) + 4 * (x < t) + 8 * (t <= x) + 16 * (x != t)";
    for (const dtype of ["int64", "uint64"]) {
      const values = fc.sample(valuesIn(dtype), { numRuns: 300, seed: 1 });
      const x = Float64Array.from(
        values,
        (t, n) => [Number(t), Number(t), Number(t) + 0.5, NaN, -Infinity][n % 5],
      );
      const isEqual = (t, y) => t <= y && t >= y;
      expect(await listOf(map({ t: typed(dtype, values), x }, text, { device }))).toEqual(
        values.map(
          (t, n) =>
            (t < x[n]) + 2 * isEqual(t, x[n]) + 4 * (x[n] < t) + 8 * (t <= x[n]) + 16 * !isEqual(t, x[n]),
        ),
      );
    }
  });

  test("a param that meets floats compiles once, whole or not", async () => {
    const inputs = { n: Int16Array.of(2), x: Float32Array.of(3) };
    await map(inputs, "k * x + n", { params: { k: 0.5 }, device });
    const { trace } = await profile(async () => {
      for (const k of [2, 1e5, 1e12, 1e30]) await map(inputs, "k * x + n", { params: { k }, device });
    });
    expect(trace.traceEvents.filter(({ cat }) => cat === "compile")).toEqual([]);
  });
});
