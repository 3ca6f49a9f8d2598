import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { playwright } from "@vitest/browser-playwright";
import { defineConfig } from "vitest/config";

const onPath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)));

const launchOptions = {
  executablePath: process.env.CHROMIUM ?? onPath.find((path) => existsSync(path)),
  args: [
    "--enable-unsafe-webgpu",
    // Without these three, headless Chromium loses the GPU when a canvas shows WebGPU.
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-angle=swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
  ],
};

/** With `--mode plain` the page is not cross-origin isolated, so it has no threads. The page's server is not told the mode. */
const isPlain = process.argv.includes("plain");

export default defineConfig({
  define: { IS_ISOLATED: !isPlain },
  assetsInclude: ["**/*.npy"],
  optimizeDeps: {
    include: ["acorn", "fast-check", "fflate", "gifenc", "zstddec", "numcodecs/zstd", "aws4fetch"],
  },
  server: {
    headers: isPlain
      ? {}
      : { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" },
  },
  test: {
    include: isPlain
      ? ["test/devices/*.browser.test.ts", "test/stencil/diffuse.test.ts"]
      : [
          "test/{language,arrays,stencil,conformance}/*.test.ts",
          "test/analysis/analysis.test.ts",
          "test/**/*.browser.test.ts",
        ],
    exclude: ["**/*.node.test.ts"],
    testTimeout: 180_000,
    fileParallelism: false,
    browser: {
      enabled: true,
      headless: true,
      screenshotFailures: false,
      api: { host: "127.0.0.1" },
      provider: playwright({ launchOptions }),
      instances: [{ browser: "chromium" }],
    },
  },
});
