import { f } from "../../engine/language/functions.ts";
import { broadcast } from "../../engine/memory/strided.ts";
import { uploadData } from "../../engine/memory/transfer.ts";
import { summing } from "../../engine/primitives/fold/accumulators.ts";
import { type Elements, fold } from "../../engine/primitives/fold/fold.ts";
import { foldRows } from "../../engine/primitives/segments/fold.ts";
import { type PrimitiveCase, scrambled } from "./case.ts";

const COLUMNS = 1000;
const LONGEST_ROW = 7;

/** Small whole numbers, whose sums are exact in any order. */
const valuesOf = (size: number): Float32Array => new Float32Array(size).map((_, n) => scrambled(n) >>> 24);

/** The sums of a matrix, or with `weighted` of its products with a weight for each column. */
function byAxis(name: string, axes: readonly number[], weighted = false): PrimitiveCase {
  return {
    name,
    async prepare(held, size) {
      const shape = [Math.ceil(size / COLUMNS), COLUMNS];
      const [data, weights] = [valuesOf(shape[0] * COLUMNS), valuesOf(COLUMNS)];
      const expected = new Float64Array(axes.length === 2 ? 1 : shape[1 - axes[0]]);
      for (let n = 0; n < data.length; n++) {
        const output = axes.includes(0) ? n % expected.length : Math.floor(n / COLUMNS);
        expected[output] += data[n] * (weighted ? weights[n % COLUMNS] : 1);
      }
      const arrays = [await uploadData(held, data, shape)];
      if (weighted) arrays.push(await uploadData(held, weights));
      const elements: Elements = {
        key: "weighted",
        shape,
        sources: arrays.map((array) => broadcast(array, 2)),
        elementOf: ([x, weight]) => ({ values: [weight ? f`${x} * ${weight}` : x] }),
      };
      const target = await held.allocate([expected.length], "float64");
      return {
        bytes: data.byteLength,
        items: data.length,
        expected,
        async run(call) {
          await fold(call, { accumulator: summing(call.backend.target), elements, axes, target });
          return target;
        },
      };
    },
  };
}

const BY_ROW: PrimitiveCase = {
  name: "fold, short segments",
  async prepare(held, size) {
    const count = Math.ceil((2 * size) / LONGEST_ROW);
    const bounds = new Int32Array(count + 1);
    for (let row = 0; row < count; row++)
      bounds[row + 1] = bounds[row] + (scrambled(row) % (LONGEST_ROW + 1));
    const data = valuesOf(bounds[count]);
    const expected = new Float64Array(count);
    for (let row = 0; row < count; row++)
      for (let n = bounds[row]; n < bounds[row + 1]; n++) expected[row] += data[n];
    const [offsets, content] = [await uploadData(held, bounds), await uploadData(held, data)];
    const rows = { offsets, count, first: 0, last: data.length, longest: LONGEST_ROW };
    const sums = await held.allocate([count], "float64");
    return {
      bytes: data.byteLength + bounds.byteLength + expected.byteLength,
      items: data.length,
      expected,
      async run(call) {
        await foldRows(call, {
          accumulator: summing(call.backend.target),
          elements: {
            key: "plain",
            rows,
            inputs: { content },
            length: data.length,
            dtype: "float32",
            elementAt: ({ content }, at) => ({ values: [content.load(at)] }),
          },
          results: [sums],
        });
        return sums;
      },
    };
  },
};

export const CASES: readonly PrimitiveCase[] = [
  byAxis("fold", [0, 1]),
  byAxis("fold, last axis", [1]),
  byAxis("fold, first axis", [0]),
  byAxis("fold of a product", [0, 1], true),
  BY_ROW,
];
