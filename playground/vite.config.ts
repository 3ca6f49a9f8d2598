import { defineConfig, type Plugin } from "vite";
import { makeSamples } from "./samples.ts";

const samples: Plugin = {
  name: "samples",
  async generateBundle() {
    for (const [name, source] of await makeSamples())
      this.emitFile({ type: "asset", fileName: `samples/${name}`, source });
  },
};

export default defineConfig({
  base: "./",
  // A missing Zarr key must be a 404, and not the index page.
  appType: "mpa",
  plugins: [samples],
  // The content security policy forbids data: addresses.
  build: {
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1024,
    rolldownOptions: { checks: { bundlerTimings: false } },
  },
  worker: { format: "es" },
  preview: {
    host: "127.0.0.1",
    headers: { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" },
  },
});
