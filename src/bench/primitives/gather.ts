import { ceilDiv } from "../../core/numbers.ts";
import { uploadData } from "../../engine/memory/transfer.ts";
import { gather } from "../../engine/primitives/gather.ts";
import { type PrimitiveCase, scrambled } from "./case.ts";

export const CASES: readonly PrimitiveCase[] = [1, 16].map((width) => ({
  name: `gather rows of ${width}`,
  async prepare(held, size) {
    const length = ceilDiv(size, width);
    const order = new Int32Array(length).map((_, n) => scrambled(n) % length);
    const data = new Int32Array(length * width).map((_, n) => scrambled(n));
    const [source, rows] = [await uploadData(held, data), await uploadData(held, order)];
    const target = await held.allocate([length, width], "int32");
    return {
      bytes: order.byteLength + 2 * data.byteLength,
      items: data.length,
      expected: data.map((_, n) => data[order[Math.floor(n / width)] * width + (n % width)]),
      async run(call) {
        await gather(call, {
          key: "scrambled",
          length,
          width,
          source,
          target,
          inputs: { rows },
          rowAt: ({ rows }, n) => ({ from: rows.load(n) }),
        });
        return target;
      },
    };
  },
}));
