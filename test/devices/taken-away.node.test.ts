import { encode, encodePoints } from "nearfield/formats";
import { recenter } from "nearfield/knn";
import { expect, test } from "vitest";
import { cpus } from "../support/devices.ts";
import { runNode } from "../support/processes.ts";

test.each(["transferred", "shrunk"])(
  "a buffer that is %s in mid-call gives the result or a refusal",
  (way) => {
    const { status, signal, stdout, stderr } = runNode(["--expose-gc", "test/devices/taken-away.mjs", way], {
      env: { NEARFIELD_DEVICE: cpus[0]?.name ?? "auto", NEARFIELD_THREADS: "2" },
    });
    expect({ status, signal, stderr }).toEqual({ status: 0, signal: null, stderr: "" });
    for (const [name, outcomes] of Object.entries<string[]>(JSON.parse(stdout))) {
      // The first and the last call keep their buffers.
      expect([outcomes[0], outcomes.at(-1)], name).toEqual(["right", "right"]);
      expect(new Set(outcomes), name).toEqual(new Set(["right", "refused"]));
    }
  },
);

type Points = { data: Float32Array; shape: number[] };

test.each<[string, (points: Points) => Promise<unknown>]>([
  ["npy", (points) => encode(points, "npy")],
  ["csv", (points) => encode(points, "csv")],
  ["ply", (points) => encodePoints(points)],
  ["recenter", (points) => recenter([points])],
])("%s refuses values that were transferred, and makes nothing of what is left", async (_, call) => {
  const data = new Float32Array(12).fill(3);
  const outcome = call({ data, shape: [4, 3] });
  structuredClone(data.buffer, { transfer: [data.buffer] });
  await expect(outcome).rejects.toThrow("was transferred or resized during the call");
});
