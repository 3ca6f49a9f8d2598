import { f } from "../../engine/language/functions.ts";
import { uploadData } from "../../engine/memory/transfer.ts";
import { compact } from "../../engine/primitives/compact.ts";
import { type PrimitiveCase, scrambled } from "./case.ts";

export const CASES: readonly PrimitiveCase[] = [
  {
    name: "compact half",
    async prepare(held, size) {
      const data = new Int32Array(size).map((_, n) => scrambled(n));
      const [values, expected] = [await uploadData(held, data), data.filter((value) => value >= 0)];
      return {
        bytes: data.byteLength + expected.byteLength,
        items: size,
        expected,
        async run(call) {
          const { kept } = await compact(call, {
            key: "not negative",
            length: size,
            dtype: "int32",
            inputs: { values },
            keeps: ({ values }, at) => f`${values.load(at)} >= 0`,
            valueAt: ({ values }, at) => values.load(at),
          });
          return kept;
        },
      };
    },
  },
];
