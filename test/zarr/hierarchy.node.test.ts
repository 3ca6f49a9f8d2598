import * as zarr from "nearfield/zarr";
import { describe, expect, test } from "vitest";
import * as zarrita from "zarrita";
import { counting, referenceStore } from "./helpers.ts";

const values = async (view) => [...(await view.read()).data];

describe.each([
  { chunks: [2, 2] },
  { chunks: [2, 2], format: 2, fillValue: null },
  { chunks: [1, 2], shards: [2, 4] },
  { chunks: [[1, 2], 2] },
])("%j", (layout) => {
  test("shrinking clears what is cut off, and appending grows", async () => {
    const files = new Map();
    const array = await zarr.save(files, counting([3, 3]), layout);
    const stale = array.view("2");
    await array.resize([1, 1]);
    await expect(stale.read()).rejects.toThrow("has since shrunk");
    expect([...files.keys()].filter((key) => /\d$/.test(key))).toHaveLength(1);
    await array.resize([2, 3]);
    const other = await zarr.open(files);
    await Promise.all([array.append([7, 7, 7]), other.append([[7, 7, 7]])]);
    await array.append([5, 6, 7, 8], { axis: -1 });
    await expect(array.append([[1, 2]])).rejects.toMatchObject({ code: "SHAPE_MISMATCH" });
    expect(array.shape).toEqual([4, 4]);
    expect(await values(await zarr.open(files))).toEqual([1, 0, 0, 5, 0, 0, 0, 6, 7, 7, 7, 7, 7, 7, 7, 8]);
  });
});

test.each([2, 3])("consolidated metadata of format %i follows every change", async (format) => {
  const files = new Map();
  const root = await zarr.createGroup(files, {
    format,
    attributes: { id: 2n ** 63n + 1n, gone: 1, odd: [Number.NaN, 1e30, -0] },
  });
  await root.create("a/old/x", { shape: [1] });
  await root.consolidate();
  await root.setAttributes({ gone: undefined, title: "é" });
  const array = await root.create("a/old", { shape: [2], dtype: "int16", overwrite: true });
  await array.append([3]);
  await array.setAttributes({ units: "m" });
  const seen = await zarr.openGroup(files, { consolidated: true });
  expect(seen.attributes).toEqual({ id: 2n ** 63n + 1n, odd: [Number.NaN, 1e30, -0], title: "é" });
  expect(await seen.list({ recursive: true })).toEqual([
    { path: "a", kind: "group" },
    { path: "a/old", kind: "array" },
  ]);
  expect(await seen.open("a/old")).toMatchObject({ format, shape: [3], attributes: { units: "m" } });
  await expect(zarr.open(files)).rejects.toThrow('name one of its arrays: "a/old"');
  await expect(root.open("a/odl2")).rejects.toThrow(/"old"/);
});

test("zarrita's Blosc reads our Snappy, which zarr-python's lacks", async () => {
  const files = new Map();
  const blosc = { cname: "snappy", clevel: 5, shuffle: "shuffle", typesize: 4, blocksize: 0 };
  const codecs = [
    { name: "bytes", configuration: { endian: "little" } },
    { name: "blosc", configuration: blosc },
  ];
  const { data } = await (await zarr.save(files, counting([5000]), { codecs })).read();
  expect(files.get("/c/0").length).toBeLessThan(10_000);
  expect([data, (await zarrita.get(await zarrita.open(files))).data]).toEqual([counting([5000]).data, data]);
});

test("zarrita reads our Map, and we read its", async () => {
  const files = new Map();
  await zarr.save(files, counting([3, 4]), { chunks: [2, 2], codec: "blosc-zstd:3:bitshuffle" });
  const theirs = await zarrita.open(files, { kind: "array" });
  await zarrita.set(theirs, [0, null], 9);
  expect([...(await zarrita.get(theirs, [null, 0])).data]).toEqual([9, 5, 9]);
  expect([...(await (await zarr.open(files)).read([zarrita.slice(2), 3])).data]).toEqual([9, 8]);
});

describe("CF", () => {
  async function dataset(coordinate, attributes = {}) {
    const group = await zarr.createGroup(new Map());
    await group.save("x", coordinate, { dimensionNames: ["x"], attributes });
    return group.save("v", Int32Array.from(coordinate.keys()), { dimensionNames: ["x"] });
  }
  const select = async (array, label, options) => {
    const { data, shape } = await (await array.sel({ x: label }, options)).read();
    return shape.length === 0 ? data[0] : [...data];
  };

  test("sel finds values on a descending float32 axis", async () => {
    const array = await dataset(Float32Array.of(0.4, 0.3, 0.2, 0.1, -0.1));
    const cases = [
      [0.3, 1],
      ["0.1:0.3", [1, 2, 3]],
      [zarr.slice(0.3, 0.1, 2), [1, 3]],
      [":0.2", [0, 1, 2]],
      ["0:", [4]],
      ["[-0.1, 0.4]", [4, 0]],
    ];
    for (const [label, found] of cases) expect(await select(array, label)).toEqual(found);
    expect(await select(array, 0.26, { method: "nearest" })).toBe(1);
    expect(await select(array.view("::-2"), "0.2:0.4")).toEqual([2, 0]);
    await expect(select(array, 0.26)).rejects.toThrow(
      "x has no value 0.26. It runs from 0.4 to -0.1, and the nearest is 0.3.",
    );
  });

  test("sel takes dates, periods and ranges of them", async () => {
    const array = await dataset(Float64Array.of(0, 6, 24, 30, 48), {
      units: "hours since 2020-06-30 02:00:00 +02:00",
    });
    const cases = [
      ["2020-07", [2, 3, 4]],
      ["2020-07-01", [2, 3]],
      ["2020-07-01T06", 3],
      [new Date("2020-07-02"), 4],
      ["2020-06-30T06:00:2020-07-01", [1, 2, 3]],
      ["..2020-06", [0, 1]],
    ];
    for (const [label, found] of cases) expect(await select(array, label)).toEqual(found);
    await expect(select(array, "2020-02-30")).rejects.toThrow("no date of this calendar");
  });

  test.each([
    ["standard", "hours since 1-1-1 00:00:0.0", 17067072, "1948-01-01T00:00:00"],
    ["standard", "days since 1582-10-04", 1, "1582-10-15T00:00:00"],
    ["proleptic_gregorian", "days since 1582-10-04", 1.5, "1582-10-05T12:00:00"],
    ["julian", "days since 1900-02-28", 1, "1900-02-29T00:00:00"],
    ["noleap", "days since 2000-01-01", 365 * 4 + 59, "2004-03-01T00:00:00"],
    ["all_leap", "days since 2001-01-01", 59, "2001-02-29T00:00:00"],
    ["360_day", "days since 2000-01-01", -301, "1999-02-30T00:00:00"],
    ["360_day", "months since 1960-01-01", 13.5, "1961-02-16T00:00:00"],
  ])("in the %s calendar, %s + %d is %s", async (calendar, units, value, date) => {
    expect(await (await zarr.save(new Map(), [value], { attributes: { calendar, units } })).dates()).toEqual([
      date,
    ]);
  });

  test("a decoded view packs what is written to it", async () => {
    const attributes = {
      scale_factor: 0.5,
      add_offset: 10,
      _FillValue: -1,
      missing_value: [99],
      _Unsigned: "true",
      units: "K",
    };
    const raw = await zarr.save(new Map(), Int8Array.of(0, 0, 0, 99), { attributes });
    await raw.decoded().write([11.2, Number.NaN, 110], { at: ":3" });
    expect(await values(raw)).toEqual([2, -1, -56, 99]);
    expect(await values(raw.decoded({ dtype: "float32" }))).toEqual([11, Number.NaN, 110, Number.NaN]);
    expect(raw.decoded().attributes).toEqual({ units: "K" });
    await expect(raw.decoded().write(500)).rejects.toThrow("cannot be packed");
  });

  test("the fill value of a plain image is a value", async () => {
    expect(await values((await zarr.save(new Map(), Uint8Array.of(0, 1), { format: 2 })).decoded())).toEqual([
      0, 1,
    ]);
  });

  test("a saved view takes its coordinates along, and refuses a group that has others", async () => {
    const temp = await zarr.open(referenceStore("xarray_v2.zarr"), { path: "temp" });
    const part = await temp.sel("time=2020-02-28, lat=0:60");
    const group = await zarr.createGroup(new Map());
    const saved = await group.save("t", part);
    const { lat, time } = await saved.coordinates();
    expect([await values(lat), await time.dates()]).toEqual([[60, 30, 0], ["2020-02-28T00:00:00"]]);
    expect(await values(saved.decoded())).toEqual(await values(part.decoded()));
    await expect(group.save("u", temp.view("2"))).rejects.toThrow("other coordinates");
    expect((await group.list()).map(({ path }) => path)).toEqual(["lat", "lon", "t", "time"]);
  });
});

test("arrays whose axes are in different orders share a coordinate of two axes", async () => {
  const [from, to] = [await zarr.createGroup(new Map()), await zarr.createGroup(new Map())];
  const attributes = { coordinates: "area" };
  await from.save("area", counting([2, 3]), { dimensionNames: ["y", "x"] });
  await to.save("a", await from.save("a", counting([3, 2]), { dimensionNames: ["x", "y"], attributes }));
  await to.save("b", await from.save("b", counting([2, 3]), { dimensionNames: ["y", "x"], attributes }));
  const area = await to.open("area");
  expect([area.dimensionNames, await values(area)]).toEqual([
    ["y", "x"],
    [1, 2, 3, 4, 5, 6],
  ]);
});

test.each(["<i4", "i4", "=i4", "int32"])("a filter's type may be spelt %s, as in NumPy", async (dtype) => {
  const files = new Map();
  await zarr.create(files, {
    shape: [3],
    dtype: "int32",
    codecs: [
      { name: "numcodecs.delta", configuration: { dtype } },
      { name: "bytes", configuration: { endian: "little" } },
    ],
  });
  files.set("/c/0", new Uint8Array(Int32Array.of(5, 1, -2).buffer));
  expect(await values(await zarr.open(files))).toEqual([5, 6, 4]);
});

test("coordinates are found in the groups above, and the nearest counts", async () => {
  const root = await zarr.createGroup(new Map());
  await root.save("x", [10, 20, 30], { dimensionNames: ["x"] });
  await root.save("y", [1, 2], { dimensionNames: ["y"] });
  await root.save("a/y", [5, 6], { dimensionNames: ["y"] });
  const array = await root.save("a/b/v", counting([2, 3]), { dimensionNames: ["y", "x"] });
  expect(await values(await array.sel("y=6, x=20:30"))).toEqual([5, 6]);
  await expect(array.sel("y=2")).rejects.toThrow("y has no value 2");
});

test("a saved view takes along its cell bounds, and a grid mapping with an axis of its own", async () => {
  const [from, to] = [await zarr.createGroup(new Map()), await zarr.createGroup(new Map())];
  await from.save("x", [10, 20, 30], { dimensionNames: ["x"], attributes: { bounds: "edges" } });
  await from.save("edges", counting([3, 2]), { dimensionNames: ["x", "side"] });
  await from.save("crs", [0], { dimensionNames: ["crs"], attributes: { healpix_order: "nest" } });
  const array = await from.save("v", [7, 8, 9], {
    dimensionNames: ["x"],
    attributes: { grid_mapping: "crs" },
  });
  await to.save("v", array.view([[2, 0]]));
  const [edges, x, crs] = await Promise.all(["edges", "x", "crs"].map((name) => to.open(name)));
  expect([edges.dimensionNames, await values(edges)]).toEqual([
    ["x", "side"],
    [5, 6, 1, 2],
  ]);
  expect([x.attributes, crs.attributes]).toEqual([{ bounds: "edges" }, { healpix_order: "nest" }]);
});

test("a view tells which chunks it touches", async () => {
  const array = await zarr.create(new Map(), { shape: [10, 10], chunks: [2, 5], shards: [4, 10] });
  const touched = (view) => [...view.touchedChunks()].join(" ");
  expect(touched(array.view("1:8:6, 4:6"))).toBe("0,0 0,1 3,0 3,1");
  expect(
    touched(
      array.vindex([
        [9, 0],
        [0, 9],
      ]),
    ),
  ).toBe("4,0 0,1");
  expect(touched(array.view("3:3"))).toBe("");
});

test("a copy or a result keeps the chunks and shards of a view that keeps its grid", async () => {
  const like = await zarr.save(new Map(), counting([4, 6]), { chunks: [1, 3], shards: [2, 6] });
  const layoutOf = async (source, options) => {
    const { chunks, shards } = await zarr.save(new Map(), source, options);
    return `${chunks} ${shards}`;
  };
  expect(await layoutOf(like)).toBe("1,3 2,6");
  expect(await layoutOf(counting([4, 6]), { like, format: 2 })).toBe("1,3 undefined");
  expect(await layoutOf(like, { chunks: [2, 2] })).toBe("2,2 undefined");
  expect(await layoutOf(like.view("1:"))).toBe("3,6 undefined");
});
