// The sound files that are damaged, and how each is read to its end. A reader gives all the values that it found.
import assert from "node:assert";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { Analysis, analysis } from "nearfield/analysis";
import { open } from "nearfield/dataset";
import { encodePoints, loadAll, loadPoints, openTable } from "nearfield/formats";
import { loadMap, saveMap } from "nearfield/healpix";
import { Histogram, histogram, histogram2d } from "nearfield/histogram";
import { importIndex, knn } from "nearfield/knn";
import { histogramText } from "nearfield/plot";
import * as zarr from "nearfield/zarr";
import { openInParts } from "../../dist/formats/points/batches.js";
import { storeIn, untar } from "../conformance/zarr.mjs";
import { mutate, mutateJson, mutateRootBlock } from "./damage.mjs";

const inTests = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const bytesAt = (path) => new Uint8Array(readFileSync(path));
const utf8 = (text) => new TextEncoder().encode(text);
const sizeOf = (shape) => shape.reduce((size, extent) => size * extent, 1);

function whole({ data, shape }) {
  assert.equal(data.length, sizeOf(shape), "the values do not fill their shape");
  return data;
}

async function readArrays(bytes, format) {
  const { arrays, notes } = await loadAll(bytes, { format });
  return { values: Object.values(arrays).map(whole), notes };
}

/** Parts this small may be refused where the whole is not, but only with an error of ours. */
async function readInParts(bytes, format) {
  const file = await openInParts(bytes, { format, batchSize: 1000 }, 16 + (bytes.length >> 1)).catch(
    (error) => {
      if (error.name !== "NearfieldError") throw error;
    },
  );
  if (!file) return;
  let count = 0;
  for await (const batch of file) count += batch.shape[0];
  assert.equal(count, file.count, "the batches do not add up");
}

async function readPoints(bytes, format) {
  if (!/^la[sz]$/.test(format)) await readInParts(bytes, format);
  const cloud = await loadPoints(bytes, { format });
  for (const { length } of Object.values(cloud.attributes))
    assert.equal(length, cloud.shape[0], "an attribute is too short or long");
  // Whatever a header says, writing it back must cope with.
  if (cloud.fileLayout) await loadPoints(await encodePoints(cloud, { format: "las" }), { format: "las" });
  return { values: [whole(cloud), cloud.attributes], notes: cloud.notes };
}

async function readTable(bytes) {
  const table = await openTable(bytes);
  const values = [];
  for await (const { rows, columns } of table.read(table.columns.map(({ name }) => name))) {
    for (const { content, offsets, innerOffsets, valid = content } of Object.values(columns)) {
      assert.equal(valid.length, content.length, "a column's nulls do not match its values");
      let count = content.length;
      for (const ends of [innerOffsets, offsets].filter(Boolean)) {
        assert(ends[0] === 0 && ends.at(-1) === count, "offsets do not span their values");
        count = ends.length - 1;
        for (let row = 0; row < count; row++) if (ends[row] > ends[row + 1]) assert.fail("offsets decrease");
      }
      assert.equal(count, rows, "a column has another number of rows");
    }
    values.push(columns);
  }
  return { values, notes: table.notes };
}

async function readMap(bytes) {
  const { fields, nside, notes } = await loadMap(bytes);
  for (const { shape } of Object.values(fields))
    assert.equal(shape.at(-1), 12 * nside ** 2, "a field is no whole map");
  return { values: Object.values(fields).map(whole), notes };
}

async function readChain(bytes) {
  return { values: Object.values(await (await open(bytes)).read({ device: "wasm" })).map(whole) };
}

/** Damaged metadata may well describe a vast array, so only a corner is read. */
async function readZarrArray(array) {
  const side = Math.ceil(2 ** (16 / Math.max(2, array.shape.length)));
  return (
    await array.read(
      array.shape.map(() => zarr.slice(0, side)),
      { threads: 1 },
    )
  ).data;
}

/** Of a NetCDF fixture, with types that Zarr lacks. */
const UNREADABLE_VARIABLES = ["pairs", "ragged"];

async function readZarr(store, isGroup) {
  if (!isGroup) return { values: await readZarrArray(await zarr.open(store)) };
  const group = await zarr.openGroup(store);
  const values = [];
  for (const { path, kind } of await group.list({ recursive: true })) {
    if (kind !== "array" || UNREADABLE_VARIABLES.includes(path)) continue;
    const array = await group.open(path);
    values.push(await readZarrArray(array), Object.keys(await array.coordinates()));
  }
  return { values };
}

async function readIndex({ counts, rows, coordinates, ...data }) {
  const typed = (Type, list) => (Array.isArray(list) && list.every(Number.isFinite) ? Type.from(list) : list);
  const index = await importIndex(
    {
      ...data,
      counts: typed(Int32Array, counts),
      rows: typed(Int32Array, rows),
      coordinates: typed(Float32Array, coordinates),
    },
    { device: "wasm" },
  );
  const shape = index.shape.with(-2, 1);
  const found = await knn({ data: new Float32Array(sizeOf(shape)), shape }, index, { k: 3 });
  const values = (await found.indices.read()).data;
  assert(
    values.every((row) => row >= -1 && row < index.shape.at(-2)),
    "a neighbour is no point",
  );
  for (const each of [found, index]) each.dispose();
  return { values };
}

/**
 * `read` takes the damaged bytes. A binary subject that is cut short must be refused, or lose nothing, or say so.
 * `ways` are the kinds of damage that suit it.
 */
function subject(kind, name, bytes, read, { isBinary = true, ways = [mutate] } = {}) {
  return { kind, name: `${kind}/${name}`, bytes, read, isBinary, ways };
}

/** By its extension. */
export function subjectsOfFile(name, bytes) {
  const format = name.replace(/\.gz$/, "").split(".").at(-1);
  const head = Buffer.from(bytes.subarray(0, 1000)).toString("latin1");
  const isBinary = !/^(csv|tsv|txt|xyz|pts)$/.test(format) && !/(format|DATA) ascii/.test(head);
  const as = (kind, read, ways) =>
    subject(kind, basename(name), bytes, (damaged) => read(damaged, format), { isBinary, ways });
  if (/^np[yz]$/.test(format)) return [as(format, readArrays)];
  if (/^(csv|tsv|txt)$/.test(format))
    return [as("text-array", readArrays), as("text-points", readPoints), as("text-table", readTable)];
  if (/^(ply|pcd|la[sz]|xyz|pts)$/.test(format)) return [as(format, readPoints)];
  if (format === "fits") return [as(format, readMap), as("fits-parts", readChain)];
  if (/^(nc|h5)$/.test(format)) return [as("netcdf", (damaged) => readZarr(damaged, true))];
  if (format === "zip") return [as("zarr-zip", (damaged) => readZarr(damaged, true))];
  if (format !== "root") return [as(format.replace(/s$/, ""), readTable)];
  return [/ntuple/.test(name) ? as("rntuple", readTable) : as("ttree", readTable, [mutate, mutateRootBlock])];
}

const TEXTS = {
  "titled.csv": 'Survey 7\n,x,y,"z, m"\n0,1.5,-2,3e2 # first\n1,,nan,4\n,,,\n3,7,8,9\n',
  "german.txt": "sep=;\r\nx;y\r\n1,5;2\r\n3;4.000,5\r\n",
  "counted.xyz": "3\n1.5 -2.25 3 7\n4 5.125 6000 8\n1 2 3 4\n",
  "scans.pts": "2\n0 0 0 9\n1 0.5 0 9\n1\n0 1 0 9\n",
  "ids.csv": 'x,y,id\n1,2,9007199254740993\n3,4,"18446744073709551615"\n5,6,7\n',
  "column.csv": "1.5\n\n#N/D\n3.5\n",
};

/** Each text of a coordinate system, which is put in a LAS file's record after the damage. */
function wktSubjects() {
  const las = Buffer.from(bytesAt(inTests("formats/fixtures/points/keys.las")));
  const read = (damaged) => {
    // A record's length has 16 bits.
    const text = damaged.subarray(0, 2 ** 16 - 1);
    const head = Buffer.from(las.subarray(0, las.readUInt16LE(94) + 54));
    head.writeUInt32LE(head.length + text.length, 96);
    head.writeUInt32LE(1, 100);
    head.writeUInt16LE(2112, head.length - 36);
    head.writeUInt16LE(text.length, head.length - 34);
    return readPoints(Buffer.concat([head, text, las.subarray(las.readUInt32LE(96))]), "las");
  };
  const { systems } = JSON.parse(readFileSync(inTests("formats/fixtures/points/systems.json"), "utf8"));
  return Object.entries(systems).flatMap(([code, texts]) =>
    texts.map((text, n) => subject("las", `wkt-${code}-${n}`, utf8(text), read, { isBinary: false })),
  );
}

function formatSubjects() {
  const unreadable =
    /^(complex|datetime|object|strings|structured|expected|brotli|root-several|long\.arrow)|stations|savetxt|systems|\.xz$/;
  const fixtures = readdirSync(inTests("formats/fixtures"), { recursive: true })
    .filter((path) => path.includes(".") && !unreadable.test(basename(path)))
    .sort()
    .map((path) => [path, bytesAt(inTests(`formats/fixtures/${path}`))]);
  const texts = Object.entries(TEXTS).map(([name, text]) => [name, utf8(text)]);
  const wide = new Uint8Array(Buffer.from("\ufeffx\ty\r\n1.5\t2\r\n3\t4\r\n", "utf16le"));
  const stations = bytesAt(inTests("formats/fixtures/points/stations-german.csv"));
  return [
    ...[...fixtures, ...texts, ["wide.tsv", wide]].flatMap(([name, bytes]) => subjectsOfFile(name, bytes)),
    ...subjectsOfFile("stations.csv", stations).slice(1),
    ...subjectsOfFile("own-counters.root", bytesAt(inTests("analysis/fixtures/own-counters.root"))),
    ...wktSubjects(),
    subject("npz", "points", bytesAt(inTests("formats/fixtures/version1.npy")), (bytes) =>
      readPoints(bytes, "npy"),
    ),
  ];
}

async function fitsSubjects() {
  const folder = mkdtempSync(join(tmpdir(), "nearfield-fuzz-"));
  const field = (Type) => ({ data: Type.from({ length: 48 }, (_, n) => n), shape: [48] });
  const map = {
    nside: 2,
    order: "NEST",
    fields: { T: field(Float32Array), hits: field(Uint16Array) },
    units: { T: "K" },
  };
  const subjects = [];
  for (const name of ["map.fits", "map.fits.gz"]) {
    await saveMap(join(folder, name), map);
    subjects.push(...subjectsOfFile(name, bytesAt(join(folder, name))));
  }
  rmSync(folder, { recursive: true });
  // These hold no map, so even the sound file is refused.
  for (const name of readdirSync(inTests("healpix/spectra")).filter((each) => each.endsWith(".fits"))) {
    const bytes = bytesAt(inTests(`healpix/spectra/${name}`));
    subjects.push({ ...subject("fits", name, bytes, readMap), sound: {} });
  }
  return subjects;
}

/** They have codecs and fill values that the reference lacks. */
const SIMULATED_ARRAYS = [
  "details.zarr/fletcher",
  "details.zarr/scaled",
  "nc.zarr/shuffled",
  "nc-text.zarr/flag",
  "names.zarr",
];

function simulated(name) {
  const folder = inTests(`dataset/faults/${name}`);
  return [name, new Map(readdirSync(folder).map((key) => [`/${key}`, bytesAt(join(folder, key))]))];
}

/** In each store of the reference, its first and last documents of metadata and its first chunk or shard. */
function zarrSubjects() {
  const files = untar(bytesAt(inTests("conformance/reference/zarr/stores.tar.gz")));
  const names = [...new Set([...files.keys()].map((path) => path.split("/")[1]))].sort();
  const stores = [
    ...names.map((name) => [name, storeIn(files, `stores/${name}`)]),
    ...SIMULATED_ARRAYS.map(simulated),
  ];
  return stores.flatMap(([name, store]) => {
    if (!(store instanceof Map)) return name.startsWith("group") ? subjectsOfFile(name, store) : [];
    const keys = [...store.keys()].sort();
    const isDocument = (key) => /\/(\.z\w+|zarr\.json)$/.test(key);
    const documents = keys.filter(isDocument);
    const damaging = (kind, key, options) =>
      subject(
        kind,
        name + key,
        store.get(key),
        (bytes) => readZarr(new Map(store).set(key, bytes), /^(group|xarray)/.test(name)),
        options,
      );
    return [
      ...documents
        .filter((key, n) => n < 3 || n === documents.length - 1 || key === "/.zmetadata")
        .map((key) => damaging("zarr-metadata", key, { ways: [mutate, mutateJson, mutateJson] })),
      ...keys
        .filter((key) => !isDocument(key))
        .slice(0, 1)
        .map((key) => damaging(/shard/.test(name) ? "zarr-shard" : "zarr-chunk", key)),
    ];
  });
}

/** Their readers take parsed JSON, so the damage leaves it JSON. */
async function jsonSubjects() {
  const json = (kind, name, bytes, read) => ({
    ...subject(kind, name, bytes, async (damaged) => (await read(JSON.parse(Buffer.from(damaged)))) ?? {}, {
      ways: [mutateJson],
    }),
    canBeCut: false,
  });
  const [x, options] = [Float64Array.of(1, 2, 3), { device: "wasm" }];
  const histograms = {
    weighted: await histogram(x, { ...options, bins: 4, range: [0, 4], weights: x }),
    plane: await histogram2d(x, x, {
      ...options,
      x: { edges: [0, 1, 5] },
      y: { bins: 2, range: [1, 9], log: true },
    }),
  };
  return [
    json("index", "index-1.json", bytesAt(inTests("knn/fixtures/index-1.json")), (data) =>
      readIndex(data ?? {}),
    ),
    json("analysis", "analysis-1.json", bytesAt(inTests("analysis/fixtures/analysis-1.json")), (data) => ({
      values: JSON.stringify(Analysis.fromJSON(data)),
    })),
    ...Object.entries(histograms).map(([name, each]) =>
      json("histogram", name, utf8(JSON.stringify(each)), (data) => ({
        values: histogramText(Histogram.fromJSON(data)),
      })),
    ),
  ];
}

/** Those that are accepted are run too, since their tables become addresses. */
function correctionSubjects() {
  const { set, points, cases } = JSON.parse(
    readFileSync(inTests("analysis/fixtures/corrections.json"), "utf8"),
  );
  const columns = Object.fromEntries(
    Object.entries(points).map(([name, values]) => [name, Float32Array.from(values)]),
  );
  return cases.flatMap(({ name, fixed, inputs }, n) => {
    const [step] = analysis().correction("f", set, { name, fixed }).toJSON().steps;
    const read = async (bytes) => {
      const chain = analysis().correction("f", bytes, { name, fixed }).sum("s", `f(${inputs})`);
      return { values: (await chain.run(columns, { device: "wasm" })).sums };
    };
    const text = utf8(JSON.stringify(step.set));
    return [
      subject("correction", `${name}-${n}`, text, read, { ways: [mutate, mutateJson] }),
      ...(n === 0 ? [subject("correction", `${name}.gz`, new Uint8Array(gzipSync(text)), read)] : []),
    ];
  });
}

function netcdfSubjects() {
  return readdirSync(inTests("netcdf/fixtures"))
    .filter((name) => /\.(nc|h5)$/.test(name))
    .sort()
    .flatMap((name) => subjectsOfFile(name, bytesAt(inTests(`netcdf/fixtures/${name}`))));
}

export async function allSubjects() {
  return [
    ...formatSubjects(),
    ...netcdfSubjects(),
    ...correctionSubjects(),
    ...(await fitsSubjects()),
    ...zarrSubjects(),
    ...(await jsonSubjects()),
  ];
}
