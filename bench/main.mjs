// npm run bench -- FAMILY [--device native,wasm] [--threads 2] [--size 4096]
import { parseArgs } from "node:util";
import { device } from "nearfield";

const FAMILIES = { stencil: () => import("./stencil.mjs") };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    device: { type: "string", default: "native,wasm" },
    threads: { type: "string", default: "2" },
    size: { type: "string", default: "4096" },
  },
});
const families = positionals.length > 0 ? positionals : Object.keys(FAMILIES);
const unknown = families.find((family) => !Object.hasOwn(FAMILIES, family));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". There is: ${Object.keys(FAMILIES).join(", ")}.`);
  process.exit(2);
}

const threads = Number(values.threads);
const devices = await Promise.all(values.device.split(",").map((name) => device(name, { threads })));
console.log(`Node ${process.versions.node}, ${threads} threads`);
for (const { info } of devices) console.log(`${info.name}: ${[info.description, ...info.notes].join(". ")}`);
for (const family of families)
  await (await FAMILIES[family]()).run({ devices, threads, size: Number(values.size) });
