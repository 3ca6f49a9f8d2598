import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname } from "node:path";
import { unzipSync } from "fflate";
import * as zarr from "nearfield/zarr";
import { expect, onTestFinished } from "vitest";
import { storeIn, untar } from "../conformance/zarr.mjs";
import { inProject } from "../support/processes.ts";

export const counting = (shape, Type = Float32Array) => ({
  data: Type.from({ length: shape.reduce((a, b) => a * b, 1) }, (_, n) => n + 1),
  shape,
});

export const readReference = (name) =>
  new Uint8Array(readFileSync(inProject(`test/conformance/reference/zarr/${name}`)));
export const referenceFiles = untar(readReference("stores.tar.gz"));
export const referenceStore = (name) => storeIn(referenceFiles, `stores/${name}`);

export function writeOut(files, folder) {
  for (const [key, bytes] of files) {
    mkdirSync(dirname(folder + key), { recursive: true });
    writeFileSync(folder + key, bytes);
  }
  return folder;
}

/** Serves files on loopback, with ranges. `intercept` answers a request itself by returning true. */
export async function serve(files, intercept = () => false) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push(request);
    if (await intercept(request, response)) return;
    const bytes = files.get(decodeURIComponent(request.url.split("?")[0]));
    const [, from, to] = /^bytes=(\d*)-(\d+)$/.exec(request.headers.range ?? "") ?? [];
    if (!bytes || !to) return response.writeHead(bytes ? 200 : 404).end(bytes);
    if (Number(from) >= bytes.length) return response.writeHead(416).end();
    const [first, end] = from
      ? [Number(from), Math.min(bytes.length, Number(to) + 1)]
      : [Math.max(0, bytes.length - to), bytes.length];
    response
      .writeHead(206, { "content-range": `bytes ${first}-${end - 1}/${bytes.length}` })
      .end(bytes.subarray(first, end));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

const DATA = inProject("../shared/data/zarr");
export const hasRealStores = existsSync(DATA);

/** The three real stores, and two of them as zip files too, by path. */
export function realFiles() {
  const zips = [2, 3].map((format) => [
    `bcsd_v${format}.zarr.zip`,
    new Uint8Array(readFileSync(`${DATA}/bcsd_v${format}.zarr.zip`)),
  ]);
  const nuclei = [...untar(readFileSync(`${DATA}/nuclei.ome.zarr.tar.gz`))].map(([path, bytes]) => [
    path.replace(/^[^/]+/, "nuclei.zarr"),
    bytes,
  ]);
  const all = [...zips, ...zips.flatMap(([, bytes]) => Object.entries(unzipSync(bytes))), ...nuclei];
  return new Map(all.filter(([path]) => !path.endsWith("/")).map(([path, bytes]) => [`/${path}`, bytes]));
}

/** Sent to a browser as text, so it uses nothing from outside. */
export async function realFigures(open) {
  const figures = {};
  for (const store of ["bcsd_v2.zarr", "bcsd_v3.zarr", "bcsd_v2.zarr.zip", "bcsd_v3.zarr.zip"]) {
    for (const name of ["pr", "tas"]) {
      const array = await open(`${store}/${name}`);
      const valid = (await array.decoded().read()).data.filter((value) => !Number.isNaN(value));
      const cells = (await array.read("[0, 6], [0, 16], [0, 40]")).data;
      figures[`${store}/${name}`] = [...cells, valid.length, valid.reduce((a, b) => a + b) / valid.length];
    }
  }
  for (const level of [0, 1, 2]) {
    const array = await open(`nuclei.zarr/${level}`);
    const { data } = await array.read();
    figures[level] = [
      data.reduce((a, b) => a + b),
      data.reduce((a, b) => Math.max(a, b)),
      (await array.read("0, 0, 0, 100, 100")).data[0],
    ];
  }
  return figures;
}

/** As zarr-python reads them. */
export function expectRealFigures(figures) {
  const pr = [159.0800018310547, 86.87999725341797, 24960, expect.closeTo(101.26432891942274, 9)];
  const tas = [8.643871307373047, 27.338064193725586, 24960, expect.closeTo(15.48932353136367, 9)];
  const climate = ["v2.zarr", "v3.zarr", "v2.zarr.zip", "v3.zarr.zip"].flatMap((end) => [
    [`bcsd_${end}/pr`, pr],
    [`bcsd_${end}/tas`, tas],
  ]);
  expect(figures).toEqual({
    ...Object.fromEntries(climate),
    0: [7739810, 251, 0],
    1: [1931625, 207, 0],
    2: [482847, 180, 2],
  });
}

export async function expectRealStoresAt(root, options) {
  expectRealFigures(await realFigures((path) => zarr.open(`${root}/${path}`, options)));
}
