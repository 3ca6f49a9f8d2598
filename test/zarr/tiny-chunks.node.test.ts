// Shards of very many chunks, which must not cost an object for each.
import { join } from "node:path";
import fc from "fast-check";
import * as zarr from "nearfield/zarr";
import { expect, test } from "vitest";
import * as zarrita from "zarrita";
import { runScript, scratchFolder } from "../support/processes.ts";

const counting = (length: number): Int32Array => new Int32Array(length).map((_, n) => n + 1);

test.each([[[512, 512]], [[2 ** 18]]])("a shard of %j one-cell chunks takes little memory", (shape) => {
  const code = `import * as zarr from "nearfield/zarr";
    const [path, shape] = ${JSON.stringify([join(scratchFolder(), "a.zarr"), shape])};
    const data = new Int32Array(2 ** 18).map((_, n) => n + 1);
    const stored = await zarr.save(path, { data, shape }, { chunks: shape.map(() => 1), shards: shape, codec: "none" });
    await stored.write(-1, { at: shape.map(() => 0) });
    const isRight = (await stored.read()).data.every((value, n) => value === (n ? n + 1 : -1));
    console.log(JSON.stringify({ isRight, megabytes: process.resourceUsage().maxRSS / 1024 }));`;
  const { isRight, megabytes } = runScript(code, {});
  expect(isRight).toBe(true);
  // An object for each chunk would take over 600.
  expect(megabytes).toBeLessThan(250);
});

test("a long row of chunks is read by ranges, backwards and through a cache", async () => {
  const [length, map] = [20_000, new Map<string, Uint8Array>()];
  await zarr.save(map, counting(length), { chunks: [1], shards: [15_000], codec: "none" });
  let requests = 0;
  const stored = await zarr.open(
    {
      get: (key) => map.get(key),
      getRange(key, range) {
        requests++;
        const bytes = map.get(key);
        return "suffixLength" in range
          ? bytes?.subarray(-range.suffixLength)
          : bytes?.subarray(range.offset, range.offset + range.length);
      },
    },
    { cache: 2 ** 20 },
  );
  await stored.read("::1000");
  requests = 0;
  expect((await stored.read("::-1")).data).toEqual(counting(length).reverse());
  expect(requests).toBeLessThan(10);
});

test("zarrita reads a shard whose small and large parts were rewritten in any order", async () => {
  const write = fc.record({ start: fc.nat(39), count: fc.integer({ min: 1, max: 12 }), kind: fc.nat(2) });
  await fc.assert(
    fc.asyncProperty(fc.array(write, { minLength: 1, maxLength: 5 }), async (writes) => {
      const [width, map] = [1500, new Map<string, Uint8Array>()];
      const expected = new Int32Array(40 * width);
      const layout = { chunks: [1, width], shards: [40, width], codec: "gzip" } as const;
      const stored = await zarr.save(map, { data: expected, shape: [40, width] }, layout);
      for (const { start, count, kind } of writes) {
        const rows = Math.min(count, 40 - start);
        // Missing, compressed to a few bytes, or too noisy to compress.
        const data = counting(rows * width).map((n) => [0, start + 1, Math.imul(n * n, 0x9e3779b1)][kind]);
        await stored.write({ data, shape: [rows, width] }, { at: `${start}:${start + rows}` });
        expected.set(data, start * width);
      }
      const store = {
        get: async (key: string) => map.get(key),
        getRange: async (
          key: string,
          range: { suffixLength: number } | { offset: number; length: number },
        ) =>
          "suffixLength" in range
            ? map.get(key)?.slice(-range.suffixLength)
            : map.get(key)?.slice(range.offset, range.offset + range.length),
      };
      const { data } = await zarrita.get(await zarrita.open.v3(store, { kind: "array" }));
      expect((data as Int32Array).findIndex((value, n) => value !== expected[n])).toBe(-1);
    }),
    { seed: 7, numRuns: 20 },
  );
});
