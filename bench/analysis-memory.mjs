// node bench/analysis-memory.mjs FILE COUNT prints the peak resident megabytes of a query over COUNT times FILE.
import { analysis } from "nearfield/analysis";
import { queries } from "../examples/adl.mjs";

await queries.q5(analysis()).run(new Array(Number(process.argv[3])).fill(process.argv[2]));
console.log(Math.round((process.resourceUsage().maxRSS * 1024) / 1e6));
