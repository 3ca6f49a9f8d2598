import { uploadData } from "../../engine/memory/transfer.ts";
import { evenSegments, sort } from "../../engine/primitives/sort/sort.ts";
import { type PrimitiveCase, scrambled } from "./case.ts";

/** Of float32 keys, which are the values too. A quarter of the size keeps the plain sort's time within reason. */
function sorting(name: string, run: number): PrimitiveCase {
  return {
    name,
    async prepare(held, size) {
      const length = Math.ceil(size / 4);
      const data = new Float32Array(length).map((_, n) => scrambled(n) / 2 ** 31 - 1);
      const [keys, sorted] = [await uploadData(held, data), await held.allocate([length], "float32")];
      const expected = data.slice();
      const segments = evenSegments(1, length, Math.min(run, length));
      for (let start = 0; start < length; start += run) expected.subarray(start, start + run).sort();
      return {
        bytes: 8 * length,
        items: length,
        expected,
        async run(call) {
          await sort(call, {
            key: "bench",
            dtype: "float32",
            inputs: { keys },
            keyAt: ({ keys }, at) => keys.load(at),
            valuesAt: ({ keys }, at) => [keys.load(at)],
            into: [sorted],
            segments,
          });
          return sorted;
        },
      };
    },
  };
}

export const CASES: readonly PrimitiveCase[] = [sorting("sort", Infinity), sorting("sort by 1000", 1000)];
