import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { gather } from "../../dist/engine/primitives/gather.js";
import { devices } from "../support/devices.ts";
import { f, onDevice } from "./support.ts";

const ROWS = 20;
const FILL = 255;
const indices = fc.array(fc.integer({ min: -3, max: ROWS - 1 }), { maxLength: 600, size: "max" });

describe.each(devices)("gather on $name", (on) => {
  test.each([
    [Float32Array, false],
    [Uint8Array, true],
  ])("copies rows and fills the missing ones %#", (Type, reversed) =>
    fc.assert(
      fc.asyncProperty(indices, fc.constantFrom(0, 1, 3, 11), (rows, width) =>
        onDevice(on, async (call, { upload, read }) => {
          const data = new Type(ROWS * width).map((_, n) => n);
          const [source, length] = [await upload(data), rows.length];
          const target = await call.allocate([length, width], source.dtype);
          await gather(call, {
            key: `listed in a test ${reversed}`,
            length,
            width,
            source,
            target,
            inputs: { rows: await upload(Int32Array.from(rows)), length },
            rowAt: ({ rows, length }, n) => ({
              from: rows.load(n),
              to: reversed ? f`${length} - 1 - ${n}` : undefined,
              isFound: f`${rows.load(n)} >= 0`,
            }),
            fill: () => FILL,
          });
          const expected = (reversed ? rows.toReversed() : rows).flatMap((row) =>
            Array.from({ length: width }, (_, column) => (row < 0 ? FILL : data[row * width + column])),
          );
          expect([...(await read(target))]).toEqual(expected);
        }),
      ),
      { seed: 13, numRuns: 20 },
    ),
  );
});
