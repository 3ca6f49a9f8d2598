import fc from "fast-check";
import { expect, test } from "vitest";
import { compact } from "../../dist/engine/primitives/compact.js";
import { devices } from "../support/devices.ts";
import { f, onDevice } from "./support.ts";

const lengths = fc.oneof(fc.constantFrom(0, 1, 2048, 16385), fc.nat(3000));
const patterns = fc.array(fc.nat(255), { minLength: 1, maxLength: 50 });
/** The ends keep everything and nothing. */
const thresholds = fc.oneof(fc.constantFrom(0, 256), fc.nat(255));

test.each(devices)("compact on $name keeps what a filter does, and ranks every position", (on) =>
  fc.assert(
    fc.asyncProperty(lengths, patterns, thresholds, (length, pattern, least) =>
      onDevice(on, async (call, { upload, read }) => {
        const data = new Uint8Array(length).map((_, n) => pattern[n % pattern.length]);
        const { kept, ranks } = await compact(call, {
          key: "at least",
          length,
          dtype: "int16",
          inputs: { data: await upload(data), least },
          keeps: ({ data, least }, at) => f`${data.load(at)} >= ${least}`,
          valueAt: ({ data }, at) => f`${at} - int32(${data.load(at)})`,
        });
        const [values, before] = [[], [0]];
        for (const [at, value] of data.entries()) {
          if (value >= least) values.push(at - value);
          before.push(values.length);
        }
        expect([...(await read(kept))]).toEqual(values);
        expect([...(await read(ranks))]).toEqual(before);
      }),
    ),
    { seed: 13, numRuns: 25 },
  ),
);
