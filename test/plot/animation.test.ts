import { animation } from "nearfield/plot";
import { expect, test } from "vitest";
import { refusal } from "../formats/helpers.ts";
import { GREY, plotArea, readGif, VIRIDIS } from "./helpers.ts";

const { low, middle, high } = VIRIDIS;
const shape = [2, 2];

async function colorsOf(gif: Promise<Uint8Array>): Promise<string[]> {
  return readGif(await gif).map((frame) => plotArea(frame).at(0.2, 0.2));
}

test("frames share the range of them all, and keep their values when the field is reused", async () => {
  const movie = animation();
  const data = new Float32Array(4);
  for (const value of [0, 5, 10, NaN])
    await movie.add({ data: data.fill(value), shape }, { title: `t = ${value}` });
  expect(await colorsOf(movie.toGif())).toEqual([low, middle, high, GREY]);
});

test("frames keep the order of the calls, under a given range", async () => {
  const movie = animation({ range: [0, 2] });
  const readRegion = async (_: unknown, into: { fill(value: never): unknown }): Promise<void> => {
    await new Promise(setImmediate);
    into.fill(9 as never);
  };
  const adding = [
    movie.add({ shape, dtype: "float32", readRegion }),
    movie.add({ data: new Int8Array(4).fill(1), shape }),
  ];
  expect(await colorsOf(movie.toGif())).toEqual([high, middle]);
  await Promise.all(adding);
});

test("three frames at 30 a second last 100 ms", async () => {
  const movie = animation({ fps: 30 });
  for (let frame = 0; frame < 3; frame++) await movie.add([frame]);
  expect(readGif(await movie.toGif()).map(({ delay }) => delay)).toEqual([30, 40, 30]);
});

test("refuses no frames, mixed shapes and rates that a GIF cannot play", async () => {
  const movie = animation();
  expect(await refusal(movie.toGif())).toMatch(/no frames/);
  await movie.add([1, 2]);
  expect(await refusal(movie.add([1, 2, 3]))).toMatch(/Frame 2 has shape \[3\], but the first has \[2\]/);
  expect(() => animation({ fps: 100 })).toThrow(/fps/);
});
