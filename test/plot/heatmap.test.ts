import * as d3 from "d3-scale-chromatic";
import fc from "fast-check";
import { decode as decodePng } from "fast-png";
import { array } from "nearfield";
import * as plot from "nearfield/plot";
import { expect, test } from "vitest";
import { colorAt } from "../../dist/plot/colormaps.js";
import { planGrid, reduceField } from "../../dist/plot/frame.js";
import { refusal } from "../formats/helpers.ts";
import { GREY, plotArea, VIRIDIS } from "./helpers.ts";

const { heatmap, toPng } = plot;
const { low, middle, high } = VIRIDIS;

/** The colours of a 2 x 2 field, row by row from the top. */
async function quarters([a, b, c, d]: number[], options?: plot.HeatmapOptions): Promise<string[]> {
  const { at } = plotArea(await heatmap({ data: Float64Array.of(a, b, c, d), shape: [1, 2, 1, 2] }, options));
  return [at(0.499, 0.499), at(0.5, 0), at(0, 0.5), at(0.999, 0.999)];
}

test.each<[number[], plot.HeatmapOptions, string[]]>([
  [[0, 1, 2, NaN], {}, [low, middle, high, GREY]],
  [[0, 1, 2, NaN], { origin: "lower", title: "Title", label: "Label" }, [high, GREY, low, middle]],
  [[-5, 1, 9, 2], { range: [0, 2] }, [low, middle, high, high]],
  [[-Infinity, 3, 4, Infinity], {}, [low, low, high, high]],
  [[0, 1, 1.001e3, 1e6], { scale: "log" }, [low, low, middle, high]],
  [[0, 0, 0, 0], {}, [middle, middle, middle, middle]],
  [[NaN, NaN, NaN, NaN], { scale: "log" }, [GREY, GREY, GREY, GREY]],
  [[-1.7e308, 0, 1.7e308, NaN], {}, [low, middle, high, GREY]],
  [[0, 0.2, 1, 1], { colormap: "gray" }, ["000000", "333333", "ffffff", "ffffff"]],
])("colours %j with %j", async (values, options, colors) => {
  expect(await quarters(values, options)).toEqual(colors);
});

test("a diverging map is centred on zero", async () => {
  const colormap = "blue-red";
  expect(await quarters([-1, 0, 2, 4], { colormap })).toEqual(
    await quarters([-1, 0, 2, 4], { colormap, range: [-4, 4] }),
  );
});

test("a 1-D field is a profile", async () => {
  const { at } = plotArea(await heatmap([0, 1, 2, NaN]));
  expect([at(0.3, 0.45), at(0.3, 0.55), at(0.6, 0.01), at(0.9, 0.01)]).toEqual([
    "ffffff",
    middle,
    high,
    GREY,
  ]);
});

test.each([
  [168, 360, 504, 1080],
  [2048, 2048, 1024, 1024],
  [2, 50_000, 160, 1100],
  [50_000, 2, 1024, 160],
])("%i x %i takes %i x %i pixels", async (rows, columns, height, width) => {
  const picture = await heatmap({ data: new Uint8Array(rows * columns), shape: [rows, columns] });
  expect(plotArea(picture)).toMatchObject({ width, height });
});

test("large fields are averaged by area, without NaN, and keep their true extremes", async () => {
  // Each of the 1100 cells covers one and a half elements.
  const data = new Float64Array(1650);
  data.set([3, 6, 12, NaN, 5, NaN, NaN, NaN, 1]);
  const layout = { shape: [1650], dtype: "float64" } as const;
  const frame = await reduceField(
    { ...layout, fetch: async () => ({ ...layout, data }) },
    planGrid(layout.shape),
  );
  expect(Array.from(frame.values).slice(0, 7)).toEqual([4, 10, 5, 5, NaN, 1, 0]);
  expect([frame.least, frame.most]).toEqual([0, 12]);
});

test("draws NDArrays and 64-bit integers", async () => {
  using field = await array(BigInt64Array.of(1n, 5n, 2n), { device: "wasm" });
  expect(Buffer.compare(toPng(await heatmap(field)), toPng(await heatmap([1, 5, 2])))).toBe(0);
});

test("any two doubles make a picture in which they are in order", async () => {
  const double = fc.double({ noNaN: true });
  const property = fc.asyncProperty(double, double, async (a, b) => {
    const [first, second] = await quarters([a, b, a, b], { colormap: "gray" });
    expect(a < b ? first <= second : first >= second).toBe(true);
  });
  await fc.assert(property, { seed: 20262, numRuns: 30 });
});

test.each<[Parameters<typeof heatmap>, RegExp]>([
  [[{ data: new Float32Array(8), shape: [2, 2, 2] }], /\[2, 2, 2\].*slice/],
  [[[]], /nothing to draw/],
  [[[1], { range: [2, 1] }], /the lower first/],
  [[[1], { range: [0, 1], scale: "log" }], /above 0/],
  [[[-1, 0], { scale: "log" }], /linear scale/],
  [[[1], { colormap: "virids" as never }], /Did you mean "viridis"/],
])("refuses %j", async (args, message) => {
  expect(await refusal(heatmap(...args))).toMatch(message);
});

test("another decoder reads the PNG", async () => {
  const picture = await heatmap([1, 2], { title: "PNG" });
  const { width, height, data } = decodePng(toPng(picture), { checkCrc: true });
  expect([width, height]).toEqual([picture.width, picture.height]);
  expect(Buffer.from(data as Uint8Array).equals(Buffer.from(picture.data))).toBe(true);
  expect(() => toPng({ ...picture, width: 3 })).toThrow(/length/);
});

test.each<[plot.ColormapName, (fraction: number) => string]>([
  ["viridis", d3.interpolateViridis],
  ["turbo", d3.interpolateTurbo],
  ["magma", d3.interpolateMagma],
  ["inferno", d3.interpolateInferno],
  ["plasma", d3.interpolatePlasma],
  ["cividis", d3.interpolateCividis],
  ["blue-red", (fraction) => d3.interpolateRdBu(1 - fraction)],
  ["brown-teal", d3.interpolateBrBG],
])("%s has d3's colours", (name, interpolate) => {
  for (let level = 0; level < 256; level++) {
    const color = colorAt(name, level / 255);
    expect([`#${Buffer.from(color).toString("hex")}`, `rgb(${color.join(", ")})`]).toContain(
      interpolate(level / 255),
    );
  }
});
