import { checkInteger } from "../../core/checks.ts";
import { fail } from "../../core/errors.ts";
import { formatSeconds, plural } from "../../core/text.ts";
import { type KnnOptions, knn } from "../../knn/knn.ts";
import { type JobFlags, mayBeJob } from "../jobs/flags.ts";
import { stopwatch } from "../stopwatch.ts";
import { describeDevice, formatNumber, printResult, withProgress } from "../terminal.ts";
import { type CloudFlags, readClouds } from "./inputs.ts";
import { planOutputs } from "./outputs.ts";

type Flags = CloudFlags & JobFlags & Pick<KnnOptions, "k" | "excludeSelf" | "maxDistance" | "squared">;

const SHOWN_RANKS = 10;

export async function runKnn(source: string, other: string | undefined, flags: Flags): Promise<void> {
  if (mayBeJob(source, flags) && (await (await import("../jobs/knn.ts")).knnAsJob(source, other, flags)))
    return;
  const { k = 1, excludeSelf, maxDistance, squared } = flags;
  const sources = other === undefined || other === source ? [source] : [source, other];
  if (excludeSelf && sources.length > 1)
    fail("INVALID_ARGUMENT", "--exclude-self is for one file, searched against itself.");
  checkInteger("-k", k, 1);
  const { device, originals, points, options, facts } = await readClouds(sources, flags);
  const [queries, targets = queries] = points;
  const outputs = await planOutputs(sources, [queries.shape[0], k], flags);

  const stop = stopwatch();
  const found = await withProgress(
    (onProgress) => knn(queries, targets, { ...options, k, excludeSelf, maxDistance, squared, onProgress }),
    "point",
  );
  const seconds = stop();
  const [indices, distances] = [await found.indices.read(), await found.distances.read()];
  const label = `${squared ? "squared " : ""}distance to neighbour ${k}`;
  await outputs.write({ indices, distances, queries: originals[0], label });

  const ranks = Array.from({ length: k }, (_, n) => ({ rank: n + 1, found: 0, mean: 0, largest: 0 }));
  for (let n = 0; n < indices.data.length; n++) {
    if (indices.data[n] < 0) continue;
    const rank = ranks[n % k];
    rank.mean += (distances.data[n] - rank.mean) / ++rank.found;
    rank.largest = Math.max(rank.largest, distances.data[n]);
  }
  const line = (...cells: (string | number)[]): string =>
    cells.map((cell, n) => `${cell}`.padStart(n === 0 ? 4 : 15)).join("");
  const shown = ranks.filter(({ rank }) => rank < SHOWN_RANKS || rank === k);
  printResult(
    flags.json,
    { ...facts, k, dtype: found.distances.dtype, seconds, ranks, outputs: outputs.paths },
    [
      `${plural(k, "neighbour")} of ${plural(queries.shape[0], "point")} among ${targets.shape[0]}, ${found.distances.dtype}, on ${describeDevice(device.info)}`,
      `${formatSeconds(seconds)}, compiling aside`,
      line("rank", "found", "mean", "largest"),
      ...shown.map((each) =>
        line(
          each.rank,
          each.found,
          ...[each.mean, each.largest].map((x) => (each.found > 0 ? formatNumber(x) : "-")),
        ),
      ),
      outputs.paths.length > 0 ? `wrote ${outputs.paths.join(", ")}` : "wrote nothing; name a file with -o",
    ],
  );
}
