import fc from "fast-check";
import { array, sum, zeros } from "nearfield";
import * as zarr from "nearfield/zarr";
import { describe, expect, test } from "vitest";
import { devices } from "../support/devices.ts";
import { randomChain, randoms, randomWrite, wholeOf } from "./model.ts";

const BYTES = { name: "bytes", configuration: { endian: "little" } };
const shard = (chunk_shape, codecs, index_location) => ({
  name: "sharding_indexed",
  configuration: { chunk_shape, codecs, index_codecs: [BYTES], index_location },
});

const LAYOUTS = {
  regular: (chunks) => ({ chunks, codec: "none" }),
  "format 2": (chunks) => ({ chunks, format: 2, codec: "blosc" }),
  rectilinear: (chunks) => ({ chunks: chunks.map((extent) => [extent, 1, 2, 9]) }),
  sharded: (chunks) => ({ chunks, shards: chunks.map((extent) => 2 * extent), codec: "gzip" }),
  "transposed, nested shards": (chunks) => {
    const reversed = chunks.toReversed();
    const transpose = { name: "transpose", configuration: { order: [...chunks.keys()].reverse() } };
    const inner = shard(reversed, [{ name: "bytes", configuration: { endian: "big" } }], "end");
    return {
      chunks: chunks.map((extent) => 4 * extent),
      codecs: [
        transpose,
        shard(
          reversed.map((extent) => 2 * extent),
          [inner],
          "start",
        ),
      ],
    };
  },
};

async function checkChain(random, shape, Type, make) {
  const before = Type.from(wholeOf(shape).cells, (cell) => cell % 120);
  const target = await make({ data: before, shape });
  const { model, select, steps } = randomChain(random, shape);
  const expected = { data: Type.from(model.cells, (cell) => before[cell]), shape: model.shape };
  expect(await select(target).read()).toEqual(expected);
  const isPlain = steps.length === 1 && steps[0].method === "view";
  if (isPlain) expect(await target.read(steps[0].argument)).toEqual(expected);
  const { value, after } = randomWrite(random, model, before);
  await (isPlain ? target.write(value, { at: steps[0].argument }) : select(target).write(value));
  expect((await target.read()).data).toEqual(after);
}

const randomShape = (random) => Array.from({ length: random(4) }, () => 1 + random(9));

test.each(Object.keys(LAYOUTS))("random chains agree with a plain model: %s", async (layout) => {
  const property = fc.asyncProperty(randoms, (random) => {
    const shape = randomShape(random);
    const options = {
      ...LAYOUTS[layout](shape.map(() => 1 + random(4))),
      fillValue: 7,
      cache: 2000 * random(2),
    };
    const Type = [Int8Array, Uint16Array, Float32Array, Float64Array][random(4)];
    return checkChain(random, shape, Type, (source) => zarr.save(new Map(), source, options));
  });
  await fc.assert(property, { seed: 5, numRuns: 150 });
});

describe.each(devices)("$name", (device) => {
  test("random chains on an NDArray agree with a plain model", async () => {
    const property = fc.asyncProperty(randoms, (random) =>
      checkChain(random, randomShape(random), Int32Array, (source) => array(source, { device })),
    );
    await fc.assert(property, { seed: 6, numRuns: 60 });
  });

  test("a view of an NDArray is live, may overlap its value, and is an array to other functions", async () => {
    const a = await array(Uint8Array.of(1, 2, 3, 4, 5), { device });
    const odd = a.view("::2");
    await a.view("::-1").write(a);
    await a.write(9, { at: "[0, 3]" });
    expect([...(await a.read()).data]).toEqual([9, 4, 3, 9, 1]);
    expect((await odd.copy()).device.name).toBe(device.name);
    const total = await sum(await zeros([2, 3], { device }).then((z) => z.write(1.5).then(() => z)), {
      axes: 0,
    });
    expect([...(await total.read([[2, 0]])).data]).toEqual([3, 3]);
    a.dispose();
    await expect(odd.read()).rejects.toMatchObject({ code: "DISPOSED" });
  });

  test("a Zarr view is an array to other functions", async () => {
    const stored = await zarr.save(
      new Map(),
      { data: Float32Array.of(1, 2, 3, 4, 5, 6), shape: [2, 3] },
      { chunks: [1, 2] },
    );
    expect(await (await sum(stored.view(":, ::-2"), { device })).item()).toBe(14);
  });
});

describe("spellings", async () => {
  const { cells, shape } = wholeOf([4, 5, 6]);
  const c = await zarr.save(
    new Map(),
    { data: Int32Array.from(cells), shape },
    { chunks: [3, 2, 4], dimensionNames: ["t", "y", "x"] },
  );

  test.each([
    ["1, :, [0, 1]", [2, 5], ["x", "y"]],
    [":, [0, 1], [0, 1]", [4, 2], ["t", null]],
    ["..., None, -1,", [4, 5, 1], ["t", "y", null]],
    ["[True, False, True, False], 1_0:", [2, 0, 6], ["t", "y", "x"]],
    ["x = ::-2, t=[0, 1, 1], y=[0, 1]", [3, 2, 3], ["t", "y", "x"]],
    [{ y: 0, x: zarr.slice(2) }, [4, 2], ["t", "x"]],
    [
      [null, { start: 1, stop: null, step: 2 }, 3n],
      [4, 2],
      ["t", "y"],
    ],
    ["", [4, 5, 6], ["t", "y", "x"]],
  ])("%o selects the shape %j", (selection, expected, names) => {
    expect(c.view(selection)).toMatchObject({ shape: expected, dimensionNames: names });
  });

  test.each([
    ["[0, ::2]", /Leave out the brackets/],
    ["0,,1", /no term of a selection/],
    ["1.5", /no term of a selection/],
    ["tt=0", /Did you mean "t"|It has t, y, x/],
    ["t=0, 1", /dimension's name and a value/],
    ["t=0, t=1", /twice/],
    ["[true, 1]", /only whole numbers or only booleans/],
    [[true], /term of a selection must be/],
    [[undefined], /term of a selection must be/],
  ])("%o is refused", (selection, message) => {
    expect(() => c.view(selection)).toThrow(message);
  });

  test("a view keeps its own copy of an array of indices, and transposes by name", async () => {
    const indices = Float64Array.of(3, 1);
    const view = c.view([indices, 0, ":2"]).transpose(["x", "t"]);
    indices[0] = 0;
    expect([...(await view.read()).data]).toEqual([90, 30, 91, 31]);
  });

  test("views of 10^15 cells touch nothing, and only what is read is fetched", async () => {
    const vast = await zarr.create(new Map(), { shape: [1e5, 1e5, 1e5], chunks: [2, 2, 2] });
    const view = vast.view("::-1, 5:").transpose().view("::50000, -1, ::50000");
    expect(vast.stats.chunks).toBe(0);
    await view.write([
      [1, 2],
      [3, 4],
    ]);
    expect([...(await vast.read("49999, -1, 0")).data]).toEqual([2]);
    expect(vast.stats.chunks).toBe(5);
    await expect(vast.read()).rejects.toMatchObject({ code: "LIMIT_EXCEEDED" });
  });

  test("no text makes the parser fail in any other way", () => {
    const text = fc.string({ unit: fc.constantFrom(..."0123-+:,.[] =txNone"), maxLength: 14 });
    const check = (selection) => {
      try {
        expect(c.view(selection).size).toBeLessThan(1e4);
      } catch (error) {
        expect(error.name).toBe("NearfieldError");
      }
    };
    fc.assert(fc.property(text, check), { seed: 1, numRuns: 3000 });
  });
});
