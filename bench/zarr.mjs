// Zarr beside zarr-python, TensorStore and zarrita. Everybody reads the same chunks into a new array.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import FileSystemStore from "@zarrita/storage/fs";
import * as zarrita from "zarrita";
import { TABLE_HEADER, tableRow } from "../dist/bench/table.js";
import { sampler } from "../dist/bench/timing.js";
import { benchZarr, checksumOf, OURS } from "../dist/bench/zarr.js";
import { scatteredPoints } from "../dist/bench/zarr-cases.js";
import { pythonWith, startPeer } from "./python.mjs";

const PYTHONS = {
  "zarr-python": ["zarr", ["python=3.12", "zarr", "xarray"]],
  TensorStore: ["tensorstore", ["python=3.11", "tensorstore"]],
};
const FASTEST = "the fastest peer";
const BULK_READS = ["bulk read, raw", "bulk read, blosc-lz4", "bulk read, zstd"];

/** The other's time over ours. */
const TARGETS = [
  ["small slice", "zarrita", 3],
  ["10,000 tiny chunks, memory", "TensorStore", 2],
  ["10,000 tiny chunks, files", "TensorStore", 1],
  ...BULK_READS.flatMap((name) => [
    [name, FASTEST, 1],
    [name, "zarrita", 4],
  ]),
  ["10,000 scattered points", FASTEST, 1],
  ["bulk write, zstd", FASTEST, 1],
  ["three chained views", "eager read", 1 / 1.1],
];

/** Calls that take this many seconds are timed three times. */
const SLOW = 0.6;

/** Leaves out the thousands of warm-up calls, which only V8 needs, and most turns of a slow call. */
function sparing(sample, mostCalls = Infinity) {
  const taken = [];
  return async (count) => {
    if (taken.length >= 3 && taken[0] > SLOW) return [];
    const seconds = await sample(Math.min(count, mostCalls));
    taken.push(...seconds);
    return seconds;
  };
}

async function zarritaEntry(job, location, scratch) {
  const open = (at) =>
    zarrita.open.v3(typeof at === "string" ? new FileSystemStore(at) : at, { kind: "array" });
  const array = await open(location);
  const box = job.box?.map((parts) => zarrita.slice(...parts)) ?? null;
  const read = () => zarrita.get(array, box);
  if (job.action === "read")
    return { by: "zarrita", checksum: checksumOf((await read()).data), sample: sparing(sampler(read)) };
  const value = await read();
  rmSync(scratch, { recursive: true, force: true });
  mkdirSync(scratch);
  writeFileSync(`${scratch}/zarr.json`, readFileSync(`${location}/zarr.json`));
  const target = await open(scratch);
  // It takes several seconds, so the write that is checked is its only timing.
  const seconds = await sampler(() => zarrita.set(target, null, value))(1);
  return {
    by: "zarrita",
    checksum: checksumOf((await zarrita.get(target)).data),
    sample: async () => seconds,
  };
}

function writeOut(files, folder) {
  rmSync(folder, { recursive: true, force: true });
  for (const [key, bytes] of files) {
    mkdirSync(dirname(folder + key), { recursive: true });
    writeFileSync(folder + key, bytes);
  }
  return folder;
}

export async function run({ threads, size = 8192, only }) {
  const pythons = Object.entries(PYTHONS).map(([by, environment]) => ({
    by,
    ...startPeer(pythonWith(...environment), "zarr_peers.py", { PEER: by, THREADS: String(threads) }),
  }));
  const peers = {
    adopt: (path) => pythons[0].ask({ action: "adopt", path }),
    async entries(job, location, scratch) {
      if (job.action === "views" || job.name === "eager read") return [];
      const path = typeof location === "string" ? location : writeOut(location, scratch);
      const points = scatteredPoints(job.side).map((list) => [...list]);
      const entries = [];
      for (const { by, ask } of pythons) {
        const checksum = await ask({ action: "prepare", job, path, scratch, points });
        entries.push({ by, checksum, sample: sparing((count) => ask({ action: "time", count }), 200) });
      }
      // zarrita cannot select points.
      return job.action === "points" ? entries : [...entries, await zarritaEntry(job, location, scratch)];
    },
  };

  try {
    const versions = await Promise.all(pythons.map(({ ask }) => ask({ action: "version" })));
    const { version } = JSON.parse(
      readFileSync(new URL("../node_modules/zarrita/package.json", import.meta.url)),
    );
    console.log(
      `\n${size} x ${size} simulated float32. ${versions.join(", ")}, zarrita ${version}\n${TABLE_HEADER}`,
    );
    const timings = [];
    for await (const group of benchZarr(threads, size, peers, only)) {
      timings.push(...group);
      for (const timing of group) console.log(tableRow(timing));
    }
    console.log("");
    report(timings);
    if (only.test("memory held"))
      execFileSync(
        process.execPath,
        [fileURLToPath(new URL("zarr-memory.mjs", import.meta.url)), size, threads],
        { stdio: "inherit" },
      );
  } finally {
    for (const { stop } of pythons) stop();
  }
}

function report(timings) {
  for (const [name, other, target] of TARGETS) {
    const ours = timings.find((timing) => timing.case === name && timing.by === OURS);
    const isOther = (timing) =>
      timing.case === other ||
      (timing.case === name && (other === FASTEST ? timing.by !== OURS : timing.by === other));
    const [theirs] = timings.filter(isOther).sort((a, b) => a.seconds - b.seconds);
    if (!ours || !theirs) continue;
    const ratio = theirs.seconds / ours.seconds;
    const label = `${name}, against ${other === FASTEST ? `${other} (${theirs.by})` : other}`;
    console.log(
      `${label.padEnd(66)} ${ratio.toFixed(2).padStart(6)}  target ${Number(target.toFixed(2))}${ratio < target ? ", MISSED" : ""}`,
    );
  }
}
