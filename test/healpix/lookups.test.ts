import fc from "fast-check";
import {
  ang2pix,
  binPoints,
  convertPixels,
  interpolate,
  neighbours,
  nsideOf,
  pix2ang,
  pix2vec,
  queryDisc,
  regridder,
  reorder,
  UNSEEN,
  udGrade,
  vec2pix,
} from "nearfield/healpix";
import { describe, expect, test } from "vitest";
import {
  expectClose,
  expectError,
  expectIdentical,
  filled,
  listOf,
  noise,
  valuesOf,
} from "../support/arrays.ts";
import { devices } from "../support/devices.ts";
import { allPixels, centresOf, chord, RADIANS, vectorAt } from "./sphere.ts";

const XY = ["S", "E", "N", "W"].flatMap((corner) => [`XY_${corner}_CCW`, `XY_${corner}_CW`]);
const floats = (...values) => Float32Array.from(values);

describe.each(devices)("$name", (device) => {
  test.each(["NEST", ...XY])("RING goes to %s and back at any size, as its indices do", (order) => {
    const sizes = order === "NEST" ? fc.constantFrom(1, 2, 4, 16, 32, 64) : fc.integer({ min: 1, max: 70 });
    const roundTrip = async (nside) => {
      const pixels = filled([2, 12 * nside ** 2], (n) => n, "int32");
      using there = await reorder(pixels, { from: "RING", to: order, device });
      expectIdentical(await valuesOf(reorder(there, { from: order, to: "RING" })), pixels.data);
      if (order !== "NEST" && order !== "XY_E_CCW") return;
      const indices = await valuesOf(
        convertPixels(allPixels(nside), { nside, from: order, to: "RING", device }),
      );
      expectIdentical(indices, (await there.read()).data.subarray(0, indices.length));
    };
    return fc.assert(fc.asyncProperty(sizes, roundTrip), { numRuns: 6, seed: 3 });
  });

  test("a pixel's centre lies in that pixel", async () => {
    for (const nside of [1, 7, 50]) {
      const [pixels, grid] = [allPixels(nside), { nside, order: "RING", device }];
      using radians = await pix2ang(pixels, grid);
      using degrees = await pix2ang(pixels, { ...grid, lonlat: true });
      using vectors = await pix2vec(pixels, grid);
      for (const found of [ang2pix(radians, grid), ang2pix(degrees, grid), vec2pix(vectors, grid)])
        expectIdentical(await valuesOf(found), pixels);
    }
  });

  test.skipIf(!device.info.float64)("indices at level 29 survive every round trip", async () => {
    const [nside, count] = [2 ** 29, 12n * 4n ** 29n];
    const cap = 2n * 2n ** 29n * (2n ** 29n - 1n);
    const edges = [0n, 3n, 4n, cap - 1n, cap, count - cap - 1n, count - cap, count - 1n];
    const pixels = BigInt64Array.from([
      ...edges,
      ...fc.sample(fc.bigInt(0n, count - 1n), { numRuns: 2000, seed: 4 }),
    ]);
    const grid = { nside, order: "RING", device };
    using nested = await convertPixels(pixels, { nside, from: "RING", to: "NEST", device });
    expectIdentical(await valuesOf(convertPixels(nested, { nside, from: "NEST", to: "RING" })), pixels);
    expectIdentical(await valuesOf(ang2pix(await pix2ang(pixels, grid), grid)), pixels);
  });

  test("neighbours are mutual, and 24 are lacking", async () => {
    const around = await valuesOf(neighbours(allPixels(5), { nside: 5, order: "RING", device }));
    expect(around.filter((pixel) => pixel < 0).length).toBe(24);
    expect(
      around.every((pixel, n) => pixel < 0 || around.subarray(8 * pixel, 8 * pixel + 8).includes(n >> 3)),
    ).toBe(true);
  });

  test("a disc holds the pixels whose centres are in it, and inclusively those that it touches", async () => {
    const grid = { nside: 8, order: "NEST", device };
    const centres = await centresOf(8, "NEST");
    const angle = (least, most) => fc.integer({ min: least, max: most }).map((whole) => whole + 0.123);
    const discs = fc.record({
      lon: angle(-400, 400),
      lat: fc.oneof(angle(-90, 89), fc.constantFrom(90, -90)),
      radius: angle(0, 185),
    });
    const check = async (disc) => {
      const reach = 2 * Math.sin((Math.min(180, disc.radius) * RADIANS) / 2);
      expect(await listOf(queryDisc(disc, grid))).toEqual(
        [...centres.keys()].filter((n) => chord(centres[n], vectorAt(disc.lon, disc.lat)) <= reach),
      );
      const [own] = await listOf(ang2pix({ lon: floats(disc.lon), lat: floats(disc.lat) }, grid));
      expect(await listOf(queryDisc({ ...disc, radius: 0 }, { ...grid, inclusive: true }))).toContain(own);
    };
    await fc.assert(fc.asyncProperty(discs, check), { numRuns: 40, seed: 5 });
  });

  test("udGrade takes the mean of the valid descendants, however many stages it needs", async () => {
    const map = filled([12 * 32 ** 2], (n) =>
      n < 1024 ? UNSEEN : n < 2048 && n % 1024 > 700 ? Number.NaN : n % 97,
    );
    const means = Array.from({ length: 12 }, (_, face) => {
      const valid = map.data.subarray(1024 * face, 1024 * face + 1024).filter((value) => value >= 0);
      return valid.reduce((a, b) => a + b, 0) / valid.length;
    });
    const options = { nside: 1, order: "NEST", fill: Number.NaN, device };
    expectClose(await valuesOf(udGrade(map, options)), means, 1e-6);
    expectClose(
      await valuesOf(udGrade(map, { ...options, pessimistic: true })),
      means.with(1, Number.NaN),
      1e-6,
    );
    expect(await listOf(udGrade(new Uint8Array(3072).fill(1), options))).toEqual(new Array(12).fill(1));
    const marked = floats(UNSEEN, ...new Array(11).fill(1));
    const refined = (fill) => listOf(udGrade(marked, { nside: 2, order: "NEST", fill, device }));
    expect([(await refined(undefined))[3], ...(await refined(-1)).slice(3, 5)]).toEqual([marked[0], -1, 1]);
    using finer = await udGrade(noise([48]), { nside: 6, order: "RING", device });
    expectClose(await valuesOf(udGrade(finer, { nside: 2, order: "RING" })), noise([48]).data, 1e-6);
  });

  test("several results go into their outs", async () => {
    const grid = { nside: 1, order: "RING", device };
    const centres = await pix2ang([4, 5, 5], { ...grid, lonlat: true });
    const { lon } = await pix2ang([5, 6, 6], { ...grid, lonlat: true, out: { lon: centres.lon } });
    expect(lon).toBe(centres.lon);
    expectClose((await lon.read()).data, [90, 180, 180], 1e-6);
    const { count } = await binPoints(centres, grid);
    await binPoints(centres, { ...grid, out: { count } });
    expect(await listOf(count)).toEqual([0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 0]);
  });

  test("interpolation follows a smooth field, and marks or skips what is missing", async () => {
    const map = Float32Array.from(await centresOf(32, "RING"), ([x, , z]) => x + z);
    const points = { lon: floats(0, 45, 359.9, -170, 10, 300), lat: floats(0, 41.81, -60, 89.9, 90, -90) };
    const expected = Array.from(points.lon, (lon, n) => vectorAt(lon, points.lat[n])).map(
      ([x, , z]) => x + z,
    );
    expectClose(await valuesOf(interpolate(map, points, { order: "RING", device })), expected, 1e-3);
    const holed = new Float32Array(12).fill(5).with(0, UNSEEN);
    const near = { lon: floats(50, 225), lat: floats(30, -30) };
    expectClose(
      await valuesOf(interpolate(holed, near, { order: "RING", skipMissing: true, device })),
      [5, 5],
      1e-6,
    );
    expect((await listOf(interpolate(holed, near, { order: "RING", device })))[0]).toBe(Math.fround(UNSEEN));
  });

  test("a lat-lon source may cross the date line, includes its last row, and renormalises on request", async () => {
    const field = { data: floats(1, 2, 3, 4, 5, Number.NaN), shape: [2, 3] };
    using table = await regridder(
      { lat: [10, -90], lon: [170, 180, -170] },
      { points: { lon: [175, -175, 170, 0], lat: [10, -40, -90, 0] } },
      { device },
    );
    expectClose(await valuesOf(table.apply(field)), [1.5, Number.NaN, 4, Number.NaN], 1e-6);
    expectClose(
      await valuesOf(table.apply(field, { skipMissing: true })),
      [1.5, 10 / 3, 4, Number.NaN],
      1e-6,
    );
    await expectError(table.apply(noise([3, 2])), "SHAPE_MISMATCH", /must end in the source grid's \[2, 3\]/);
    await expectError(
      regridder({ lat: [0, 2, 1], lon: [0, 1] }, { nside: 1, order: "RING" }),
      "INVALID_ARGUMENT",
      /rise or fall throughout/,
    );
  });

  test("points are counted, summed and averaged by pixel", async () => {
    const points = { lon: floats(45, 46, 44, 180, 0), lat: floats(50, 51, 49, 0, 0) };
    using bins = await binPoints(points, {
      nside: 1,
      order: "NEST",
      values: floats(1, 2, 6, -4, Number.NaN),
      device,
    });
    const only = (first, seventh, others) => new Array(12).fill(others).with(0, first).with(6, seventh);
    expect(await listOf(bins.count)).toEqual(only(3, 1, 0));
    expect(await listOf(bins.sum)).toEqual(only(9, -4, 0));
    expect(await listOf(bins.mean)).toEqual(only(3, -4, Number.NaN));
  });

  test.runIf(device.info.float64)("binned float64 values keep their digits and their range", async () => {
    const points = { lon: floats(45, 45, 180), lat: floats(40, 40, 0) };
    const values = Float64Array.of(1, 2 ** -50, -1e300);
    using bins = await binPoints(points, { nside: 1, order: "NEST", values, device });
    expect(await listOf(bins.sum)).toEqual(
      new Array(12)
        .fill(0)
        .with(0, 1 + 2 ** -50)
        .with(6, -1e300),
    );
  });

  test("bad input is refused with its cause", async () => {
    const grid = { nside: 2, order: "RING", device };
    await expectError(
      ang2pix({ lon: floats(0, 0), lat: floats(0, 90.5) }, grid),
      "INVALID_ARGUMENT",
      /lat at position 1 is 90.5, which is past a pole/,
    );
    await expectError(
      ang2pix({ lon: floats(Number.NaN), lat: floats(0) }, grid),
      "INVALID_ARGUMENT",
      /lon at position 0 is NaN/,
    );
    await expectError(ang2pix({ lon: floats(0), lat: floats(0, 0) }, grid), "SHAPE_MISMATCH", /one of each/);
    await expectError(vec2pix(floats(0, 0, 0), grid), "INVALID_ARGUMENT", /no direction/);
    for (const pixels of [
      Int32Array.of(0, 48),
      Int32Array.of(0, -1),
      BigInt64Array.of(0n, 2n ** 32n),
      [0, 1.5],
    ])
      await expectError(pix2ang(pixels, grid), "OUT_OF_BOUNDS", /position 1 is .*from 0 to 47/);
    await expectError(
      reorder(noise([108]), { from: "RING", to: "NEST", device }),
      "INVALID_ARGUMENT",
      /nearest are 2 and 4/,
    );
    await expectError(
      udGrade(noise([192]), { nside: 3, order: "RING", device }),
      "INVALID_ARGUMENT",
      /multiple or a divisor/,
    );
    await expectError(() => nsideOf(50), "SHAPE_MISMATCH", /48 \(nside 2\) and 108/);
  });
});
