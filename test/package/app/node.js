// Prints what the jobs came to on the default device.
import { readFile } from "node:fs/promises";
import { device } from "nearfield";
import { FAMILIES, outcomes } from "./families.js";

const sample = (name) => readFile(`node_modules/nearfield/samples/${name}`);
const on = await device();
console.log(JSON.stringify({ info: on.info, families: await outcomes(FAMILIES, on, sample) }));
