import { fail } from "../core/errors.ts";
import { refuseBooleans } from "../core/masks.ts";
import { checkShape, formatShape, sizeOf } from "../core/shapes.ts";
import type { ArrayInput, DTypeOf } from "../core/source.ts";
import type { Call } from "../engine/arrays/call.ts";
import { load } from "../engine/arrays/elementwise.ts";
import type { NDArray } from "../engine/arrays/ndarray.ts";
import { type OutOptions, producing } from "../engine/arrays/results.ts";
import { f } from "../engine/language/functions.ts";
import { unravel } from "../engine/language/indexing.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { uploadData } from "../engine/memory/transfer.ts";
import { gather as gatherByIndex } from "../engine/primitives/gather.ts";
import { acceptLengths, type CloudShape, readLengths, shapeOfCloud } from "./cloud.ts";
import { inFrameOf } from "./frames.ts";
import { loadNeighbours } from "./indices.ts";
import type { Lengths } from "./options.ts";

export interface GatherOptions extends OutOptions {
  /** The targets' lengths, for indices whose missing neighbours are 0 and not -1: neighbours past a cloud's length are missing. */
  readonly lengths?: Lengths;
}

/**
 * The rows of `values` that `indices` names, and zeros for a missing neighbour. `values` is `[M]`, `[M, U]` or, for a
 * batch, `[N, M, U]`. The result has the shape of `indices`, followed by U. Rows of a cloud keep its `crs` and `units`.
 */
export async function gather<Values extends ArrayInput>(
  values: Values,
  indices: ArrayInput,
  options: GatherOptions = {},
): Promise<NDArray<DTypeOf<Values>>> {
  const gathered: NDArray<DTypeOf<Values>> = await producing(
    { name: "gather", known: ["lengths"] },
    [values, indices],
    options,
    async (call, options, place) => {
      const [source, rows] = [call.accept("values", values), call.accept("indices", indices)];
      refuseBooleans("indices", indices);
      const isFlat = source.shape.length === 1;
      const of = shapeOfCloud("values", isFlat ? [source.shape[0], 1] : source.shape);
      const lengths = acceptLengths(call, "lengths", options.lengths, of);
      if (source.shape.length === 3 && (rows.shape.length < 2 || rows.shape[0] !== of.clouds)) {
        const shapes = `values has shape ${formatShape(source.shape)} and indices has ${formatShape(rows.shape)}`;
        fail("SHAPE_MISMATCH", `The batches differ in their number of clouds: ${shapes}.`);
      }
      const shape = checkShape("The result's shape", isFlat ? rows.shape : [...rows.shape, of.columns]);

      await call.open();
      const counts = lengths && (await uploadData(call, await readLengths(lengths, of.clouds, of.size)));
      const [from, chosen] = [await load(call, source), await loadNeighbours(call, rows, of)];
      await gatherRows(call, of, from, chosen, await place(shape, source.dtype), counts);
    },
  );
  return inFrameOf(values, gathered);
}

export function gatherRows(
  call: Call,
  { clouds, size, columns }: CloudShape,
  values: Resident,
  indices: Resident,
  target: Resident,
  lengths?: Resident,
): Promise<void> {
  const length = sizeOf(indices.shape);
  return gatherByIndex(call, {
    key: "neighbours",
    length,
    width: columns,
    source: values,
    target,
    inputs: { indices, lengths, size, perCloud: length / clouds, count: indices.shape.at(-1) ?? 1 },
    rowAt({ indices, lengths, size, perCloud, count }, at) {
      const [[cloud], row] = [unravel(at, [0, perCloud]), indices.load(at)];
      const isFound = f`${row} >= 0 && ${lengths ? f`${at} % ${count} < ${lengths.load(cloud)}` : true}`;
      return { from: f`${cloud} * ${size} + ${row}`, isFound };
    },
  });
}
