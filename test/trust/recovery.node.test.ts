// A process that runs for long outlives its GPU's driver, a compiler's crash, and any number of formulas.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { devices } from "../support/devices.ts";
import { runScript, scratchFolder } from "../support/processes.ts";

test.runIf(devices.some(({ name }) => name === "webgpu"))("a GPU that was lost can be opened again", () => {
  const code = `const double = (device) => nf.map({ x: Float32Array.of(21) }, "2 * x", { device }).then((x) => x.item());
    const first = await nf.device("webgpu");
    await double(first);
    first.backend.gpu.destroy();
    const message = await double(first).catch((error) => error.message);
    console.log(JSON.stringify([message, await double("webgpu")]));`;
  expect(runScript(code)).toEqual([expect.stringMatching(/The GPU was lost/), 42]);
});

test("compiled kernels are not kept without end, and one that was dropped is compiled again", () => {
  const code = `import { kernel } from "nearfield/kernel";
    import { MOST_PROGRAMS } from "./dist/engine/devices/backend.js";
    const options = { device: "wasm", size: 0 };
    let recordings = 0;
    const first = kernel("first", () => recordings++);
    const counts = [];
    for (const others of [0, 1, MOST_PROGRAMS]) {
      for (let n = 0; n < others; n++) await kernel("other", () => {}, { checked: false }).run({}, options);
      await first.run({}, options);
      counts.push(recordings);
    }
    console.log(JSON.stringify(counts));`;
  expect(runScript(code)).toEqual([1, 1, 2]);
});

test.runIf(devices.some(({ name }) => name === "native"))(
  "a kernel that crashes the optimiser is built with less of it",
  () => {
    const folder = scratchFolder();
    const crash = "echo '<stdin>:187:6: internal compiler error: Segmentation fault' >&2; exit 1";
    writeFileSync(join(folder, "cc"), `#!/bin/sh\ncase "$*" in *-O1*) exec cc "$@";; esac; ${crash}\n`, {
      mode: 0o755,
    });
    const code = `const x = await nf.map({ x: Float32Array.of(21) }, "2 * x", { device: "native" });
    console.log(await x.item());`;
    expect(runScript(code, { NEARFIELD_CC: join(folder, "cc"), NEARFIELD_CACHE: folder })).toBe(42);
  },
);
