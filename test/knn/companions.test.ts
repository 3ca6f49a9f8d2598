import { array } from "nearfield";
import { chamfer, farthestPoints, gather, hausdorff, knn, knnBackward } from "nearfield/knn";
import { describe, expect, test } from "vitest";
import { expectClose, expectError, filled, listOf, noise } from "../support/arrays.ts";
import { devices } from "../support/devices.ts";
import { cloud, cloudsOf, forAll, listsOf, measure, plainKnn, problems } from "./plain.ts";

/** The slope of `loss` in each coordinate, by central differences in float64. */
function differences({ data, shape }, loss) {
  const moved = (n, step) => ({ data: Float64Array.from(data, (x, at) => (at === n ? x + step : x)), shape });
  return Array.from(data, (_, n) => (loss(moved(n, 1e-7)) - loss(moved(n, -1e-7))) / 2e-7);
}

function trueDistances(from, to, options) {
  const { distances } = plainKnn(from, to, { ...options, dtype: "float64" });
  return (options.p ?? 2) === 2 && !options.squared ? distances.map(Math.sqrt) : distances;
}

const total = (values) => values.reduce((sum, x) => sum + x, 0);

describe.each(devices)("$name", (device) => {
  test("gather takes rows of any type, and zeros for missing neighbours", async () => {
    const indices = { data: Int32Array.of(2, -1, 0, 1), shape: [2, 2] };
    expect(await listOf(gather(Uint8Array.of(7, 8, 9), indices, { device }))).toEqual([9, 0, 7, 8]);
    const rows = await gather(
      filled([2, 3, 2], (n) => n + 1),
      await array(indices, { device }),
    );
    expect(rows.shape).toEqual([2, 2, 2]);
    expect(await listOf(rows)).toEqual([5, 6, 0, 0, 7, 8, 9, 10]);
    for (const given of [indices, await array(indices, { device })])
      await expectError(
        gather(Float32Array.of(1, 2), given, { device }),
        "OUT_OF_BOUNDS",
        /indices\[0, 0\] is 2.*2 rows/,
      );
  });

  test.each([{}, { p: Infinity, box: 1 }, { p: 3 }])(
    "gradients match differences with %o, and repeat to the bit",
    async (metric) => {
      const [queries, targets, gradient] = [
        cloud([2, 17, 3], "uniform", 1),
        cloud([2, 5, 3], "uniform", 2),
        noise([2, 17, 3], 3),
      ];
      const options = { ...metric, k: 3 };
      const indices = {
        data: Int32Array.from(plainKnn(queries, targets, options).indices),
        shape: gradient.shape,
      };
      const loss = (from, to) =>
        total(trueDistances(from, to, options).map((distance, n) => distance * gradient.data[n]));
      const backward = () => listsOf(knnBackward(queries, targets, { ...metric, indices, gradient, device }));
      const found = await backward();
      expectClose(
        found.queries,
        differences(queries, (moved) => loss(moved, targets)),
        1e-4,
      );
      expectClose(
        found.targets,
        differences(targets, (moved) => loss(queries, moved)),
        1e-4,
      );
      expect(await backward()).toEqual(found);
    },
  );

  test("a target that thousands share gets their sum in order", async () => {
    const [queries, targets, gradient] = [cloud([3000, 3]), cloud([1, 3], "identical"), noise([3000, 1], 1)];
    const { indices } = await knn(queries, targets, { device });
    const found = await listsOf(knnBackward(queries, targets, { indices, gradient, squared: true }));
    const term = (n) => Math.fround(gradient.data[n] * 2 * Math.fround(queries.data[3 * n] - 0.5));
    expect(found.targets[0]).toBe(gradient.data.reduce((sum, _, n) => Math.fround(sum - term(n)), 0));
  });

  test("Chamfer and Hausdorff distances equal a plain loop's", () =>
    forAll(
      problems(3),
      async ({ queries: x, targets: y, lengths: { queryLengths, targetLengths } }) => {
        const nearest = (from, to, own, other) => {
          const all = trueDistances(from, to, { k: 1, queryLengths: own, targetLengths: other });
          return cloudsOf(from).map(({ length }, n) =>
            all.slice(n * length, n * length + (own?.[n] ?? length)),
          );
        };
        const ways = [nearest(x, y, queryLengths, targetLengths), nearest(y, x, targetLengths, queryLengths)];
        const options = { xLengths: queryLengths, yLengths: targetLengths, device };
        const mean = (list) => (list.length > 0 && list[0] < Infinity ? total(list) / list.length : 0);
        const each = await listsOf(chamfer(x, y, { ...options, batchReduction: "none" }));
        expectClose(
          each.distance,
          ways[0].map((list, n) => mean(list) + mean(ways[1][n])),
          1e-5,
        );
        const directed = ways[0].map((list, n) => [Math.max(0, ...list), Math.max(0, ...ways[1][n])]);
        const found = await listsOf(hausdorff(x, y, options));
        expectClose(found.directed, directed.flat(), 1e-6);
        expectClose(
          found.distance,
          directed.map((pair) => Math.max(...pair)),
          1e-6,
        );
      },
      8,
    ));

  test("Chamfer's gradient in one direction matches differences", async () => {
    const [x, y] = [cloud([9, 3], "uniform", 1), cloud([12, 3], "uniform", 2)];
    const loss = (from, to) => total(trueDistances(from, to, { k: 1 })) / 9;
    const found = await listsOf(chamfer(x, y, { gradients: true, directed: true, device }));
    expectClose(found.distance, [loss(x, y)], 1e-6);
    expectClose(
      found.xGradient,
      differences(x, (moved) => loss(moved, y)),
      1e-4,
    );
    expectClose(
      found.yGradient,
      differences(y, (moved) => loss(x, moved)),
      1e-4,
    );
  });

  test("results go into out whatever it held, and comparing reports its progress", async () => {
    const [x, y] = [cloud([9, 3], "uniform", 1), cloud([12, 3], "uniform", 2)];
    const stale = (shape, dtype) =>
      array(
        filled(shape, () => 5),
        { dtype, device },
      );
    const backward = { indices: filled([9, 1], (n) => n, "int32"), gradient: noise([9, 1]) };
    for (const [call, out] of [
      [
        (options) => knnBackward(x, y, { ...backward, ...options }),
        { queries: await stale([9, 3]), targets: await stale([12, 3]) },
      ],
      [
        (options) => farthestPoints(x, { k: 10, ...options }),
        { indices: await stale([10], "int32"), points: await stale([10, 3]) },
      ],
    ]) {
      await call({ out });
      expect(await listsOf(out)).toEqual(await listsOf(call({ device })));
    }
    const reports = [];
    await hausdorff(x, y, { device, onProgress: ({ done, total }) => reports.push([done, total]) });
    expect(reports).toEqual([
      [9, 21],
      [21, 21],
    ]);
  });

  test("opposite normals agree unless they are signed", async () => {
    const [x, xNormals, yNormals] = [cloud([5, 3]), filled([5, 3], () => 1), filled([5, 3], () => -2)];
    const misfit = async (signedNormals) =>
      (await listsOf(chamfer(x, x, { xNormals, yNormals, signedNormals, device }))).normalDistance[0];
    expectClose([await misfit(false), await misfit(true)], [0, 4], 1e-6);
    await expectError(chamfer(x, x, { weights: [-1], device }), "INVALID_ARGUMENT", /weights\[0\]/);
  });

  function plainFarthest(points, k, start = 0) {
    const [picks, gaps] = [[], points.map(() => Infinity)];
    for (let pick = start; picks.length < Math.min(k, points.length); ) {
      picks.push(pick);
      const chosen = points[pick];
      for (const [row, point] of points.entries()) gaps[row] = Math.min(gaps[row], measure(point, chosen));
      pick = gaps.reduce((best, gap, row) => (gap > gaps[best] ? row : best), 0);
    }
    return Array.from({ length: k }, (_, n) => picks[n] ?? -1);
  }

  test("farthest points equal a plain loop's, duplicates included", () =>
    forAll(problems(3), async ({ targets, lengths: { targetLengths: lengths } }) => {
      const clouds = cloudsOf(targets).map((points, n) => points.slice(0, lengths?.[n]));
      const picks = clouds.map((points) => plainFarthest(points, 10));
      expect(await listsOf(farthestPoints(targets, { k: 10, lengths, device }))).toEqual({
        indices: picks.flat(),
        points: picks.flatMap((rows, n) => rows.flatMap((row) => clouds[n][row] ?? [0, 0, 0])),
      });
    }));

  test("farthest points start where they are told, across blocks", async () => {
    const points = cloud([40_000, 3]);
    const { indices } = await listsOf(farthestPoints(points, { k: 5, start: 39_999, device }));
    expect(indices).toEqual(plainFarthest(cloudsOf(points)[0], 5, 39_999));
    await expectError(
      farthestPoints(points, { k: 5, start: 40_000, device }),
      "INVALID_ARGUMENT",
      /start must be/,
    );
  });
});
