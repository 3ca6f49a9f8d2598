import type { Analysis } from "../../analysis/chain.ts";
import type { AnalysisResult } from "../../analysis/results.ts";
import type { TextOptions } from "../../formats/text/options.ts";
import { workFolder } from "./arrays.ts";
import { execute } from "./execute.ts";
import type { JobFlags } from "./flags.ts";

/** Undefined after a dry run or a signal. */
export async function analyseAsJob(
  chain: Analysis,
  files: readonly string[],
  flags: JobFlags & TextOptions,
): Promise<AnalysisResult | undefined> {
  const { delimiter, decimal, header } = flags;
  const job = {
    kind: "analysis",
    inputs: files,
    options: { analysis: chain, delimiter, decimal, header },
  } as const;
  return (await execute({ ...job, output: workFolder(flags, job) }, flags))?.result;
}
