import { ballQuery, countPairs, countWithin, pairsWithin, withinRadius } from "nearfield/knn";
import { describe, expect, test } from "vitest";
import { expectError, filled, listOf } from "../support/arrays.ts";
import { devices } from "../support/devices.ts";
import { byMeasure, candidates, cloud, forAll, listsOf, padded, problems } from "./plain.ts";

function jagged(lists) {
  let total = 0;
  const offsets = [0, ...lists.map(({ length }) => (total += length))];
  return {
    offsets,
    content: lists.flat().map(({ row }) => row),
    distances: lists.flat().map(({ measure }) => measure),
  };
}

describe.each(devices)("$name", (device) => {
  // On the lattices many targets lie at exactly this distance.
  const radius = 0.5;
  const inside = (lists, limitOf = () => radius ** 2) =>
    lists.map((list, n) => list.filter(({ measure }) => measure <= limitOf(n)));

  test.each(["tree", "brute"])(
    "%s lists and counts what a plain loop does, the boundary included",
    (method) =>
      forAll(problems(3), async ({ queries, targets, lengths }) => {
        const [options, lists] = [
          { ...lengths, radius, method, device },
          inside(candidates(queries, targets, lengths)),
        ];
        expect(await listsOf(withinRadius(queries, targets, { ...options, squared: true }))).toEqual(
          jagged(lists),
        );
        expect(await listOf(countWithin(queries, targets, options))).toEqual(
          lists.map(({ length }) => length),
        );
      }),
  );

  test("each query may have a radius of its own, and lists may go by distance", () =>
    forAll(problems(3), async ({ queries, targets }) => {
      const radii = filled(queries.shape.slice(0, 2), (n) => [0, 0.25, 0.5, Infinity][n % 4]);
      const metric = { p: 1, box: 1 };
      const lists = inside(candidates(queries, targets, metric), (n) => radii.data[n]).map(byMeasure);
      const options = { ...metric, radius: radii, order: "distance", method: "tree", device };
      expect(await listsOf(withinRadius(queries, targets, options))).toEqual(jagged(lists));
    }));

  test("pairs come once each, in order", async () => {
    const points = cloud([150, 3], "lattice");
    const pairs = inside(candidates(points, points)).flatMap((list, own) =>
      list.flatMap(({ row }) => (row > own ? [own, row] : [])),
    );
    const found = await listsOf(pairsWithin(points, { radius, squared: true, method: "tree", device }));
    expect([found.pairs, Math.max(...found.distances)]).toEqual([pairs, radius ** 2]);
  });

  test("pairs are counted for each cloud and radius", () =>
    forAll(
      problems(3),
      async ({ queries, targets, lengths }) => {
        const [[clouds, size], radii, all] = [
          queries.shape,
          [0.5, 0, 2],
          candidates(queries, targets, lengths),
        ];
        const expected = Array.from({ length: clouds }, (_, n) =>
          radii.map((r) => inside(all.slice(n * size, (n + 1) * size), () => r * r).flat().length),
        );
        expect(
          await listOf(countPairs(queries, targets, { ...lengths, radii, method: "tree", device })),
        ).toEqual(expected.flat());
      },
      6,
    ));

  test("counts of pairs are exact past 2^24", async () => {
    const points = cloud([4099, 3], "identical");
    expect(await listOf(countPairs(points, points, { radii: [0], method: "tree", device }))).toEqual([
      4099 ** 2,
    ]);
  });

  test.each(["tree", "brute"])("a ball query by %s gives the first rows strictly inside", (method) =>
    forAll(problems(3), async ({ queries, targets, lengths }) => {
      const lists = candidates(queries, targets, lengths).map((list) =>
        list.filter(({ measure }) => measure < radius ** 2),
      );
      const options = { ...lengths, radius, k: 6, squared: true, method, device };
      expect(await listsOf(ballQuery(queries, targets, options))).toEqual(padded(lists, 6));
      const { indices, distances } = padded(lists, 6);
      expect(
        await listsOf(ballQuery(queries, targets, { ...options, fill: { index: 7, distance: -2 } })),
      ).toEqual({
        indices: indices.map((row) => (row < 0 ? 7 : row)),
        distances: distances.map((distance) => (distance < Infinity ? distance : -2)),
      });
    }),
  );

  test("bad radii are refused", async () => {
    const points = cloud([3, 3]);
    await expectError(
      countWithin(points, points, { radius: -1, device }),
      "INVALID_ARGUMENT",
      /radius must be.*at least 0/,
    );
    await expectError(countWithin(points, points, { device }), "INVALID_ARGUMENT", /radius must be/);
    await expectError(
      countWithin(points, points, { radius: [1, Number.NaN, 1], device }),
      "INVALID_ARGUMENT",
      /radius\[1\]/,
    );
    await expectError(
      withinRadius(points, points, { radius: [1, 1], device }),
      "SHAPE_MISMATCH",
      /one for each query/,
    );
  });
});
