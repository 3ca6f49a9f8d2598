// Takes a buffer from a call at many moments, frees it, and prints what became of each call.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as nf from "nearfield";
import * as zarr from "nearfield/zarr";

const [SIDE, TURNS] = [2560, [0, 1, 2, 4, 9]];
const SIZE = SIDE * SIDE;
const shape = [SIDE, SIDE];
const folder = mkdtempSync(join(tmpdir(), "nearfield-test-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

const allAre = (value, { data }) => data.length === SIZE && data.indexOf(value) === 0 && isUniform(data);
function isUniform(data) {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  return bytes.subarray(4).equals(bytes.subarray(0, -4));
}
const consume = async (value, array) => allAre(value, await array.read().finally(() => array.dispose()));
const threes = { data: new Float32Array(SIZE).fill(3), shape };
const saved = (store, chunks, codec) => zarr.save(store, threes, { chunks, codec });

async function reading(chunks, codec) {
  const stored = await saved(join(folder, `${codec}.zarr`), chunks, codec);
  return async (into) => allAre(3, await stored.read({ into: into.fill(0) }));
}

async function writing(codec) {
  const stored = await saved(join(folder, `written ${codec}.zarr`), [128, SIDE], codec);
  return async (data) => {
    const failure = await stored.write({ data, shape }).catch((error) => error);
    // Whether or not it was refused, it may have stored nothing but threes.
    if (!allAre(3, await stored.read())) return false;
    if (failure) throw failure;
    return true;
  };
}

/** Each makes a call that takes an array of threes, and says whether its result is right. */
const CALLS = {
  map: () => async (a) => consume(6, await nf.map({ a }, "a + a")),
  "a long map": () => async (a) => consume(1, await nf.map({ a }, "sin(exp(cos(a))) < log(a) ** a")),
  sum: () => async (a) => (await (await nf.sum(a)).item()) === 3 * SIZE,
  array: () => async (a) => consume(3, await nf.array(a)),
  async read() {
    const source = await nf.array(threes);
    return async (into) => allAre(3, await source.read({ into: into.fill(0) }));
  },
  "zarr read of stretches": () => reading([128, SIDE], "none"),
  "zarr read of tiles": () => reading([256, 256], "zstd"),
  "zarr read of large chunks": () => reading([1280, SIDE], "gzip"),
  "zarr write": () => writing("zstd"),
  "zarr write without a codec": () => writing("none"),
  async "a store's own bytes"() {
    const store = new Map();
    const stored = await saved(store, [128, SIDE], "none");
    const keys = [...store.keys()].filter((key) => key.startsWith("/c/"));
    return async ({ buffer }) => {
      for (const [n, key] of keys.entries())
        store.set(key, new Uint8Array(buffer, n * 512 * SIDE, 512 * SIDE));
      return allAre(3, await stored.read());
    };
  },
};

const WAYS = {
  transferred: {
    make: () => new ArrayBuffer(4 * SIZE),
    take(buffer) {
      structuredClone(buffer, { transfer: [buffer] });
      (globalThis.Bun?.gc ?? globalThis.gc)(true);
    },
  },
  shrunk: {
    make: () => new ArrayBuffer(4 * SIZE, { maxByteLength: 4 * SIZE }),
    take: (buffer) => buffer.resize(SIZE),
  },
};

const outcomes = {};
const { make, take } = WAYS[process.argv[2]];
for (const [name, prepare] of Object.entries(CALLS)) {
  const call = await prepare();
  outcomes[name] = [];
  for (const turns of [undefined, ...TURNS, undefined]) {
    const buffer = make();
    const outcome = call(new Float32Array(buffer).fill(3)).then(
      (isRight) => (isRight ? "right" : "wrong"),
      (error) => (error instanceof nf.NearfieldError ? "refused" : String(error)),
    );
    for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate);
    if (turns !== undefined) take(buffer);
    outcomes[name].push(await outcome);
  }
}
console.log(JSON.stringify(outcomes));
