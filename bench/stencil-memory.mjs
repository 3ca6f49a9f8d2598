// Prints the peak resident megabytes of 256 steps in place, less the field, the diffusivity and one spare copy.
import { map, zeros } from "nearfield";
import { diffuse } from "nearfield/stencil";

const size = Number(process.argv[2]);
const ones = async () => map({}, "1", { out: await zeros([size, size]) });
const [field, diffusivity] = [await ones(), await ones()];
await diffuse(field, { diffusivity, steps: 256, boundary: "fixed", out: field });
console.log(Math.round((process.resourceUsage().maxRSS * 1024 - 3 * 4 * size * size) / 1e6));
