// node bench/analysis-memory.mjs FILE COUNT prints the peak resident megabytes of a query over COUNT times FILE.
import { analysis } from "nearfield/analysis";
import { queries } from "../examples/adl.mjs";

// The system's own record of the peak starts from that of the process which started this one.
let peak = 0;
const look = () => {
  peak = Math.max(peak, process.memoryUsage.rss());
};
setInterval(look, 2).unref();
await queries
  .q5(analysis())
  .run(new Array(Number(process.argv[3])).fill(process.argv[2]), { onProgress: look });
console.log(Math.round(peak / 1e6));
