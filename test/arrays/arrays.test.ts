import fc from "fast-check";
import { array, map, memoryUsage, profile, sum, zeros } from "nearfield";
import { describe, expect, test } from "vitest";
import {
  expectError,
  expectIdentical,
  filled,
  listOf,
  noise,
  ravel,
  sizeOf,
  TYPED,
  unravel,
  valuesOf,
} from "../support/arrays.ts";
import { cpus, devices } from "../support/devices.ts";

const extents = fc.constantFrom(1, 2, 3, 4, 5, 15, 16, 17, 33);
const shapes = fc.array(extents, { maxLength: 4 }).filter((shape) => sizeOf(shape) < 20_000);

describe.each(devices)("$name", (device) => {
  const dtypes = Object.keys(TYPED).filter((dtype) => device.info.float64 || !dtype.endsWith("64"));

  test.each(dtypes)("%s is copied in and out", async (dtype) => {
    const source = filled([3, 5], (n) => n + 100, dtype);
    using stored = await array(source, { device });
    const before = source.data.slice();
    source.data.reverse();
    const { data, shape } = await stored.read();
    expect({ data, shape }).toEqual({ data: before, shape: [3, 5] });
    expect(data.buffer).toBeInstanceOf(ArrayBuffer);
    const into = new TYPED[dtype](17).subarray(1, 16);
    expect((await stored.read({ into })).data).toBe(into);
    expect(into).toEqual(before);
  });

  test("lists, strided arrays and sources are arrays too", async () => {
    const data = Float32Array.of(1, 4, 2, 5, 3, 6);
    const source = {
      shape: [2, 3],
      dtype: "float32",
      readRegion: async (_, into) => into.set([1, 2, 3, 4, 5, 6]),
    };
    const forms = [
      [
        [1, 2, 3],
        [4, 5, 6],
      ],
      { data, shape: [2, 3], stride: [1, 2] },
      { data, shape: [2, 3], fortranOrder: true },
      source,
    ];
    for (const x of forms)
      expect(await listOf(map({ x }, "2 * x", { device, dtype: "float32" }))).toEqual([2, 4, 6, 8, 10, 12]);
  });

  test("conversion truncates and saturates, on the host and on the device alike", async () => {
    const x = Float32Array.of(-1.9, 1.9, 300, -300, NaN, Infinity);
    using stored = await array(x, { device });
    for (const source of [x, stored]) {
      expect(await listOf(array(source, { dtype: "int8", device }))).toEqual([-1, 1, 127, -128, 0, 127]);
      expect(await listOf(array(source, { dtype: "uint16", device }))).toEqual([0, 1, 300, 0, 0, 65535]);
    }
    expect(await listOf(map({ x }, "x > 0", { dtype: "uint8", device }))).toEqual([0, 1, 1, 0, 0, 1]);
  });

  test("zeros are zero in reused memory, and live bytes return to where they were", async () => {
    const { liveBytes } = memoryUsage(device);
    (await array(noise([1000]), { device })).dispose();
    const { pooledBytes } = memoryUsage(device);
    const reused = await zeros([1000], { device });
    expect(memoryUsage(device).pooledBytes).toBeLessThan(pooledBytes);
    expect(await valuesOf(reused)).toEqual(new Float32Array(1000));
    await map({ x: noise([9]) }, "y", { device }).catch(() => {});
    expect(memoryUsage(device).liveBytes).toBeLessThanOrEqual(liveBytes);
  });

  test("reshape shares memory, which lasts until both are disposed", async () => {
    const flat = await array(
      filled([6], (n) => n),
      { device },
    );
    using grid = flat.reshape([-1, 3]);
    expect(grid.shape).toEqual([2, 3]);
    await grid.write(Float32Array.of(9), { start: [1, 0] });
    expect(await listOf(flat)).toEqual([0, 1, 2, 9, 4, 5]);
    flat.dispose();
    expect((await grid.read()).data[3]).toBe(9);
    await expectError(flat.read(), "DISPOSED", /disposed/);
    await expectError(
      () => grid.reshape([4, -1]),
      "SHAPE_MISMATCH",
      /\[2, 3\] cannot take the shape \[4, -1\]/,
    );
  });

  test("regions are written and read", async () => {
    const boxes = shapes.chain((shape) =>
      fc.tuple(...shape.map((extent) => fc.tuple(fc.constant(extent), fc.nat(extent), fc.nat(extent)))),
    );
    const property = fc.asyncProperty(boxes, fc.constantFrom("float32", "uint8"), async (axes, dtype) => {
      const shape = axes.map(([extent]) => extent);
      const box = {
        start: axes.map(([, a, b]) => Math.min(a, b)),
        shape: axes.map(([, a, b]) => Math.abs(a - b)),
      };
      const [whole, part] = [
        filled(shape, (n) => n % 100, dtype),
        filled(box.shape, (n) => 100 + (n % 99), dtype),
      ];
      using stored = await array(whole, { device });
      await stored.write(part, { start: box.start });
      for (const [n, value] of part.data.entries()) {
        whole.data[
          ravel(
            unravel(n, box.shape).map((index, axis) => index + box.start[axis]),
            shape,
          )
        ] = value;
      }
      expectIdentical((await stored.read()).data, whole.data);
      const back = new TYPED[dtype](part.data.length);
      await stored.readRegion(box, back);
      expectIdentical(back, part.data);
    });
    await fc.assert(property, { seed: 3, numRuns: 100 });
  });

  test("map broadcasts as NumPy does", async () => {
    const operand = (shape) =>
      fc
        .tuple(fc.nat(shape.length), ...shape.map((extent) => fc.constantFrom(extent, extent, 1)))
        .map(([drop, ...own]) => own.slice(drop));
    const property = fc.asyncProperty(
      shapes.chain((shape) => fc.tuple(operand(shape), operand(shape))),
      async ([first, second]) => {
        const [a, b] = [filled(first, (n) => n), filled(second, (n) => n % 200, "uint8")];
        const rank = Math.max(first.length, second.length);
        const [left, right] = [first, second].map((shape) => [
          ...Array(rank - shape.length).fill(1),
          ...shape,
        ]);
        const shape = left.map((extent, axis) => Math.max(extent, right[axis]));
        const result = await map({ a, b }, "256 * a + b", { device });
        expect(result.shape).toEqual(shape);
        const plain = (n) =>
          256 * a.data[ravel(unravel(n, shape), left)] + b.data[ravel(unravel(n, shape), right)];
        expectIdentical(await valuesOf(result), filled(shape, plain).data);
      },
    );
    await fc.assert(property, { seed: 4, numRuns: 80 });
  });

  test("out may be an input, and a repeated call sees new values", async () => {
    using x = await array(Float32Array.of(1, 2), { device });
    const params = { step: 1 };
    const call = () => map({ x, alias: x }, "x + alias + step", { params, out: x });
    expect(await call()).toBe(x);
    await call();
    params.step = 100;
    const { trace } = await profile(call);
    expect([...(await x.read()).data]).toEqual([114, 122]);
    expect(trace.traceEvents.filter((event) => event.ph === "X").map((event) => event.cat)).toEqual([
      "launch",
    ]);
    x.dispose();
    await expectError(call(), "DISPOSED", /disposed/);
  });

  test("large arrays, concurrent calls and disposal in mid-call", async () => {
    const source = filled([3_000_017], (n) => n % 1000);
    const x = await array(source, { device });
    const pending = [1, 2, 3, 4].map((k) => map({ x, source }, "k * x + source", { params: { k } }));
    x.dispose();
    using reuser = await zeros(source.shape, { device });
    for (const [n, result] of pending.entries())
      expectIdentical(
        await valuesOf(result),
        source.data.map((value) => (n + 2) * value),
      );
    expect(await (await sum(reuser)).item()).toBe(0);
  });

  test("a wide result of narrow integers is exact, or else refused", async () => {
    const [x, options] = [Int16Array.of(30001), { dtype: "int32", device }];
    expect(await listOf(map({ x }, "x * x", options))).toEqual([900060001]);
    const inFloats = map({ x }, "x / 1 * x", options);
    if (device.info.float64) expect(await listOf(inFloats)).toEqual([900060001]);
    else await expectError(inFloats, "UNSUPPORTED_DTYPE", /precision that this result needs is float64/);
  });

  test("empty arrays pass through", async () => {
    const result = await map({ x: await zeros([0, 3], { device }), y: Float32Array.of(1, 2, 3) }, "x + y");
    expect(await result.read()).toEqual({ data: new Float32Array(0), shape: [0, 3] });
  });

  test("bad arguments are named", async () => {
    using x = await zeros([2, 3], { device });
    await expectError(map({ x, y: new Float32Array(2) }, "x + y"), "SHAPE_MISMATCH", /x \[2, 3\], y \[2\]/);
    await expectError(
      map({ x }, "x", { out: x.reshape([3, 2]) }),
      "SHAPE_MISMATCH",
      /out has shape \[3, 2\]/,
    );
    await expectError(map({ x }, "x", { out: new Float32Array(6) }), "INVALID_ARGUMENT", /an NDArray/);
    await expectError(map({ x }, "x", { parms: {} }), "INVALID_ARGUMENT", /Did you mean "params"/);
    await expectError(map({ x }, "x", { params: { x: 1 } }), "INVALID_ARGUMENT", /both an array and a param/);
    await expectError(map(x, "x"), "INVALID_ARGUMENT", /names each array/);
    await expectError(
      array({ data: new Float32Array(5), shape: [2, 3] }),
      "SHAPE_MISMATCH",
      /5 values.*needs 6/,
    );
    await expectError(array([[1, 2], [3]]), "INVALID_ARGUMENT", /a list of 2/);
    await expectError(x.write(new Float32Array(2), { start: [1, 2] }), "SHAPE_MISMATCH", /does not fit/);
    await expectError(zeros([1e6, 1e6], { device }), "LIMIT_EXCEEDED", /limit is 4294967295/);
    await expectError(zeros([2, -1], { device }), "INVALID_ARGUMENT", /got -1/);
    await expectError(map({ x }, "x", { signal: AbortSignal.abort() }), "ABORTED", /aborted/);
  });

  test.runIf(!device.info.float64)("64-bit data is refused, and narrowed only on request", async () => {
    const x = Float64Array.of(0.1);
    for (const work of [
      () => array(x, { device }),
      () => map({ x }, "x", { device }),
      () => sum(x, { device }),
    ]) {
      await expectError(work, "UNSUPPORTED_DTYPE", /float64, which webgpu does not have.*float32/);
    }
    await expectError(
      map({ x }, "x", { out: await zeros([1], { device }) }),
      "UNSUPPORTED_DTYPE",
      /x is float64/,
    );
    expect(await listOf(array(x, { device, dtype: "float32" }))).toEqual([Math.fround(0.1)]);
  });
});

test.each(cpus)("$name computes in the type that NumPy promotes to", async (device) => {
  const typeOf = async (dtype) =>
    (await map({ a: new Float32Array(1), b: new TYPED[dtype](1) }, "a + b", { device })).dtype;
  const types = await Promise.all(["uint8", "int16", "int32", "int64", "float64"].map(typeOf));
  expect(types).toEqual(["float32", "float32", "float64", "float64", "float64"]);
});

test.runIf(devices.length > 1)("arrays cross devices only when a device is named", async () => {
  const [a, b] = await Promise.all(
    devices.slice(0, 2).map((device) => array(Float32Array.of(1, 2), { device })),
  );
  await expectError(map({ a, b }, "a + b"), "INVALID_ARGUMENT", /a is on \w+ but b is on \w+/);
  expect(await listOf(map({ a, b }, "a + b", { device: b.device }))).toEqual([2, 4]);
});
