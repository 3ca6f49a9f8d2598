// A job of every family, each large enough for workers, with answers known in closed form. It prints the device.
import assert from "node:assert/strict";
import { join } from "node:path";
import process from "node:process";
import { device, map, sum } from "nearfield";
import { ang2pix, pix2ang } from "nearfield/healpix";
import { runJob } from "nearfield/jobs";
import { knn } from "nearfield/knn";
import { diffuse } from "nearfield/stencil";
import * as zarr from "nearfield/zarr";

const [folder] = process.argv.slice(2);
const shape = [2048, 2560];
const size = shape[0] * shape[1];
const field = { data: new Float32Array(size).map((_, n) => n % 1024), shape };
const total = (size * 1023) / 2;
const totalOf = async (array) => (await sum(array)).item();
const assertSame = (a, b) =>
  assert.equal(
    a.findIndex((value, n) => value !== b[n]),
    -1,
  );

for (let round = 0; round < 4; round++) {
  assert.equal(await totalOf(await map({ x: field }, "2 * x + 1")), 2 * total + size);
  globalThis.gc?.();
  globalThis.Bun?.gc(true);
}

const smoothed = await diffuse(field, { steps: 10, boundary: "periodic" });
assert.ok(Math.abs((await totalOf(smoothed)) / total - 1) < 1e-6);

const line = { data: new Float32Array(3 * 30_000).map((_, n) => (n % 3 ? 0 : n / 3)), shape: [30_000, 3] };
const nearest = await knn(line, line, { k: 1 });
assertSame(
  (await nearest.indices.read()).data,
  new Int32Array(30_000).map((_, n) => n),
);

const pixels = new Uint32Array(12 * 128 ** 2).map((_, n) => n);
const { theta, phi } = await pix2ang(pixels, { nside: 128, order: "RING" });
assertSame((await (await ang2pix({ theta, phi }, { nside: 128, order: "RING" })).read()).data, pixels);

const into = new Float32Array(size);
for (const codec of ["zstd", "blosc", "gzip", "none"]) {
  const stored = await zarr.save(join(folder, `${codec}.zarr`), field, { chunks: [256, 512], codec });
  assertSame((await stored.read()).data, field.data);
  assertSame((await stored.read({ into: into.fill(0) })).data, field.data);
  globalThis.Bun?.gc(true);
}

const output = join(folder, "doubled.zarr");
await runJob(
  { kind: "map", inputs: { x: join(folder, "zstd.zarr") }, options: { formula: "2 * x" }, output },
  { memory: "32MiB" },
);
assert.equal(await totalOf(await zarr.open(output)), 2 * total);

console.log(JSON.stringify((await device()).info));
