import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/playground/*.e2e.ts"],
    globalSetup: "test/playground/build.ts",
    server: { deps: { external: [/\/dist\//] } },
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 45_000 } },
  },
});
