// Long text and .npy files are read in parts. Wherever the cuts fall, the batches must be the file as it is read whole.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { encode, loadPoints, openPoints } from "nearfield/formats";
import { describe, expect, test } from "vitest";
import { openInParts } from "../../dist/formats/points/batches.js";
import { expectError, random } from "../support/arrays.ts";
import { scratchFolder } from "../support/processes.ts";

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const bytesOf = (lines, ending = "\n") => new TextEncoder().encode(lines.join(ending) + ending);
const ROWS = 300;
const LONG = "9007199254740993";

const columnsOf = ({ data, attributes }) => ({ data, ...attributes });
const typesOf = (cloud) =>
  Object.entries(columnsOf(cloud)).map(([name, values]) => [name, values.constructor]);

async function expectAsWhole(bytes, format, partBytes, batchSize, reuse) {
  const whole = await loadPoints(bytes, { format });
  const file = await openInParts(bytes, { format, batchSize, reuse }, partBytes);
  const found = Object.fromEntries(Object.keys(columnsOf(whole)).map((name) => [name, []]));
  const [sizes, notes] = [[], []];
  for await (const batch of file) {
    expect(typesOf(batch)).toEqual(typesOf(whole));
    for (const [name, values] of Object.entries(columnsOf(batch))) found[name].push(...values);
    sizes.push(batch.shape[0]);
    notes.push(...batch.notes);
  }
  for (const [name, values] of Object.entries(columnsOf(whole)))
    expect(found[name], name).toEqual([...values]);
  expect([file.count, typesOf(file.empty), file.empty.columns]).toEqual([
    whole.shape[0],
    typesOf(whole),
    whole.columns,
  ]);
  expect(sizes).toEqual(
    times(Math.ceil(file.count / batchSize), (n) => Math.min(batchSize, file.count - n * batchSize)),
  );
  expect(file.extent).toEqual((await openPoints(bytes, { format })).extent);
  // Notes that count things may be made for each part.
  const kinds = (all) => [...new Set(all.map((note) => note.replace(/\d.*/, "")))].sort();
  const rounded = (all) => all.reduce((sum, note) => sum + Number(/^Rounded (\d+)/.exec(note)?.[1] ?? 0), 0);
  expect([kinds(notes), rounded(notes)]).toEqual([kinds(whole.notes), rounded(whole.notes)]);
}

const xyz = (next) => times(3, () => (1000 * next() - 500).toFixed(2));
/** One of the later rows. */
const somewhere = (next) => 100 + Math.floor((ROWS - 100) * next());

const FILES = {
  "a spreadsheet with gaps, comments, labels and a total": (next) => {
    const rows = times(ROWS, (n) => {
      const row = `${xyz(next).join(";").replaceAll(".", ",")};${n};"a\r\nlabel; ${n}"`;
      const luck = n > 20 ? next() : 1;
      return luck < 0.1 ? [";;;;", ";;;;", row] : luck < 0.15 ? [";;;;", "# checked", "", row] : [row];
    });
    return ["csv", bytesOf(["Survey", "x;y;z;n;label", ...rows.flat(), ";;;;", "Total;1;2;3;"], "\r\n")];
  },
  "columns whose kind shows late": (next) => {
    const [long, negative, fraction, word] = times(4, () => somewhere(next));
    const rows = times(ROWS, (n) => [
      ...xyz(next),
      n === long ? LONG : n,
      n === long ? "18446744073709551615" : n,
      n === long ? "18446744073709551615" : n === negative ? -1 : n,
      n === long ? LONG : n === fraction ? 0.5 : n,
      n === word ? "tree" : n,
      2 * n,
    ]);
    return ["csv", bytesOf(["x,y,z,signed,unsigned,neither,broken,twice,twice", ...rows])];
  },
  "several scans": (next) => {
    const scan = (count) => [count, ...times(count, (n) => [...xyz(next), n].join(" "))];
    return ["pts", bytesOf([...scan(somewhere(next)), ...scan(somewhere(next)), ...scan(3)])];
  },
  "PLY with other elements, lists and a value that its type lacks": (next) => {
    const [odd, hasLists] = [somewhere(next), next() < 0.5];
    const header = [
      ...["ply", "format ascii 1.0", "element camera 150", "property float focus", `element vertex ${ROWS}`],
      ...[..."xyz"].map((name) => `property float ${name}`),
      ...[
        "property uchar label",
        "property uchar wide",
        ...(hasLists ? ["property list uchar int seen"] : []),
      ],
      ...["element face 400", "property list uchar int vertex_indices", "end_header"],
    ];
    const rows = times(ROWS, (n) =>
      [...xyz(next), n % 256, n === odd ? 300 : 1, hasLists ? "2 7 8" : ""].join(" "),
    );
    return [
      "ply",
      bytesOf([...header, ...times(150, () => "35.000000000"), ...rows, ...times(401, () => "3 0 1 2")]),
    ];
  },
  "PCD with colours": (next) => {
    const header = [
      "FIELDS x y z rgb id",
      "SIZE 4 4 4 4 8",
      "TYPE F F F U U",
      `POINTS ${ROWS}`,
      "DATA ascii",
    ];
    return [
      "pcd",
      bytesOf([...header, ...times(ROWS, (n) => [...xyz(next), 999 * n, n > 250 ? LONG : n].join(" "))]),
    ];
  },
  "NumPy's array": async (next) => {
    const Type = [Float32Array, Float64Array, Int16Array][Math.floor(3 * next())];
    return [
      "npy",
      await encode({ data: Type.from(times(ROWS, () => xyz(next)).flat()), shape: [ROWS, 3] }, "npy"),
    ];
  },
};

test.each(Object.keys(FILES))("%s is the same in parts", async (name) => {
  const cuts = [fc.integer({ min: 900, max: 5000 }), fc.integer({ min: 1, max: 400 }), fc.boolean()];
  const property = fc.asyncProperty(fc.nat(), ...cuts, async (seed, ...rest) => {
    const [format, bytes] = await FILES[name](random(seed));
    await expectAsWhole(bytes, format, ...rest);
  });
  await fc.assert(property, { seed: 17, numRuns: 25 });
});

test("a signal stops the first reading, and the batches within a part", async () => {
  const [bytes, stop] = [bytesOf(times(ROWS, (n) => `${n} ${n} 1.5`)), new AbortController()];
  const open = () => openInParts(bytes, { format: "xyz", batchSize: 1, signal: stop.signal }, 1000);
  const batches = (await open())[Symbol.asyncIterator]();
  await batches.next();
  const opening = open();
  stop.abort();
  await Promise.all([opening, batches.next()].map((work) => expectError(work, "ABORTED")));
});

describe("a fault in a later part", () => {
  const rows = times(ROWS, (n) => `${n} ${n} 1.5`);
  const ply = [
    "ply",
    "format ascii 1.0",
    "element vertex 301",
    ...[..."xyz"].map((name) => `property float ${name}`),
  ];

  test.each([
    ["xyz", rows.with(250, "1 oops 3"), /Line 251.*oops/],
    ["pts", [301, ...rows], /promises 301 points, but holds 300/],
    ["ply", [...ply, "end_header", ...rows], /promises 301 points, but holds 300/],
  ])("of %s is refused before the first batch", (format, lines, message) =>
    expectError(openInParts(bytesOf(lines), { format }, 1000), "INVALID_FILE", message),
  );

  test.each([[rows.slice(1)], [[...rows, "1 2 3"]]])(
    "that comes between two loops is refused",
    async (changed) => {
      const path = join(scratchFolder(), "scan.xyz");
      writeFileSync(path, bytesOf(rows));
      const file = await openInParts(path, {}, 1000);
      writeFileSync(path, bytesOf(changed));
      const readAll = async () => {
        for await (const _ of file);
      };
      await expectError(readAll(), "FILE_ACCESS", /has changed/);
    },
  );
});
