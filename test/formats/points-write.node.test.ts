import { execFileSync } from "node:child_process";
import { appendFileSync, readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import {
  convertPoints,
  encodePoints,
  load,
  loadPoints,
  openPoints,
  saveGeoTiff,
  savePoints,
} from "nearfield/formats";
import { describe, expect, test } from "vitest";
import { tiffHead } from "../../dist/formats/geotiff/tiff.js";
import { cpus } from "../support/devices.ts";
import { inProject, scratchFolder } from "../support/processes.ts";
import { sharedFile, workspace } from "../support/workspace.ts";
import { fixture, fixturePath, refusal, utf8 } from "./helpers.ts";
import { bodyOf, restlessLas } from "./point-files.ts";

const python = process.env.NEARFIELD_TEST_LIDAR;
const device = cpus.at(-1);
const open = (name, options) => loadPoints(fixturePath(`points/${name}`), options);
const LONG = BigInt64Array.of(2n ** 53n + 1n, -(2n ** 62n) - 3n);
const PAIR = [
  [494_428.611, 4_877_455.582, 131.57],
  [494_430.25, 4_877_401.001, -2],
];

async function saved(name, points, options) {
  const path = join(scratchFolder(), name);
  const { notes, count } = await savePoints(path, points, { device, ...options });
  return { path, notes, count, bytes: readFileSync(path), cloud: await loadPoints(path, { device }) };
}

async function* sequence(...clouds) {
  yield* clouds;
}

const opened = (...paths) =>
  JSON.parse(
    execFileSync(python, [inProject("test/formats/lidar.py"), "open", ...paths], { encoding: "utf8" }),
  );

describe("from LAS to LAS", () => {
  const files = readdirSync(fixturePath("points")).filter((name) => name.endsWith(".las"));
  const real = ["2010", "2023"].flatMap((year) => sharedFile(`points/autzen-bmx-${year}.las`) ?? []);
  test.each([...files.map((name) => fixturePath(`points/${name}`)), ...real])(
    "%s keeps its bytes",
    async (path) => {
      const original = readFileSync(path);
      for (const points of [await loadPoints(path), await openPoints(path, { batchSize: 7 })]) {
        const again = Buffer.from(await encodePoints(points, { format: "las" }));
        // laspy leaves the older counts of version 1.4 empty.
        if (original[25] === 4) original.copy(again, 107, 107, 131);
        expect(again).toEqual(original);
      }
    },
  );

  test("so does any point, through its attributes", async () => {
    const shapes = fc.record({
      format: fc.nat(10),
      count: fc.nat(60),
      extraBytes: fc.nat(3),
      seed: fc.nat(),
    });
    const property = fc.asyncProperty(
      shapes,
      fc.record({ batchSize: fc.integer({ min: 1, max: 70 }), reuse: fc.boolean() }),
      async (shape, options) => {
        const las = restlessLas(shape);
        const file = await openPoints(las, { format: "las", ...options });
        return bodyOf(await encodePoints(file, { format: "las" })).equals(bodyOf(las));
      },
    );
    await fc.assert(property, { seed: 1702, numRuns: 60 });
  });

  test.each([false, true])("with reuse %s, batches share their memory or have their own", async (reuse) => {
    const buffers = new Set();
    const las = restlessLas({ format: 7, count: 25, extraBytes: 0, seed: 1 });
    for await (const { data } of await openPoints(las, { format: "las", batchSize: 10, reuse }))
      buffers.add(data.buffer);
    expect(buffers.size).toBe(reuse ? 1 : 3);
  });

  test("LAZ on the way changes nothing", async () => {
    const [there, back] = ["there.laz", "back.las"].map((name) => join(scratchFolder(), name));
    await convertPoints(fixturePath("points/furnished.las"), there, { device });
    await convertPoints(there, back, { device });
    expect(readFileSync(back).subarray(131)).toEqual(
      Buffer.from(fixture("points/furnished.las")).subarray(131),
    );
  });

  test("a long record after the points is copied from its file, even over that file", async () => {
    const [path, las] = [join(scratchFolder(), "waves.las"), Buffer.from(fixture("points/format9.las"))];
    const record = Buffer.alloc(60 + 5e6, 7).fill(0, 0, 60);
    record.write("LASF_Spec", 2);
    record.writeUInt16LE(65535, 18);
    record.writeUInt32LE(5e6, 20);
    for (const at of [227, 235]) las.writeUInt32LE(las.length, at);
    las.writeUInt32LE(1, 243);
    writeFileSync(path, Buffer.concat([las, record]));
    const cloud = await loadPoints(path);
    await savePoints(path, cloud, { attributes: { ...cloud.attributes, more: new Uint8Array(24) } });
    const again = readFileSync(path);
    for (const at of [227, 235]) expect(again.subarray(again.readUInt32LE(at)).equals(record)).toBe(true);
  });

  test("version 1.3 keeps its waveforms, and a stale place for them is passed over", async () => {
    const las = Buffer.from(fixture("points/format4.las"));
    const record = Buffer.alloc(64, 0).fill("LASF_Spec", 2, 11).fill(255, 18, 20).fill(4, 20, 21).fill(9, 60);
    las[6] |= 2;
    las.writeUInt32LE(las.length, 227);
    const whole = Buffer.concat([las, record]);
    expect((await saved("waves.las", await loadPoints(whole, { format: "las" }))).bytes).toEqual(whole);
    las.writeUInt32LE(300, 227);
    expect((await loadPoints(las, { format: "las" })).shape).toEqual([24, 3]);
  });

  test("attributes come and go as extra bytes, and one that outgrows its field gets a new one", async () => {
    const cloud = await open("format7.las");
    const { range: _, ...kept } = cloud.attributes;
    const attributes = {
      ...kept,
      amplitude: kept.amplitude.map((value) => value + 0.01),
      cluster: new Int32Array(24).fill(-1),
    };
    const again = await saved("more.las", { ...cloud, attributes });
    expect([again.notes, again.cloud.stored, again.cloud.data]).toEqual([[], cloud.stored, cloud.data]);
    expect({ ...again.cloud.attributes }).toEqual(attributes);
  });

  test("chosen columns go back to their fields", async () => {
    for (const columns of [
      ["x", "y"],
      ["z", "intensity", "x"],
    ])
      expect(bodyOf((await saved("same.las", await open("format3.las", { columns }))).bytes)).toEqual(
        bodyOf(fixture("points/format3.las")),
      );
  });

  test("points that have moved far get a new offset, and another system replaces the file's", async () => {
    const [cloud, other] = [await open("keys.las"), await open("heights-in-feet.las")];
    const data = cloud.data.map((value, n) => (n % 3 === 0 ? value + 1e9 : value));
    const again = await saved("moved.las", { ...cloud, data, crs: other.crs });
    expect(again.notes).toEqual([expect.stringMatching(/^The offset of x is now/)]);
    expect(again.cloud.data.every((value, n) => Math.abs(value - data[n]) < 1e-3)).toBe(true);
    expect(again.cloud.crs).toEqual(other.crs);
  });
});

describe("other points as LAS", () => {
  test("keep their digits, and their attributes find fields under any spelling", async () => {
    const attributes = {
      Intensity: [3, 65535],
      GpsTime: [0.1, 2],
      classification: [2.5, 300],
      id: LONG,
      ["é".repeat(20)]: [1, 2],
    };
    const { cloud, notes } = await saved("new.las", PAIR, { attributes });
    expect([...cloud.data]).toEqual(PAIR.flat().map((value) => expect.closeTo(value, 8)));
    expect(cloud.attributes).toMatchObject({
      intensity: Uint16Array.of(3, 65535),
      gps_time: Float64Array.of(0.1, 2),
      original_classification: Float64Array.of(2.5, 300),
      id: LONG,
      ["é".repeat(16)]: Float64Array.of(1, 2),
    });
    expect(notes).toEqual([
      expect.stringMatching(/cannot hold "classification"/),
      expect.stringMatching(/is named "é+" among/),
    ]);
  });

  test("small things get fine steps, and what is rounded or left out is noted", async () => {
    const { cloud, notes, count } = await saved(
      "fine.las",
      [
        [1 / 3, 0.01, 0],
        [Number.NaN, 0, 0],
        [0.3, 0.02, 0],
      ],
      { attributes: { row: [0, 1, 2] } },
    );
    expect([count, cloud.data[0], [...cloud.attributes.row]]).toEqual([2, expect.closeTo(1 / 3, 9), [0, 2]]);
    expect(notes).toEqual([
      expect.stringMatching(/Left out 1 point with NaN/),
      expect.stringMatching(/steps, here of 1e-9, 0.001, 0.001/),
    ]);
  });

  test("colours from 0 to 1 take 16 bits", async () => {
    const { cloud, notes } = await saved("bright.las", PAIR, {
      attributes: { red: [1, 0.5], green: [0, 0], blue: [0, 1] },
    });
    expect([[...cloud.attributes.red], [...cloud.attributes.blue], notes.length]).toEqual([
      [65535, 32768],
      [0, 65535],
      1,
    ]);
  });

  test.each(["format3.las", "format10.las", "heights-in-feet.las", "keys.las"])(
    "%s comes back from PLY",
    async (name) => {
      const cloud = await open(name);
      const again = (await saved("back.las", (await saved("there.ply", cloud)).cloud)).cloud;
      expect([again.attributes, again.crs, again.units]).toEqual([
        expect.objectContaining({ ...cloud.attributes }),
        cloud.crs,
        cloud.units,
      ]);
      expect([...again.data]).toEqual(Array.from(cloud.data, (value) => expect.closeTo(value, 8)));
    },
  );
});

describe("PLY, text and NumPy", () => {
  const numbers = (attributes) =>
    Object.entries(attributes).map(([name, values]) => [
      name,
      Array.from(values, (value) => Math.fround(Number(value))),
    ]);

  test.each(["csv", "tsv", "txt", "xyz", "npz"])(
    "%s has every attribute, whole or in batches",
    async (format) => {
      const cloud = await open("format10.las");
      const whole = await saved(`all.${format}`, cloud);
      expect([whole.cloud.data, numbers(whole.cloud.attributes), whole.notes]).toEqual([
        cloud.data,
        numbers(cloud.attributes),
        [],
      ]);
      expect(
        (
          await saved(
            `parts.${format}`,
            await openPoints(fixturePath("points/format10.las"), { batchSize: 5 }),
          )
        ).bytes,
      ).toEqual(whole.bytes);
      expect((await saved(`long.${format}`, PAIR, { attributes: { id: LONG } })).cloud.attributes.id).toEqual(
        LONG,
      );
    },
  );

  test("what a format cannot hold is named", async () => {
    const file = await openPoints(fixturePath("points/heights-in-feet.las"), { batchSize: 1 });
    const { notes, path } = await saved("bare.npy", file);
    expect(notes).toEqual([
      expect.stringMatching(/cannot hold the coordinate system, NAD83/),
      expect.stringMatching(/not intensity, .*gps_time/),
    ]);
    expect((await load(path)).data).toEqual((await open("heights-in-feet.las")).data);
  });

  test("PLY has long integers in halves, and all the bits of colours that turn bright later", async () => {
    const batch = (row) => ({
      data: Float32Array.of(row, 0, 0),
      shape: [1, 3],
      attributes: { id: LONG.slice(row, row + 1), red: Uint16Array.of(row * 60_001) },
    });
    const { cloud, notes } = await saved("halves.ply", sequence(batch(0), batch(1)));
    const { id_high, id_low, red_16bit } = cloud.attributes;
    expect([0, 1].map((row) => BigInt(id_high[row]) * 2n ** 32n + BigInt(id_low[row]))).toEqual([...LONG]);
    expect([[...red_16bit], cloud.notes, notes]).toEqual([
      [0, 60_001],
      [],
      [expect.stringMatching(/"id" is in two halves/)],
    ]);
  });

  test("long integers in the text of PLY and PCD are exact", async () => {
    const rows = `0 0 ${LONG[0]}\n1 1 ${LONG[1]}\n`;
    const headers = {
      ply: "ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y\nproperty int64 id\nend_header\n",
      pcd: "FIELDS x y id\nSIZE 4 4 8\nTYPE F F I\nWIDTH 2\nHEIGHT 1\nPOINTS 2\nDATA ascii\n",
    };
    for (const [format, header] of Object.entries(headers))
      expect((await loadPoints(utf8(header + rows), { format })).attributes.id).toEqual(LONG);
  });

  test("a name stays one cell of text", async () => {
    const { bytes, notes } = await saved("names.csv", [[1, 2, 3]], {
      attributes: { "=1+1": [4], 'a,"b"': [5], "c\nd": [6], x_2: [7] },
    });
    expect([`${bytes}`, notes.length]).toEqual(['x,y,z,_=1+1,"a,""b""",c_d,x_2\n1,2,3,4,5,6,7\n', 2]);
  });
});

describe("batches", () => {
  test.each(["format7.las", "format7.laz", "little.ply", "binary.pcd", "text.ply", "stations.csv"])(
    "of %s make up the cloud",
    async (name) => {
      const [cloud, file] = [
        await open(name, { device }),
        await openPoints(fixturePath(`points/${name}`), { batchSize: 10, device }),
      ];
      const batches = [];
      for await (const batch of file) batches.push(batch);
      expect([file.count, file.empty.shape[0], batches.map(({ shape }) => shape[0])]).toEqual([
        24,
        0,
        [10, 10, 4],
      ]);
      expect(batches.flatMap(({ data }) => [...data])).toEqual([...cloud.data]);
      for (const [key, values] of Object.entries(cloud.attributes))
        expect(batches.flatMap(({ attributes }) => [...attributes[key]])).toEqual([...values]);
    },
  );

  test("LAS states its extent", async () => {
    const [{ data }, { extent }] = [
      await open("format3.las"),
      await openPoints(fixturePath("points/format3.las")),
    ];
    const heights = data.filter((_, n) => n % 3 === 2);
    expect([extent.min[2], extent.max[2]]).toEqual([Math.min(...heights), Math.max(...heights)]);
  });

  test.each(["las", "laz", "ply", "npy", "npz"])("none but empty ones make an empty .%s", async (format) => {
    const { empty } = await openPoints(fixturePath("points/format7.las"));
    const { count, cloud } = await saved(`empty.${format}`, sequence(empty, empty));
    expect([count, cloud.shape]).toEqual([0, [0, 3]]);
  });

  test("what goes wrong on the way leaves no file", async () => {
    const [folder, stop] = [scratchFolder(), new AbortController()];
    const point = (x, attributes = {}) => ({ data: Float64Array.of(x, 0, 0), shape: [1, 3], attributes });
    const attempt = (points, options) =>
      refusal(savePoints(join(folder, "out.laz"), points, { device, ...options }));
    expect(await attempt(sequence())).toMatch(/no batches/);
    expect(await attempt(sequence(point(0), point(1, { a: [1] })))).toMatch(/only some have "a \(float64\)"/);
    expect(await attempt(sequence(point(0), point(1e12)))).toMatch(/x = 1000000000000 is too far/);
    expect(await attempt(sequence(point(0, { intensity: [1] }), point(0, { intensity: [0.5] })))).toMatch(
      /later batch.*"intensity"/,
    );
    async function* stopping() {
      for (let x = 0; ; x++) yield x === 3 ? (stop.abort() ?? point(x)) : point(x);
    }
    expect(await attempt(stopping(), { signal: stop.signal })).toMatch(/^ABORTED/);
    expect(readdirSync(folder)).toEqual([]);
  });
});

test("GeoTIFF refuses what is no grid", async () => {
  const attempt = (grid) =>
    refusal(
      saveGeoTiff(join(scratchFolder(), "a.tif"), { values: [[1]], west: 0, north: 0, cell: 1, ...grid }),
    );
  expect(await attempt({ values: [1, 2] })).toMatch(/SHAPE_MISMATCH/);
  expect(await attempt({ cell: 0 })).toMatch(/cell/);
  expect(await attempt({ west: Number.NaN })).toMatch(/west/);
});

test("a grid and a cloud that are written in several pieces are whole", async () => {
  const data = Float64Array.from({ length: 3 * 800_000 }, (_, n) => n);
  const [tif, npy] = ["a.tif", "a.npy"].map((name) => join(scratchFolder(), name));
  await saveGeoTiff(tif, { values: { data, shape: [2400, 1000] }, west: 0, north: 0, cell: 1 });
  await savePoints(npy, { data, shape: [800_000, 3] });
  for (const path of [tif, npy])
    expect(readFileSync(path).subarray(-data.byteLength).equals(Buffer.from(data.buffer))).toBe(true);
});

test.runIf(python)("GDAL finds the last cell of a grid past 4 GiB", () => {
  const [path, side] = [join(scratchFolder(), "big.tif"), 24_000];
  const head = tiffHead({ rows: side, rowBytes: 8 * side, dtype: "float64" }, []);
  // The file is sparse, and takes no room.
  writeFileSync(path, head);
  truncateSync(path, head.length + 8 * side * side - 8);
  appendFileSync(path, Float64Array.of(2.5));
  const args = ["-valonly", path, `${side - 1}`, `${side - 1}`];
  expect(execFileSync(join(dirname(python), "gdallocationinfo"), args, { encoding: "utf8" })).toBe("2.5\n");
});

test.runIf(python)("laspy and PDAL open our LAS and LAZ, and GDAL our GeoTIFF", async () => {
  const [feet, keys, folder] = [await open("heights-in-feet.las"), await open("keys.las"), scratchFolder()];
  const attributes = {
    return_number: [1, 3],
    overlap: [1, 0],
    change: Float32Array.of(0.5, Number.NaN),
    id: LONG,
  };
  const points = { data: Float64Array.from(PAIR.flat()), shape: [2, 3], attributes };
  const clouds = [
    await saved("text.laz", { ...points, crs: feet.crs }),
    await saved("keys.las", { ...points, crs: keys.crs, units: keys.units }),
  ];
  const custom = {
    name: "custom",
    wkt: feet.crs.wkt.replace(/,AUTHORITY\[.*?\]/g, "").replace("400000", "400001"),
  };
  const tall = { data: Int16Array.from({ length: 40_000 }, (_, n) => n - 20_000), shape: [20_000, 2] };
  const grids = [
    {
      ...feet,
      values: [
        [1, 2],
        [Number.NaN, 0.25],
      ],
    },
    { crs: custom, values: tall },
  ];
  const paths = grids.map((_, n) => join(folder, `${n}.tif`));
  for (const [n, grid] of grids.entries())
    await saveGeoTiff(paths[n], { ...grid, west: 1000, north: 2000, cell: 0.5 });

  const [byText, byKeys, coded, described] = opened(...clouds.map(({ path }) => path), ...paths);
  for (const found of [byText, byKeys])
    expect(found).toMatchObject({
      xyz: PAIR.flat().map((value) => expect.closeTo(value, 8)),
      fields: {
        return_number: ["1", "3"],
        overlap: [expect.stringMatching(/^1/), expect.stringMatching(/^0/)],
        change: ["0.5", "nan"],
        id: Array.from(LONG, String),
      },
      byReturn: [1, 0, 1],
      dimensions: expect.arrayContaining(["change", "id"]),
    });
  expect([byText.format, byText.system]).toEqual([6, expect.stringMatching(/Oregon LCC.*ftUS/)]);
  expect([byKeys.format, byKeys.system]).toEqual([
    0,
    expect.stringContaining(`"${keys.crs.horizontal.epsg}"`),
  ]);
  expect(coded).toEqual({
    transform: [1000, 0.5, 0, 2000, 0, -0.5],
    type: "Float64",
    noData: "NaN",
    system: expect.stringMatching(/"EPSG",2991.*"EPSG",6360/s),
    last: ["2", "nan", "0.25"],
  });
  expect(described).toMatchObject({
    type: "Int16",
    system: expect.stringContaining("400001"),
    last: ["19997", "19998", "19999"],
  });
});

test("slice converts clouds, and tells what a format cannot hold", () => {
  const { succeed, run, at } = workspace({ "in.las": fixture("points/heights-in-feet.las") });
  const { stderr } = succeed("slice", "in.las", "-o", "out.laz", "-o", "out.csv", "--device", device.name);
  expect(stderr).toMatch(/in.las to out.csv: A .csv file cannot hold the coordinate system/);
  expect(readFileSync(at("out.csv"), "utf8")).toMatch(/^x,y,z,intensity,return_number,/);
  expect(readFileSync(at("out.laz"))[104]).toBeGreaterThanOrEqual(128);
  expect(run("slice", "in.las", "--dtype", "float32", "-o", "b.las").stderr).toMatch(/--dtype is for arrays/);
});
