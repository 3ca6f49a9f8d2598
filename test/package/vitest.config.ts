// Tests of the package as users get it. They need the npm registry, git, clang and Chromium.
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/package/*.test.ts"],
    globalSetup: "test/package/setup.ts",
    maxWorkers: "100%",
    testTimeout: 400_000,
    hookTimeout: 180_000,
  },
});
