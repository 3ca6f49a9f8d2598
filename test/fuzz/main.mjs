// Feeds every reader truncated and mutated files, with the system's compression libraries and without.
//   npm run fuzz -- [--seconds 240] [--seed N] [--only PATTERN] [--codecs system|portable] [--case N] [FILE...]
// A fault is printed with the flags that repeat it. Files, if any are given, take the place of the tests' own.
import { parseArgs } from "node:util";
import { fuzz } from "./run.mjs";

const options = Object.fromEntries(
  ["seconds", "seed", "only", "codecs", "case"].map((name) => [name, { type: "string" }]),
);
const { values, positionals: files } = parseArgs({ options, allowPositionals: true });
const all = values.codecs ? [values.codecs] : ["system", "portable"];
const first = Number(values.seed ?? Date.now() % 1e6);
const extent = values.case
  ? { from: Number(values.case), cases: 1 }
  : { seconds: Number(values.seconds ?? 240) / all.length };

// One fault tends to show many times, with other numbers and names.
const seen = new Set();
function onFault(fault) {
  const likeness = fault.replace(/\/.*?\): |\d+|"[^"]*"/g, "");
  if (!seen.has(likeness)) console.error(fault);
  seen.add(likeness);
}

for (const [n, codecs] of all.entries()) {
  const seed = first + n;
  const { counts, faults } = await fuzz({
    ...extent,
    seed,
    codecs,
    only: values.only,
    files,
    onFault,
  });
  console.table(counts);
  const cases = Object.values(counts).reduce((sum, each) => sum + each.cases, 0);
  console.log(`${codecs} codecs, seed ${seed}: ${cases} cases, ${faults.length} faults`);
  if (faults.length > 0) process.exitCode = 1;
}
