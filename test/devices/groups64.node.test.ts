// The test device itself: it has what it claims, and shows the mistakes that it is meant to show.
import { zeros } from "nearfield";
import { f, kernel } from "nearfield/kernel";
import { describe, expect, test } from "vitest";
import { listOf } from "../support/arrays.ts";
import { devices } from "../support/devices.ts";

const device = devices.find(({ name }) => name === "groups64");
const SIZE = 8;

async function run(body) {
  const y = await zeros([SIZE], { dtype: "float64", device });
  const record = (k) => body(k, k.output("y", "float64"), k.groupArray("float64", 4));
  await kernel("test", record, { groupSize: 4 }).run({ y }, { size: SIZE });
  return listOf(y);
}

/** Each member passes a value that float32 cannot hold to its mirror image. */
const mirror = (wait) => (k, y, shared) => {
  const own = f`float64(${k.begin}) + ${2 ** 40}`;
  shared.store(k.member, own);
  wait(k);
  y.store(k.begin, f`${shared.load(f`3 - ${k.member}`)} - ${own}`);
};
const MIRRORED = [3, 1, -1, -3, 3, 1, -1, -3];

describe.runIf(device)("groups64", () => {
  test("members keep their float64 values across a barrier, and share them", async () => {
    expect(await run(mirror((k) => k.barrier()))).toEqual(MIRRORED);
  });

  test("a missing barrier gives garbage to half the members, from either end", async () => {
    const values = await run(mirror(() => undefined));
    const seen = values.map((value) => (value > 1e200 ? "garbage" : value));
    expect(seen).toEqual(MIRRORED.toSpliced(2, 4, ...Array(4).fill("garbage")));
  });

  test("a barrier in a branch that varies fails, and the device goes on", async () => {
    const varying = mirror((k) => k.if(f`${k.member} == 2`, () => k.barrier()));
    await expect(run(varying)).rejects.toThrow(/different barriers in "test"/);
    expect(await run(mirror((k) => k.barrier()))).toEqual(MIRRORED);
  });
});
