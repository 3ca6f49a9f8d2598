// Known motions of simulated scenes and of real scans, and what must not pass for an alignment.
import fc from "fast-check";
import { loadPoints } from "nearfield/formats";
import { align, move } from "nearfield/points";
import { describe, expect, test } from "vitest";
import { expectError, random } from "../support/arrays.ts";
import { cpus, devices } from "../support/devices.ts";
import { sharedFile } from "../support/workspace.ts";
import { cloudOf, displaced, errorOf, gaussian, listed, ORIGIN, withFeet } from "./support.ts";

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));

/** A simulated airborne strip, 60 m wide from `west`, with 2 cm of noise. */
function strip(west, seed, relief = 1) {
  const [next, noise] = [random(seed), gaussian(seed + 1)];
  return times(6000, () => {
    const [x, y] = [west + 60 * next(), 100 * next()];
    const z = 3 * Math.sin(x / 9) * Math.cos(y / 13) + Math.sin(x / 4 + (y * y) / 300);
    return [x, y, relief * z + 0.02 * noise()].map((value, axis) => value + ORIGIN[axis]);
  });
}

/** A simulated spinning scanner of 16 beams among boxes. Its rings make surfaces of their own. */
function streetScan(from, seed) {
  const boxes = [
    [-40, -12, -3, -5, -7, 9],
    [-2, -14, -3, 30, -8, 12],
    [-35, 9, -3, 4, 15, 8],
    [8, 7, -3, 40, 14, 10],
    [2, -5.5, -3, 6.5, -3.8, 0],
    [-9, 4, -3, -4.5, 5.8, 0],
    [-40, -40, -3, 40, 40, -1.8],
  ];
  const noise = gaussian(seed);
  return times(16 * 1200, (n) => {
    const [up, round] = [
      (2.5 * (n % 16) - 30) * (Math.PI / 180),
      (Math.floor(n / 16) * Math.PI) / 600 + seed,
    ];
    const ray = [Math.cos(up) * Math.cos(round), Math.cos(up) * Math.sin(round), Math.sin(up)];
    const ranges = boxes.map((box) => {
      const ends = ray.map((part, axis) =>
        [box[axis], box[axis + 3]].map((side) => (side - from[axis]) / part),
      );
      const entry = Math.max(0, ...ends.map((pair) => Math.min(...pair)));
      return entry < Math.min(...ends.map((pair) => Math.max(...pair))) ? entry : Infinity;
    });
    const range = Math.min(...ranges) + 0.01 * noise();
    return ray.map((part, axis) => from[axis] + range * part);
  }).filter((point) => point.every(Number.isFinite));
}

const [west, east] = [strip(0, 1), strip(35, 3)];
const astray = displaced(west, 3, [1, -2, 4], [1.5, -1, 2]);
const [quickest] = devices;

describe.each(devices)("$name", (device) => {
  test("strips that overlap in part meet within 3 cm, and the transform does the same", async () => {
    const { cloud, converged, fitness, rmse, transform, held, uncertainty } = await align(
      cloudOf(astray),
      cloudOf(east),
      {
        device,
      },
    );
    expect([converged, errorOf(cloud, west) < 0.03]).toEqual([true, true]);
    expect([held, errorOf(cloud, west) < uncertainty, uncertainty < 0.05]).toEqual([0, true, true]);
    expect(fitness).toBeCloseTo(0.46, 1);
    expect(rmse).toBeLessThan(1.2);
    expect((await move(cloudOf(astray), transform)).data).toEqual(cloud.data);
  });
});

test.runIf(cpus.length > 1)("the CPU devices find the same bits", async () => {
  const [first, second] = await Promise.all(cpus.map((device) => align(astray, east, { device })));
  expect(first.transform).toEqual(second.transform);
});

test.each(["plane", "point"])("a copy with z in feet comes back exactly, drawn to a %s", async (method) => {
  const near = displaced(west, 0.5, [1, 1, 1], [0.1, 0.2, 0.3]);
  const [moving, fixed] = [[...near, [Number.NaN, 0, 0]], west].map((points) => withFeet(cloudOf(points)));
  const { cloud, converged, fitness } = await align(moving, fixed, { method, device: quickest });
  expect([converged, fitness, cloud.attributes.row.length]).toEqual([true, 1, 6001]);
  expect(errorOf(cloud, listed(fixed))).toBeLessThan(1e-5);
});

test("two street scans meet, and not their rings", async () => {
  const truth = streetScan([0.6, 0.15, 0.02], 1);
  const moving = displaced(truth, 3, [0.2, 0.1, 1], [-0.6, -0.15, 0]);
  const { cloud, converged } = await align(moving, streetScan([0, 0, 0], 2), { device: quickest });
  expect([converged, errorOf(cloud, truth) < 0.02]).toEqual([true, true]);
});

test("clouds that lie far apart need an initial transform", async () => {
  const local = west.map((point) => point.map((value, axis) => value - ORIGIN[axis]));
  const lost = await align(local, east, { device: quickest });
  expect(lost).toMatchObject({
    converged: false,
    fitness: 0,
    rmse: Number.NaN,
    reason: expect.stringMatching(/do not overlap/),
  });
  const initial = [0.999, -0.035, 0, ORIGIN[0], 0.035, 0.999, 0, ORIGIN[1], 0, 0, 1, ORIGIN[2], 0, 0, 0, 1];
  expect(errorOf((await align(local, east, { initial, device: quickest })).cloud, west)).toBeLessThan(0.03);
});

/** Two simulated surveys, in a coordinate system, of mounds on level ground. Between them some were heaped anew. */
function earthworks(seed, changed) {
  const next = random(seed);
  const between = (low, high) => low + (high - low) * next();
  const before = times(6, () => [
    between(9, 51),
    between(9, 51),
    between(1, 3),
    between(6, 12),
    between(6, 12),
  ]);
  const after = before.map(([x, y, ...sizes], n) =>
    n < changed
      ? [x + between(-1.5, 1.5), y + between(-1.5, 1.5), ...sizes.map((size) => size * between(0.7, 1.3))]
      : [x, y, ...sizes],
  );
  const noise = gaussian(seed);
  return [after, before].map((mounds) =>
    times(3000, () => {
      const [x, y] = [between(0, 60), between(0, 60)];
      const heights = mounds.map(
        ([u, v, top, a, b]) => top * Math.max(0, 1 - ((x - u) / a) ** 2 - ((y - v) / b) ** 2) ** 2,
      );
      return [x, y, heights.reduce((sum, height) => sum + height, 0.03 * noise())].map(
        (value, axis) => value + ORIGIN[axis],
      );
    }),
  );
}

const surveyed = (points) =>
  cloudOf(points, { crs: { name: "UTM 10N", horizontal: { kind: "projected", epsg: 32610 } } });

describe.each(devices)("a reshaped site on $name", (device) => {
  const [later, earlier] = earthworks(1, 6);
  const raised = displaced(later, 0.5, [1, 1, 0], [0, 0, 0.4]);

  test("gets its height and tilt, and keeps its surveyed place", async () => {
    const { cloud, converged, held } = await align(surveyed(raised), surveyed(earlier), { device });
    expect([converged, held, errorOf(cloud, later) < 0.03]).toEqual([true, 3, true]);
    expect(cloud.notes).toEqual(expect.arrayContaining([expect.stringMatching(/left as surveyed/)]));
  });

  test.each([
    ["has no coordinate system", cloudOf(raised)],
    ["lies metres from any fit", surveyed(displaced(later, 8, [0, 0, 1], [2, 1, 0]))],
  ])("does not pass for aligned if it %s", async (_, moving) => {
    expect(await align(moving, surveyed(earlier), { device })).toMatchObject({
      converged: false,
      held: 0,
      reason: expect.stringMatching(/differ too much/),
    });
  });
});

test("a fit to points that stops short does not pass for aligned", async () => {
  const [points, others] = earthworks(1, 0);
  const moving = displaced(points, 3, [0, 0, 1], [1, 1, 0]);
  const { cloud, reason } = await align(moving, others, {
    method: "point",
    iterations: 300,
    device: quickest,
  });
  expect([errorOf(cloud, points) > 0.5, reason]).toEqual([true, expect.stringMatching(/stopped short/)]);
});

test("however much of a site has changed, an alignment that converges leaves it near its place", () =>
  fc.assert(
    fc.asyncProperty(
      fc.integer({ min: 1, max: 1e6 }),
      fc.integer({ min: 0, max: 6 }),
      async (seed, changed) => {
        const [later, earlier] = earthworks(seed, changed);
        const moving = surveyed(displaced(later, 0, [0, 0, 1], [0, 0, 0.4]));
        const { cloud, converged } = await align(moving, surveyed(earlier), { device: quickest });
        expect(converged || changed > 0).toBe(true);
        if (converged) expect(errorOf(cloud, later)).toBeLessThan(0.5);
      },
    ),
    { seed: 17, numRuns: 16 },
  ));

const hills = (seed, size, next = random(seed)) =>
  times(1000, () => [30 * next(), 30 * next()]).map(([x, y]) => [
    x,
    y,
    2 * Math.sin(x / size) * Math.cos((y * y) / 40 / size),
  ]);
const solid = (seed, next = random(seed)) => times(1500, () => times(3, next));
const sphere = (seed, next = gaussian(seed)) =>
  times(1000, () => times(3, next)).map((point) => point.map((value) => value / Math.hypot(...point)));

test.each([
  ["planes", strip(0, 1, 0).slice(4500), strip(5, 3, 0).slice(4500), {}, /motion free/],
  ["spheres", sphere(1), sphere(2), {}, /motion free/],
  [
    "surfaces of different shapes",
    hills(1, 3),
    hills(3, 3).map(([x, y, z]) => [x, y, z + 2 * Math.sin(y / 3) + Math.cos(x / 2)]),
    {},
    /do not agree/,
  ],
  ["unrelated solids", solid(1), solid(2), {}, /no surfaces/],
  ["too few steps", astray, east, { iterations: 1 }, /still moving/],
  ["one point", [west[0]], west, {}, /motion free/],
])("%s do not pass for aligned", async (_, moving, fixed, options, reason) => {
  expect(await align(moving, fixed, { ...options, device: quickest })).toMatchObject({
    converged: false,
    reason: expect.stringMatching(reason),
  });
});

test("a cloud that has no points, or no surface, is refused", async () => {
  await expectError(align(cloudOf([]), west), "INVALID_ARGUMENT", /no points to align in the moving cloud/);
  for (const fixed of [[ORIGIN], times(50, () => ORIGIN), times(50, (n) => [n, 2 * n, 0])])
    await expectError(align(west, fixed), "INVALID_ARGUMENT", /no surface/);
});

describe.runIf(sharedFile("points"))("real scans", () => {
  // The two parts share no point, and overlap by two fifths of the scan.
  test.each([
    ["bun000.ply", 0.005, 0.0003],
    ["lidar_scan.ply", 0.5, 0.1],
    ["multisensor_lidar.xyz", 0.5, 0.03],
  ])("parts of %s meet from five degrees off", async (name, shift, tolerance) => {
    const [points, next] = [listed(await loadPoints(sharedFile(`points/${name}`))), random(1)];
    const xs = Float64Array.from(points, ([x]) => x).sort();
    const [low, high] = [0.3, 0.7].map((share) => xs[Math.floor(share * xs.length)]);
    const isMoving = points.map(() => next() < 0.5);
    const truth = points.filter(([x], row) => isMoving[row] && x <= high);
    const fixed = points.filter(([x], row) => !isMoving[row] && x >= low);
    const moving = displaced(truth, 5, [1, 2, 3], [shift, -shift / 2, shift / 3]);
    const { cloud, converged } = await align(moving, fixed, { device: quickest });
    expect(converged).toBe(true);
    expect(errorOf(cloud, truth)).toBeLessThan(tolerance);
  });

  // As when the scanner moves during its turn. That is a quarter of the spacing, but little in a street.
  test("a dense street scan that is warped by some centimetres still converges", async () => {
    const [next, noise] = [random(2), gaussian(4)];
    const points = listed(await loadPoints(sharedFile("points/lidar_scan.ply")))
      .filter(([x, y]) => x || y)
      .map((point) => point.map((value) => value + 0.02 * noise()));
    const isMoving = points.map(() => next() < 0.5);
    const truth = points.filter((_, row) => isMoving[row]);
    const warped = truth.map(([x, y, z]) => [
      x + Math.atan2(y, x) / 40,
      y + Math.sin(x / 4) / 25,
      z + Math.sin(x / 3) / 25,
    ]);
    const fixed = points.filter((_, row) => !isMoving[row]);
    const { cloud, converged, uncertainty } = await align(
      displaced(warped, 2, [0.1, 0.1, 1], [0.5, 0.1, 0]),
      fixed,
      { device: quickest },
    );
    expect([converged, errorOf(cloud, truth) < 0.1, uncertainty > 0.03]).toEqual([true, true, true]);
  });

  // Both are georeferenced, and the track on the site was rebuilt between them. A free fit slides by two metres.
  test.each([
    [2023, 2010],
    [2010, 2023],
  ])("the survey of %i keeps its place on that of %i", async (...years) => {
    const [moving, fixed] = await Promise.all(
      years.map((year) => loadPoints(sharedFile(`points/autzen-bmx-${year}.las`))),
    );
    const { cloud, converged, held } = await align(moving, fixed, { device: quickest });
    const slides = listed(cloud).map(([x, y], row) =>
      Math.hypot(x - moving.data[3 * row], y - moving.data[3 * row + 1]),
    );
    expect([converged, held, Math.max(...slides) < 0.15]).toEqual([true, 3, true]);
  });
});
