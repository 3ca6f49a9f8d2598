import fc from "fast-check";
import { loadPoints } from "nearfield/formats";
import { expect, test } from "vitest";
import { refusal, utf8 } from "./helpers.ts";

const read = (text, format = "csv", options = {}) => loadPoints(utf8(text), { format, ...options });
const POINTS = [1.5, -2.25, 3, 4, 5.125, 6000];

test.each([
  ["plain", "x,y,z\n1.5,-2.25,3\n4,5.125,6e3\n"],
  ["any case and order, and no last line break", "Z,id,Y,x\r\n3,a,-2.25,1.5\r\n6000,b,5.125,4"],
  ["units in the names", "X (m),Y [m],z_m\n1.5,-2.25,3\n4,5.125,6000\n"],
  ["a row of units", "x,y,z\nm,m,m\n1.5,-2.25,3\n4,5.125,6000\n"],
  [
    "text with commas, quotes and line breaks",
    'note,x,y,z\n"a, ""b""\nc",1.5,-2.25,3\n5" pipe,4,5.125,6000\n',
  ],
  ["mostly text", "a,b,c,d,x,y,z,e\nNew York,p q,r,s,1.5,-2.25,3,t\nSan Jose,p,r,s;t,4,5.125,6000,\n"],
  ["semicolons and decimal commas", "name;x;y;z\nA, B;1,5;-2,25;3\nv1.2;4;5,125;6000\n"],
  ["quoted decimal commas", 'x,y,z\n"1,5","-2,25",3\n4,"5,125",6000\n'],
  ["spaces and decimal commas", "1,5 -2,25 3,0\n4,0 5,125 6000,0\n"],
  ["tabs among spaces", " 1.5\t-2.25  3\n4 \t5.125\t6000 \n"],
  ["titles, comments and empty rows", "Survey 7,,\n\nx,y,z\n1.5,-2.25,3 # first\n\n# next\n4,5.125,6000\n\n"],
  ["CloudCompare's header and count", "//X,Y,Z\n2\n1.5,-2.25,3\n4,5.125,6000\n"],
  ["ParaView's names", '"Points:0","Points:1","Points:2"\n1.5,-2.25,3\n4,5.125,6000\n'],
  ["a survey's names", "Point,Northing,Easting,Elevation\n1,-2.25,1.5,3\n2,5.125,4,6000\n"],
  ["pandas without names", ",0,1,2\n0,1.5,-2.25,3\n1,4,5.125,6000\n"],
  ["R's row names", '"x" "y" "z"\n"1" 1.5 -2.25 3\n"2" 4 5.125 6000\n'],
  ["a comment that is no header", "# made last week\n1.5 -2.25 3\n4 5.125 6000\n"],
  ["a byte order mark and a declared delimiter", "\ufeffsep=|\nx|y|z\n1.5|-2.25|3\n4|5.125|6000\n"],
  ["a byte order mark before a number", "\ufeff1.5,-2.25,3\n4,5.125,6000\n"],
  [
    "numbers among the words",
    "a,b,c,road,x,y,z\np,q,r,Route 66 West,1.5,-2.25,3\np,q,r,Route 9 East,4,5.125,6000\n",
  ],
  ["numbers among the names", "x,y,z,2019,2020,2021,2022\n1.5,-2.25,3,0,0,0,0\n4,5.125,6000,0,0,0,0\n"],
  ["a long title over spaces", "Scan of the north gate\n1.5 -2.25 3\n4 5.125 6000\n"],
  ["mostly empty rows", ",,\n1.5,-2.25,3\n4,5.125,6000\n,,\n,,\n,,\n"],
  ["# within labels", "name,x,y,z\nStore #4,1.5,-2.25,3 #old,7\nLot 6 #2,4,5.125,6000 # moved, 2\n"],
  ["colours between tabs", "x\tcolour\ty\tz\n1.5\t#ff0000\t-2.25\t3\n4\t#00ff00\t5.125\t6000\n"],
  ["a row of totals", "name,x,y,z\na,1.5,-2.25,3\nb,4,5.125,6000\nTotal,5.5,2.875,6003\n"],
  ["delimiters that end every row", "x,y,z,\n1.5,-2.25,3,\n4,5.125,6000,\n"],
])("%s", async (_, text) => {
  expect(await read(text)).toMatchObject({
    data: Float64Array.from(POINTS),
    shape: [2, 3],
    geographic: false,
  });
});

test("UTF-16", async () => {
  const bytes = Buffer.from("\ufeffx\ty\tz\r\n1.5\t-2.25\t3\r\n4\t5.125\t6000\r\n", "utf16le");
  expect([...(await loadPoints(bytes, { format: "txt" })).data]).toEqual(POINTS);
});

test("without a header, .xyz has three coordinates and .csv as many as there are", async () => {
  const text = "1.5 -2.25 3 7\n4 5.125 6000 8\n";
  expect(await read(text, "xyz")).toMatchObject({
    data: Float64Array.from(POINTS),
    attributes: { column_3: Float64Array.of(7, 8) },
  });
  expect(await read(text)).toMatchObject({ shape: [2, 4], notes: [expect.stringMatching(/all 4 columns/)] });
  expect([...(await read(text, "csv", { columns: [3, 0] })).data]).toEqual([7, 1.5, 8, 4]);
  expect([...(await read("2\nwater, 2 atoms\nO 1.5 -2.25 3\nH 4 5.125 6000\n", "xyz")).data]).toEqual(POINTS);
});

test.each([
  "lat,lon",
  "Latitude,Longitude",
  "LAT,LNG",
  "decimalLatitude,decimalLongitude",
  "lat_deg,long (°)",
])("%s gives longitude first", async (names) => {
  const cloud = await read(`${names},altitude\n52.5,13.4,34\n`);
  expect(cloud).toMatchObject({
    data: Float64Array.of(13.4, 52.5),
    geographic: true,
    columns: names.split(",").reverse(),
  });
  expect((await read(`${names}\n52.5,13.4\n`, "csv", { columns: [0, 1] })).data).toEqual(cloud.data);
});

test("rows that are not finite keep their places", async () => {
  expect([...(await read("x,y\n1,2\nnan,inf\n3,\n5,6\n")).data]).toEqual([1, 2, NaN, Infinity, 3, NaN, 5, 6]);
});

// The rows are those of pandas.read_csv, less the empty ones at the end.
test("a line of delimiters alone is a row of NaN, unless no row follows it", async () => {
  const { data, notes } = await read(
    "x,y,city,land\n,,Bonn,DE\n1,2,Ulm,DE\n,,,\n\n,,,\n3,4,Jena,DE\n,,,\n# end\n,,,",
  );
  expect([...data]).toEqual([NaN, NaN, 1, 2, NaN, NaN, NaN, NaN, 3, 4]);
  expect(notes).toEqual([
    "Read line 4 and 1 more like it as a row of NaN: it holds no values.",
    expect.stringMatching(/^Skipped line 8 and 1 more like it.*after the last row/),
  ]);
  expect([...(await read("x\ty\n\t\n1\t2\n")).data]).toEqual([NaN, NaN, 1, 2]);
  expect([...(await read(",\n1.5,2\n", "csv", { header: false })).data]).toEqual([NaN, NaN, 1.5, 2]);
  expect((await read(",\n1.5,2\n")).notes).toEqual([expect.stringMatching(/set header to false/)]);
});

test("a label may be a # with a number or a colour, and a row that is commented out is noted", async () => {
  const { data, notes } = await read('id,x,y\n#1,0,9\n"#2",1,2\n# checked, 2\n#a,0,0\n#ff0000,5,6\nb,3,4\n');
  expect([...data]).toEqual([0, 9, 1, 2, 5, 6, 3, 4]);
  expect(notes).toEqual([expect.stringMatching(/^Skipped line 5: it starts with #/)]);
  expect([...(await read("x,y\n#1,0\n3,4\n")).data]).toEqual([3, 4]);
});

test("text far down in another column costs only that column", async () => {
  const cloud = await read(`x,y,code\n${"1,2,3\n".repeat(500)}4,5,n.d.\n`);
  expect([cloud.shape, cloud.attributes, cloud.notes]).toEqual([
    [501, 2],
    {},
    ['Left out column "code": line 502 has "n.d.".'],
  ]);
});

test.each([
  ["x,y,z\n1,2,3\n4,five,6\n7,8,9\n", {}, /Line 3, column 2: "five" is not a number/],
  ["x,y,z\none,2,3\n4,5,6\n7,8,9\n", {}, /Line 2, column 1: "one" is not a number/],
  ["#DIV/0!,2,3\n4,5,6\n7,8,9\n", {}, /Line 1, column 1: "#DIV\/0!" is not a number/],
  ["x,y,city\nabout 1,2,Bonn\n4,5,Ulm\n7,8,Jena\n", {}, /Line 2, column 1: "about 1" is not a number/],
  ["1.5m,2,3\n4,5,6\n7,8,9\n", {}, /Line 1, column 1: "1.5m" is not a number/],
  ["x,y,z\n1,2,3\n4,5,6\n7,8", {}, /Line 4 has 2 values, but a row has 3. The file may be cut short/],
  ["x,y,z\n1,2,3\n4,5,5,6\n7,8,9\n1,2,3\n", {}, /Line 3 has 4 values/],
  ["x,y,z\n1,5,2,5,3,5\n4,5,5,5,6,5\n", {}, /header names 3 columns, but the first row has 6/],
  ["x;y\n1.234;5\n", {}, /"1.234" is ambiguous/],
  ["a,b\n1,2\n", {}, /Set columns to the coordinates, out of "a", "b"/],
  ["x,X,y\n1,2,3\n", {}, /Several columns could be the same coordinate: "x", "X"/],
  ["east,north\n1,2\n", { columns: ["east", "nort"] }, /no column "nort". Did you mean "north"/],
  ["x,y,z\n", {}, /no numbers: line 1/],
])("refuses %j", async (text, options, message) => {
  expect(await refusal(read(text, "csv", options))).toMatch(message);
});

test("every spelling of a number is rounded as Number rounds it", async () => {
  const digits = (least, most) =>
    fc.string({ unit: fc.constantFrom(..."0123456789"), minLength: least, maxLength: most, size: "max" });
  const spelled = fc.oneof(
    fc
      .tuple(digits(1, 12), digits(0, 16), fc.constantFrom("", "e-3", "E+07", "e-300"))
      .map(([a, b, e]) => `${a}.${b}${e}`),
    fc.double({ min: -1e7, max: 1e7, noNaN: true }).map(String),
    fc.integer().map((n) => (n / 977).toExponential(18)),
    // These lie halfway between two floats.
    fc.nat().map((n) => `${2n ** 52n + BigInt(n)}.5`),
  );
  const cells = fc.sample(spelled, { seed: 1, numRuns: 20_000 });
  const { data } = await read(`${cells.map((cell) => `${cell},0`).join("\n")}\n`, "csv", {
    delimiter: ",",
    header: false,
  });
  expect(cells.filter((cell, row) => !Object.is(data[2 * row], Number(cell)))).toEqual([]);
});
