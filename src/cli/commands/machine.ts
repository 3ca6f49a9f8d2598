import { Argument, type Command } from "commander";
import { FAMILIES } from "../../bench/run.ts";
import { number } from "../parsers.ts";
import { deviceFlags, finish, jsonFlag, threadsFlag } from "./shared.ts";

export function addDevices(program: Command): void {
  const command = program
    .command("devices")
    .description("show which devices work here, and why any does not")
    .action(async (flags) => (await import("../machine/devices.ts")).runDevices(flags));
  finish(command, [threadsFlag, jsonFlag], ["devices", "devices --json"]);
}

export function addBench(program: Command): void {
  const command = program
    .command("bench")
    .description("time the kernels on this machine, beside its own roof")
    .addArgument(new Argument("[family]", "whose cases to time (default: all)").choices(FAMILIES))
    .option("--size <n>", "of the main case: the side of a grid, or the number of points or events", number)
    .action(async (family, flags) => (await import("../machine/bench.ts")).runBench(family, flags));
  finish(command, [deviceFlags], ["bench stencil", "bench --device wasm --threads 1 --json"]);
}
