// A few numbers for each cloud, which are cheaper to combine on the host than in kernels.
import { type Call, readResident } from "../arrays/call.ts";
import { extreme, total } from "../arrays/reductions/accumulators.ts";
import { runReduction } from "../arrays/reductions/passes.ts";
import { DOUBLES, PAIRS } from "../arrays/reductions/wide.ts";
import type { Resident } from "../arrays/storage.ts";
import { convertData } from "../core/dtypes.ts";

/** The sum or the extreme of each row of `[N, P]`. An empty row gives 0. */
export async function totalsOf(
  call: Call,
  source: Resident,
  kind: "sum" | "min" | "max",
): Promise<Float64Array> {
  const [rows, length] = source.shape;
  if (rows * length === 0) return new Float64Array(rows);
  const wide = call.backend.target.has64Bit ? DOUBLES : PAIRS;
  const accumulator = kind === "sum" ? total(kind, wide, false) : extreme(kind, source.dtype, false);
  const target = await call.allocate([rows], kind === "sum" ? "float64" : source.dtype);
  await runReduction(call, { accumulator, source, axes: [1], target });
  return convertData(await readResident(call.backend, target), "float64") as Float64Array;
}
