import { pointColors, pointsPicture } from "nearfield/plot";
import { expect, test } from "vitest";
import { refusal, seeded } from "../formats/helpers.ts";

/** The ends of viridis, as Matplotlib has them. */
const [LOWEST, HIGHEST] = [
  [68, 1, 84],
  [253, 231, 37],
];

/** The middle of the pixels of a colour, leaving out the colour bar. */
function centerOf({ width, data }, color) {
  const pixels = [];
  for (let n = 0; n < data.length / 4; n++)
    if (n % width < width - 110 && color.every((value, channel) => data[4 * n + channel] === value))
      pixels.push(n);
  const mean = (pick) => pixels.reduce((sum, n) => sum + pick(n), 0) / pixels.length;
  return pixels.length > 0 ? [mean((n) => n % width), mean((n) => Math.floor(n / width))] : undefined;
}

test("a map has x to the right and y upward, at one scale, even far from the origin", async () => {
  const points = [
    [494000, 4877000],
    [494000.2, 4877000.1],
  ];
  const picture = await pointsPicture(points, { values: [0, 1], label: "value" });
  const [low, high] = [centerOf(picture, LOWEST), centerOf(picture, HIGHEST)];
  expect(high[0] - low[0]).toBeCloseTo(1000, -0.5);
  expect(low[1] - high[1]).toBeCloseTo(500, -0.5);
});

test.each([
  [0, 1],
  [1, 0],
])("the nearer point hides the farther, in the order %i, %i", async (...heights) => {
  const points = heights.map((z) => [0, 0, z]);
  const seen = async (elevation) => {
    const picture = await pointsPicture(points, { view: { azimuth: 0, elevation } });
    return [LOWEST, HIGHEST].filter((color) => centerOf(picture, color));
  };
  expect([await seen(90), await seen(-90)]).toEqual([[HIGHEST], [LOWEST]]);
});

test("a far outlier and points that are not finite leave the picture as it was", async () => {
  const random = seeded(1);
  const points = Array.from({ length: 950 }, () => [random(1000), random(1000), random(100)]);
  const [plain, spoilt] = [
    await pointsPicture(points),
    await pointsPicture([...points, [1e12, 0, 1e9], [NaN, 0, 50], [0, Infinity, 50]]),
  ];
  expect([spoilt.width, spoilt.height]).toEqual([plain.width, plain.height]);
  expect(spoilt.data.findIndex((value, n) => value !== plain.data[n])).toBe(-1);
});

test("colours for a file follow the range, and NaN is grey", async () => {
  const { data, shape } = await pointColors([-5, 10, NaN], { range: [0, 10] });
  expect([shape, [...data]]).toEqual([
    [3, 3],
    [...LOWEST, ...HIGHEST, 160, 160, 160],
  ]);
});

test("what cannot be drawn is refused", async () => {
  expect(await refusal(pointsPicture([1, 2, 3]))).toMatch(/SHAPE_MISMATCH/);
  expect(await refusal(pointsPicture([[1, 2]], { values: [1, 2] }))).toMatch(/but values has shape/);
  expect(await refusal(pointsPicture([[1, 2]], { view: { azimuth: 3 } }))).toMatch(
    /elevation must be a finite number/,
  );
});
