// Where rounding decides: the edge of a radius, boxes of another scale than their points, and crowds.
import { memoryUsage } from "nearfield";
import {
  ballQuery,
  buildIndex,
  countPairs,
  countWithin,
  EARTH_RADIUS,
  farthestPoints,
  importIndex,
  knn,
  knnBackward,
  pairsWithin,
  withinRadius,
} from "nearfield/knn";
import { describe, expect, test } from "vitest";
import { expectClose, expectError, filled, listOf } from "../support/arrays.ts";
import { devices } from "../support/devices.ts";
import { candidates, cloud, listsOf } from "./plain.ts";

const narrow = (...rows) => ({ data: Float32Array.from(rows.flat()), shape: [rows.length, rows[0].length] });

describe.each(devices)("$name", (device) => {
  const dtypes = device.info.float64 ? ["float32", "float64"] : ["float32"];
  const size = 60;
  const metrics = dtypes.flatMap((dtype) => [
    [dtype, {}],
    [dtype, { sphere: EARTH_RADIUS }],
  ]);

  test.each([...metrics, ["float32", { p: 3, box: 0.7 }]])(
    "in %s with %j, a radius takes just the targets whose reported distance is within it",
    async (dtype, metric) => {
      const points = cloud([size, 2], "uniform", 3, dtype);
      if (metric.sphere) points.data = points.data.map((x, n) => (x - 0.5) * (n % 2 ? 180 : 360));
      const options = { ...metric, method: "tree", device };
      const { distances } = await listsOf(knn(points, points, { ...options, k: size }));
      const ranked = Array.from({ length: size }, (_, row) => distances.slice(row * size, (row + 1) * size));
      for (const rank of [0, 3, 30, size - 1]) {
        const radius = ranked.map((list) => list[rank]);
        expect(await listOf(countWithin(points, points, { ...options, radius }))).toEqual(
          ranked.map((list) => list.filter((distance) => distance <= list[rank]).length),
        );
      }
      const radii = ranked[0].slice(1, 13);
      const within = (radius) => distances.filter((distance) => distance <= radius).length;
      expect(await listOf(countPairs(points, points, { ...options, radii }))).toEqual(radii.map(within));
      for (const radius of radii) {
        const lists = await listsOf(withinRadius(points, points, { ...options, radius }));
        expect([lists.content.length, Math.max(...lists.distances)]).toEqual([within(radius), radius]);
        const { pairs } = await listsOf(pairsWithin(points, { ...options, radius }));
        expect(pairs.length).toBe(within(radius) - size);
        const nearer = distances.filter((distance) => distance < radius).length;
        for (const strict of [
          knn(points, points, { ...options, k: size, maxDistance: radius }),
          ballQuery(points, points, { ...options, k: size, radius }),
        ])
          expect((await listsOf(strict)).indices.filter((row) => row >= 0).length).toBe(nearer);
      }
    },
  );

  test("counts without a query's own row hold for other clouds, lengths and skipped points", async () => {
    const [queries, targets] = [1, 2].map((seed) => cloud([2, 70, 3], "lattice", seed));
    targets.data[3 * 5] = Number.NaN;
    const rules = { excludeSelf: true, queryLengths: [70, 50], targetLengths: [40, 70] };
    const options = { ...rules, radius: 0.5, skipNonFinite: true, method: "tree", device };
    const counts = candidates(queries, targets, rules).map(
      (list) => list.filter(({ measure }) => measure <= 0.25).length,
    );
    expect(await listOf(countWithin(queries, targets, options))).toEqual(counts);
    const { offsets } = await listsOf(withinRadius(queries, targets, options));
    expect(offsets.slice(1).map((end, n) => end - offsets[n])).toEqual(counts);
  });

  // A software GPU takes minutes to sort so many.
  test.skipIf(device.info.software)("a crowd is counted, and its lists are refused", async () => {
    const points = cloud([200_000, 3], "identical");
    const options = { radius: 0, device };
    expect(await listOf(countPairs(points, points, { radii: [0], excludeSelf: true, device }))).toEqual([
      200_000 * 199_999,
    ]);
    await expectError(pairsWithin(points, options), "LIMIT_EXCEEDED", /2147483647/);
    await expectError(withinRadius(points, points, options), "LIMIT_EXCEEDED", /2147483647/);
  });

  test.each([1, 4, 5, 9, 40])("farthest points in %i dimensions", async (axes) => {
    const points = filled([4, axes], (n) => [0, 1, 10, 4][Math.floor(n / axes)]);
    expect((await listsOf(farthestPoints(points, { k: 3, device }))).indices).toEqual([0, 2, 3]);
  });

  test("points far outside a box are wrapped before anything is rounded", async () => {
    const [far, near] = [narrow([1e6, 0]), narrow([0.03125, 0])];
    const index = await buildIndex(far, { box: 0.1, device });
    const wide = { data: Float64Array.of(1e6 + 0.01, 0), shape: [1, 2] };
    const searches = [
      knn(far, near, { box: 0.1, device }),
      knn(near, index),
      knn(wide, near, { box: 1, dtype: "float32", device }),
    ];
    const found = await Promise.all(searches.map(listsOf));
    expectClose(
      found.map(({ distances }) => distances[0] / 0.03125),
      [1, 1, 0.68],
      1e-6,
    );
    const options = { indices: [[0]], gradient: [[1]], box: 0.1, squared: true, device };
    expectClose((await listsOf(knnBackward(far, near, options))).queries, [-0.0625, 0], 1e-6);
  });

  test("a box too small for float32 is searched in float64, or refused", async () => {
    const [far, near] = [narrow([1e6, 0]), narrow([0.03125, 0])];
    const search = (options) => knn(far, near, { box: 1e-46, device, ...options });
    await expectError(search({ dtype: "float32" }), "INVALID_ARGUMENT", /box must be at least/);
    await expectError(search({ box: 1e-200 }), "INVALID_ARGUMENT", /box must be at least/);
    if (!device.info.float64) return expectError(search(), "INVALID_ARGUMENT", /box must be at least/);
    const { indices, distances } = await listsOf(search());
    expect(indices).toEqual([0]);
    expectClose([distances[0] / 1.86e-47], [1], 3e-3);
  });

  test.runIf(device.info.float64)("float32 points keep their distances at any scale", async () => {
    const tiny = await listsOf(knn(narrow([0, 0]), narrow([3e-30, 4e-30], [0, 1e-30]), { k: 2, device }));
    expect(tiny.indices).toEqual([1, 0]);
    expectClose(
      tiny.distances.map((distance) => distance * 1e30),
      [1, 5],
      1e-6,
    );
    const inHugeBox = knn(narrow([-1, 0]), narrow([-3, 0], [0.5, 0]), { k: 2, box: 1e9, device });
    expect(await listsOf(inHugeBox)).toEqual({ indices: [1, 0], distances: [1.5, 2] });
  });

  test("an imported index takes room for its points, not for its shape", async () => {
    const data = await (await buildIndex(narrow([0, 0], [1, 0], [0, 1]), { device })).export();
    const before = memoryUsage(device).liveBytes;
    using index = await importIndex({ ...data, shape: [50_000_000, 2] }, { device });
    expect(memoryUsage(device).liveBytes - before).toBeLessThan(2 ** 20);
    expect((await listsOf(knn(narrow([0.9, 0]), index, { k: 4 }))).indices).toEqual([1, 0, 2, -1]);
    const none = { counts: Int32Array.of(0), rows: new Int32Array(0), coordinates: new Float32Array(0) };
    await expectError(
      importIndex({ ...data, ...none, shape: [3, 50_000_000] }),
      "LIMIT_EXCEEDED",
      /\[3, 50000000\]/,
    );
  });

  test("an imported index that is mostly padding serves on either side of a search", async () => {
    const [points, lengths] = [cloud([2, 500, 3], "lattice"), [20, 3]];
    const built = await buildIndex(points, { lengths, device });
    const imported = await importIndex(await built.export(), { device });
    const searches = (index) => [
      knn(index, index, { k: 4, excludeSelf: true }),
      ballQuery(points, index, { k: 4, radius: 0.6 }),
      withinRadius(index, index, { radius: 0.6, excludeSelf: true, method: "tree" }),
    ];
    expect(await Promise.all(searches(imported).map(listsOf))).toEqual(
      await Promise.all(searches(built).map(listsOf)),
    );
  });
});
