import { decode, encode, load } from "nearfield/formats";
import { animation, drawHeatmap, heatmap, type Picture, toPng } from "nearfield/plot";
import { expect, test } from "vitest";
import { plotArea, VIRIDIS } from "./helpers.ts";

const field = { data: Float64Array.of(0, 1, 2, NaN), shape: [2, 2] };

function pictureOf(source: HTMLCanvasElement | OffscreenCanvas | ImageBitmap): Picture {
  const context = new OffscreenCanvas(source.width, source.height).getContext(
    "2d",
  ) as OffscreenCanvasRenderingContext2D;
  context.drawImage(source, 0, 0);
  return context.getImageData(0, 0, source.width, source.height);
}

async function open(bytes: Uint8Array): Promise<Picture> {
  return pictureOf(await createImageBitmap(new Blob([bytes.slice()])));
}

function expectSame(actual: Picture, expected: Picture): void {
  expect([actual.width, actual.height]).toEqual([expected.width, expected.height]);
  expect(actual.data.every((byte, n) => byte === expected.data[n])).toBe(true);
}

test.each([
  ["a canvas element", () => document.createElement("canvas")],
  ["an OffscreenCanvas", () => new OffscreenCanvas(1, 1)],
])("draws on %s", async (_, create) => {
  const canvas = create();
  await drawHeatmap(canvas, field, { title: "Canvas" });
  expectSame(pictureOf(canvas), await heatmap(field, { title: "Canvas" }));
});

test("the browser opens our PNG and GIF", async () => {
  const picture = await heatmap(field);
  expectSame(await open(toPng(picture)), picture);
  const movie = animation();
  await movie.add(field);
  expect(plotArea(await open(await movie.toGif())).at(0.2, 0.7)).toBe(VIRIDIS.high);
});

test("files are bytes in a browser", async () => {
  for (const format of ["npy", "npz", "csv"] as const)
    expect((await decode(await encode(field, format), format)).arrays.data).toMatchObject(field);
  await expect(load("field.npy")).rejects.toThrow(/decode\(\)/);
});
