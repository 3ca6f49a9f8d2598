// Prints the peak resident megabytes of 256 steps in place, less the field, the diffusivity and one spare copy.
import { existsSync, readFileSync } from "node:fs";
import { map, zeros } from "nearfield";
import { diffuse } from "nearfield/stencil";

const size = Number(process.argv[2]);
const ones = async () => map({}, "1", { out: await zeros([size, size]) });
const [field, diffusivity] = [await ones(), await ones()];
await diffuse(field, { diffusivity, steps: 256, boundary: "fixed", out: field });
// On Linux, maxRSS starts from the parent's.
const own =
  existsSync("/proc/self/status") && /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"));
const kibibytes = own ? Number(own[1]) : process.resourceUsage().maxRSS;
console.log(Math.round((kibibytes * 1024 - 3 * 4 * size * size) / 1e6));
