import { device } from "nearfield";
import { expect, test } from "vitest";
import { expectError } from "../support/arrays.ts";

test("auto is wasm, with threads exactly when the page is isolated", async () => {
  const { name, threads, notes } = (await device("auto", { threads: 2 })).info;
  expect(crossOriginIsolated).toBe(IS_ISOLATED);
  expect({ name, threads }).toEqual({ name: "wasm", threads: IS_ISOLATED ? 2 : 1 });
  expect(/cross-origin isolated/.test(notes.join())).toBe(!IS_ISOLATED);
  await expectError(device("native"), "DEVICE_UNAVAILABLE", /only in Node/);
});
