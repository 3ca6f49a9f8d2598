// A few numbers for each cloud, which are cheaper to combine on the host than in kernels.
import { type Call, readResident } from "../arrays/call.ts";
import { extreme, total } from "../arrays/reductions/accumulators.ts";
import { runReduction } from "../arrays/reductions/passes.ts";
import { DOUBLES, PAIRS } from "../arrays/reductions/wide.ts";
import type { Resident } from "../arrays/storage.ts";
import { convertData, type DType } from "../core/dtypes.ts";
import type { Shape } from "../core/shapes.ts";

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

/** On a GPU float64 is held as pairs of float32. */
export async function uploadNumbers(
  call: Call,
  numbers: Float64Array | Int32Array,
  shape: Shape,
  dtype: DType,
): Promise<Resident> {
  const target = await call.allocate(shape, dtype);
  const data =
    dtype === "float64" && !call.backend.target.has64Bit
      ? Float32Array.from([...numbers].flatMap((x) => [x, x - Math.fround(x)]))
      : convertData(numbers, dtype);
  await call.backend.allocator.write(target.storage.buffer, data);
  return target;
}
