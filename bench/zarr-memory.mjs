// What a bulk read holds beyond its result, in a process of its own, and the cost of viewing a vast array.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import * as zarr from "nearfield/zarr";
import { median, sampler } from "../dist/bench/timing.js";
import { simulatedField } from "../dist/bench/zarr-cases.js";

const [side, threads] = process.argv.slice(2, 4).map(Number);
const path = process.argv[4];
const mebibytes = (bytes) => (bytes / 2 ** 20).toFixed(0);

if (path) {
  const array = await zarr.open(path);
  // Thin reads across all chunks start the workers.
  for (let n = 0; n < 2; n++) await array.read("::512, ::512", { threads });
  const before = process.memoryUsage.rss();
  let peak = before;
  const onProgress = () => {
    peak = Math.max(peak, process.memoryUsage.rss());
  };
  const { data } = await array.read({ threads, onProgress });
  console.log(
    `a bulk read of ${mebibytes(data.byteLength)} MiB adds ${mebibytes(peak - before)} MiB to the ${mebibytes(before)} MiB of a process whose workers are running`,
  );
} else {
  const folder = mkdtempSync(`${tmpdir()}/nearfield-bench-`);
  try {
    await zarr.save(`${folder}/field.zarr`, { data: simulatedField(side), shape: [side, side] });
    execFileSync(process.execPath, [process.argv[1], side, threads, `${folder}/field.zarr`], {
      stdio: "inherit",
    });
  } finally {
    rmSync(folder, { recursive: true });
  }
  const vast = await zarr.create(new Map(), { shape: [1e5, 1e5, 1e5] });
  const seconds = await sampler(() => vast.view("::-3, 5:, 10:20").transpose())(5000);
  console.log(
    `slicing and transposing an array of 10^15 cells takes ${(1e6 * median(seconds)).toFixed(1)} us`,
  );
}
