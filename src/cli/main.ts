#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { messageOf, NearfieldError } from "../core/errors.ts";
import { addMap, addReduce } from "./commands/arithmetic.ts";
import { addBench } from "./commands/bench.ts";
import { addJobs, addWorker } from "./commands/cluster.ts";
import { addDevices } from "./commands/devices.ts";
import { addDiffuse } from "./commands/diffuse.ts";
import { addHealpix, addRegrid } from "./commands/healpix.ts";
import { addHist } from "./commands/hist.ts";
import { addInfo } from "./commands/info.ts";
import { addCompare, addKnn } from "./commands/knn.ts";
import { addSlice } from "./commands/slice.ts";
import { addStencil } from "./commands/stencil.ts";
import { oneLine } from "./terminal.ts";

const [FAILURE, MISTAKE] = [1, 2];

const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
const program = new Command("nearfield")
  .description("Scientific array kernels that run at the speed of the hardware.")
  .version(version)
  .exitOverride()
  .configureOutput({
    outputError: (text) => console.error(`nearfield: ${oneLine(text.replace(/^error: /, ""))}`),
  })
  .addHelpText("after", "\nEach command has examples: nearfield diffuse --help");
for (const add of [
  addDiffuse,
  addStencil,
  addKnn,
  addCompare,
  addMap,
  addReduce,
  addSlice,
  addHist,
  addHealpix,
  addRegrid,
  addInfo,
  addWorker,
  addJobs,
  addDevices,
  addBench,
])
  add(program);

// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : MISTAKE;
  else if (error instanceof NearfieldError) {
    console.error(`nearfield: ${oneLine(messageOf(error))}`);
    process.exitCode = error.code === "DEVICE_FAILED" ? FAILURE : MISTAKE;
  } else throw error;
}
