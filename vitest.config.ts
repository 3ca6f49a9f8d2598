import { defineConfig } from "vitest/config";

export default defineConfig({
  assetsInclude: ["**/*.npy"],
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/**/*.browser.test.ts", "test/package/**"],
    setupFiles: process.env.NEARFIELD_TEST_GUARD ? ["test/trust/guard.mjs"] : [],
    // Tests run the built package as it ships, workers included.
    server: { deps: { external: [/\/dist\//] } },
    // The default leaves a core idle, which on a small machine doubles the time.
    maxWorkers: "100%",
    testTimeout: 180_000,
  },
});
