// The roof of the primitives that memory bounds.

import { copyLaunch } from "../../engine/arrays/elementwise.ts";
import { broadcast } from "../../engine/memory/strided.ts";
import { uploadData } from "../../engine/memory/transfer.ts";
import type { PrimitiveCase } from "./case.ts";

export const COPY: PrimitiveCase = {
  name: "copy",
  async prepare(held, size) {
    const expected = new Float32Array(size).map((_, n) => n);
    const [source, target] = [await uploadData(held, expected), await held.allocate([size], "float32")];
    return {
      bytes: 8 * size,
      items: size,
      expected,
      async run(call) {
        await call.run([await copyLaunch(call, [size], broadcast(source), broadcast(target))]);
        return target;
      },
    };
  },
};
