import { expect, test } from "vitest";
import { runNode } from "../support/processes.ts";

test("a strict TypeScript program compiles against the declarations", () => {
  const flags = ["--ignoreConfig", "--noEmit", "--strict", "--target", "es2022", "--module", "nodenext"];
  const { status, stdout } = runNode(["node_modules/typescript/bin/tsc", ...flags, "test/types/usage.ts"]);
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});
