import { refuse } from "../../core/checks.ts";
import { clamp } from "../../core/numbers.ts";
import { plural } from "../../core/text.ts";
import { readAll } from "../../io/source.ts";
import { type Alignment, type AlignOptions, align } from "../../points/align/align.ts";
import { openDevice } from "../flags.ts";
import { isNumber } from "../parsers.ts";
import { report, stopwatch } from "../report.ts";
import { complain, formatNumber, notice } from "../terminal.ts";
import { asMeasured, asMeasuredBeside, asStated, readWhole, type StepFlags } from "./step-inputs.ts";
import { planCloudOutputs } from "./step-outputs.ts";

type AlignFlags = Omit<StepFlags, "method"> &
  Pick<AlignOptions, "method" | "maxDistance" | "iterations"> & {
    readonly initial?: string;
    readonly keepUnconverged?: boolean;
  };

export async function runAlign(from: string, onto: string, { method, ...flags }: AlignFlags): Promise<void> {
  const { where, maxDistance, iterations } = flags;
  const initial = flags.initial === undefined ? undefined : await readTransform(flags.initial);
  const [outputs, device] = [await planCloudOutputs([from, onto], flags), await openDevice(flags)];
  const stop = stopwatch();
  const [moving, fixed] = [await readWhole(from, flags), await readWhole(onto, flags)];
  const options = { device, where, initial, method, maxDistance, iterations };
  const { cloud, ...found } = await align(asMeasured(moving, flags), asMeasuredBeside(fixed, flags), options);

  const isKept = found.converged || flags.keepUnconverged;
  if (isKept) await outputs.write(asStated(cloud, moving));
  const failure = `The alignment did not converge. ${found.reason}`;
  if (isKept && !found.converged) notice(failure);
  report(flags, {
    facts: { points: [moving, fixed].map(({ shape }) => shape[0]), ...found },
    lines: linesOf(found),
    device: device.info,
    seconds: stop(),
    outputs: isKept ? outputs.paths : [],
  });
  if (isKept) return;
  complain(`${failure} Give a nearer start with --initial, or add --keep-unconverged to write it as it is.`);
  process.exitCode = 1;
}

function linesOf({
  converged,
  iterations,
  fitness,
  maxDistance,
  rmse,
  transform,
  held,
  uncertainty,
}: Omit<Alignment, "cloud">): string[] {
  const [near, error, doubt] = [maxDistance, rmse, uncertainty].map((length) =>
    formatNumber(Number(length.toPrecision(3))),
  );
  // The trace is the same whatever unit each axis has.
  const cosine = clamp((transform[0] + transform[5] + transform[10] - 1) / 2, -1, 1);
  const degrees = (Math.acos(cosine) * 180) / Math.PI;
  return [
    `${converged ? "converged" : "did NOT converge"} in ${plural(iterations, "step")}, with a turn of ${degrees.toFixed(2)} degrees${held > 0 ? `; ${held} of 6 motions were left as surveyed` : ""}`,
    `fitness ${fitness.toFixed(3)} (the share of points within ${near}), rmse ${error}, uncertainty ${doubt}`,
    // In full, since map coordinates multiply the rounding of a rotation by millions.
    ...[0, 4, 8, 12].map((first) =>
      transform
        .slice(first, first + 4)
        .map((value) => `${value}`.padStart(25))
        .join(""),
    ),
  ];
}

/** From the flag itself, or from a file with the numbers or with the JSON that this command prints. */
async function readTransform(given: string): Promise<number[]> {
  const numbersIn = (text: string): number[] | undefined => {
    const words = text.split(/[\s,;[\]]+/).filter(Boolean);
    return words.every(isNumber) ? words.map(Number) : undefined;
  };
  const fromFile = async (): Promise<number[] | undefined> => {
    const text = new TextDecoder().decode(await readAll(given));
    return numbersIn(/"transform"\s*:\s*\[([^\]]*)\]/.exec(text)?.[1] ?? text);
  };
  return (
    numbersIn(given) ?? (await fromFile()) ?? refuse("--initial", "16 numbers, or a file of them", given)
  );
}
