import { defineConfig } from "vitest/config";

export default defineConfig({
  assetsInclude: ["**/*.npy"],
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/**/*.browser.test.ts"],
    // Tests run the built package as it ships, workers included.
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 180_000,
  },
});
