import { uploadData } from "../../engine/memory/transfer.ts";
import { extremes, offsetsOf, scan, valuesOf } from "../../engine/primitives/scan.ts";
import { type PrimitiveCase, scrambled } from "./case.ts";

export const CASES: readonly PrimitiveCase[] = [
  {
    name: "scan",
    async prepare(held, size) {
      const data = new Int32Array(size).map((_, n) => scrambled(n) >>> 29);
      const expected = new Int32Array(size + 1);
      for (let n = 0; n < size; n++) expected[n + 1] = expected[n] + data[n];
      const [counts, offsets] = [await uploadData(held, data), await held.allocate([size + 1], "int32")];
      return {
        bytes: 8 * size,
        items: size,
        expected,
        run: async (call) => (await offsetsOf(call, counts, offsets)).offsets,
      };
    },
  },
  {
    name: "scan for the running maximum",
    async prepare(held, size) {
      const data = new Float32Array(size).map((_, n) => n + (scrambled(n) >>> 24));
      const expected = data.slice();
      for (let n = 1; n < size; n++) expected[n] = Math.max(expected[n - 1], data[n]);
      const [values, maxima] = [await uploadData(held, data), await held.allocate([size], "float32")];
      return {
        bytes: 8 * size,
        items: size,
        expected,
        run: (call) => scan(call, { ...valuesOf(values), arithmetic: extremes("max", "float32") }, maxima),
      };
    },
  },
];
