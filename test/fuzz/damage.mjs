// Ways to damage a file. Each takes a seeded source of whole numbers below a bound, and leaves its input as it is.
import { createHash } from "node:crypto";
import { deflateSync, inflateSync } from "node:zlib";

export function seeded(text) {
  let state = createHash("sha1").update(text).digest().readUInt32LE();
  return (bound) => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    return Math.floor(((Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97) >>> 0) / 2 ** 32) * bound);
  };
}

const pick = (random, list) => list[random(list.length)];
const latin1 = (bytes) => Buffer.from(bytes).toString("latin1");

/** Most structure is at the two ends of a file. */
function place(random, { length }) {
  const near = random(Math.min(length, pick(random, [32, 400, 3000])));
  return pick(random, [near, length - 1 - near, random(length)]);
}

function splice(bytes, at, length, ...inserted) {
  return new Uint8Array(Buffer.concat([bytes.subarray(0, at), ...inserted, bytes.subarray(at + length)]));
}

function overwrite(bytes, at, patch) {
  return splice(bytes, at, patch.length, patch).subarray(0, bytes.length);
}

export function cut(bytes, random) {
  return bytes.slice(0, place(random, bytes));
}

function wrongByte(bytes, random) {
  const at = place(random, bytes);
  const mark = pick(random, [...'\n\r",;# .-']).charCodeAt(0);
  const old = bytes[at];
  return bytes.with(
    at,
    pick(random, [0, 255, 127, 128, mark, old + 1, old - 1, old ^ (1 << random(8)), random(256)]),
  );
}

/** A size, count or position at one of its extremes, in either byte order or as a varint. */
function wrongInteger(bytes, random) {
  const width = pick(random, [2, 4, 4, 8]);
  const value =
    (1n << BigInt(pick(random, [0, 8 * width - 1, 8 * width, 24 + random(9), random(8 * width)]))) -
    BigInt(random(2));
  const little = Buffer.from(BigUint64Array.of(value).buffer, 0, width);
  const varint = Uint8Array.from({ length: 3 + random(3) }, () => 254).with(-1, random(128));
  const at = place(random, bytes);
  return overwrite(
    bytes,
    random(2) ? at : at - (at % width),
    pick(random, [little, little, little.toReversed(), varint]),
  );
}

const NUMBERS = [
  "0",
  "-1",
  "1",
  "3",
  "255",
  "65536",
  "99999999",
  "2147483647",
  "4294967296",
  "9007199254740993",
  "1e400",
  "0.5",
  "",
];

/** The same in a header of text, which keeps its length if it can. */
function wrongNumeral(bytes, random) {
  const numerals = [...latin1(bytes.subarray(0, 8000)).matchAll(/ *\d+/g)];
  if (numerals.length === 0) return wrongByte(bytes, random);
  const { 0: old, index } = numerals[random(Math.min(numerals.length, pick(random, [8, 40, Infinity])))];
  const numeral = ((old[0] === " " ? " " : "") + pick(random, NUMBERS)).padStart(old.length);
  return splice(bytes, index, old.length, Buffer.from(numeral));
}

/** A stretch that is lost, blank, out of its place, or repeated until quadratic work would show. */
function wrongStretch(bytes, random) {
  const [at, length] = [place(random, bytes), 1 + random(pick(random, [2, 16, 600]))];
  const other = bytes.subarray(place(random, bytes)).subarray(0, length);
  return pick(random, [
    () => splice(bytes, at, length),
    () => overwrite(bytes, at, Buffer.alloc(length, pick(random, [0, 255]))),
    () => overwrite(bytes, at, other),
    () => splice(bytes, at, 0, other),
    () =>
      splice(
        bytes,
        at,
        0,
        Buffer.alloc(pick(random, [2 * length, 100_000]), bytes.subarray(at, at + length)),
      ),
  ])();
}

export function mutate(bytes, random) {
  let damaged = bytes;
  for (let left = pick(random, [1, 1, 1, 2, 4]); left > 0 && damaged.length > 0; left--)
    damaged = pick(random, [wrongByte, wrongByte, wrongInteger, wrongInteger, wrongNumeral, wrongStretch])(
      damaged,
      random,
    );
  return damaged;
}

const VALUES = [
  null,
  true,
  0,
  -1,
  1,
  2,
  0.5,
  1e6,
  1e8,
  2 ** 31,
  2 ** 53,
  1e308,
  "",
  "x",
  "__proto__",
  "constructor",
  [],
  {},
  [[]],
  [null],
];

/** Valid JSON in which one value is missing, of another kind, or taken from elsewhere in it. */
export function mutateJson(bytes, random) {
  const top = { document: JSON.parse(Buffer.from(bytes).toString()) };
  const slots = [];
  const visit = (parent) => {
    const keys = Object.keys(parent);
    for (const key of keys.length > 12 && Array.isArray(parent) ? [keys[0], pick(random, keys)] : keys) {
      slots.push([parent, key]);
      if (typeof parent[key] === "object" && parent[key] !== null) visit(parent[key]);
    }
  };
  visit(top);
  const [[parent, key], [donor, donorKey]] = [pick(random, slots), pick(random, slots)];
  const old = parent[key];
  const others = [
    undefined,
    [old],
    [old, old],
    structuredClone(donor[donorKey]),
    typeof old === "number" ? old + 1 : undefined,
  ];
  parent[key] = pick(random, random(2) ? VALUES : others);
  if (parent[key] === undefined && Array.isArray(parent)) parent.splice(key, 1);
  return new TextEncoder().encode(JSON.stringify(top.document ?? null));
}

/** Damage within one of ROOT's zlib blocks, which is packed again so that its checksum does not stop it. */
export function mutateRootBlock(bytes, random) {
  const blocks = [...latin1(bytes).matchAll(/ZL[\b]/g)].map(({ index }) => index);
  if (blocks.length === 0) return mutate(bytes, random);
  // The descriptions of the tree and of its classes come last.
  const at = pick(random, random(2) ? blocks : blocks.slice(-2));
  const header = Buffer.from(bytes.subarray(at, at + 9));
  const size = header.readUIntLE(3, 3);
  const contents = inflateSync(bytes.subarray(at + 9, at + 9 + size));
  const packed = deflateSync(pick(random, [wrongByte, wrongInteger])(new Uint8Array(contents), random), {
    level: 9,
  });
  if (packed.length > size) return mutate(bytes, random);
  header.writeUIntLE(packed.length, 3, 3);
  return overwrite(bytes, at, Buffer.concat([header, packed]));
}
