// The guard pages can fail: they catch one element too far, in every kind of memory and on either side.
import { zeros } from "nearfield";
import { expect, test } from "vitest";
import { devices } from "../support/devices.ts";
import { runNode } from "../support/processes.ts";

const canGuard = process.platform === "linux" && devices.some(({ name }) => name === "native");

test.runIf(canGuard).each([
  ["upper", 20, 5],
  ["lower", -4, -1],
])("an unchecked kernel is caught at the %s guard", (side, ofFloats, ofBytes) => {
  const { status, stdout, stderr } = runNode(
    ["--import", "./test/trust/guard.mjs", "test/trust/trespass.mjs"],
    {
      env: { NEARFIELD_TEST_GUARD: side },
    },
  );
  expect(status, stderr).toBe(0);
  const touched = (name) => `Guard page: "${name}" touched byte ${ofFloats} of x, which has 20 bytes.`;
  const left = (name) => `Guard page: "${name}" left its scratch, a private array or all its arrays.`;
  expect(JSON.parse(stdout)).toEqual({
    said: {
      borrowed: touched("reads"),
      device: touched("reads"),
      written: `Guard page: "writes" touched byte ${ofBytes} of x, which has 5 bytes.`,
      temporary: touched("temporary"),
      private: left("keeps"),
      scratch: left("scratch"),
      "a worker's scratch": left("scratch"),
    },
    uncaught: 7,
  });
});

test.runIf(canGuard && process.env.NEARFIELD_TEST_GUARD)(
  "this run of the suite is itself guarded",
  async () => {
    const { storage } = await zeros([5], { device: "native" });
    expect(storage.buffer.exactBytes).toBe(20);
    expect([0, 4096 - 20]).toContain(storage.buffer.address % 4096);
  },
);
