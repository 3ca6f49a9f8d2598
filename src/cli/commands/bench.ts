import { Argument, type Command } from "commander";
import { bench, FAMILIES, type FamilyName } from "../../bench/run.ts";
import { TABLE_HEADER, tableRow } from "../../bench/table.ts";
import type { Timing } from "../../bench/timing.ts";
import { device as openDevice } from "../../devices/device.ts";
import { addDeviceFlags, type DeviceFlags, number } from "../flags.ts";
import { describeDevice, notice, printResult } from "../terminal.ts";

export function addBench(program: Command): void {
  const command = program
    .command("bench")
    .description("time the kernels on this machine, beside its own roof")
    .addArgument(new Argument("[family]", "the default is all").choices(FAMILIES))
    .option("--size <n>", "of the main case: the side of a grid, or the number of points or events", number);
  addDeviceFlags(command)
    .addHelpText(
      "after",
      "\nExamples:\n  nearfield bench stencil\n  nearfield bench --device wasm --threads 1 --json",
    )
    .action(run);
}

async function run(family: FamilyName | undefined, flags: DeviceFlags & { size?: number }): Promise<void> {
  const device = await openDevice(flags.device, { threads: flags.threads });
  for (const note of device.info.notes) notice(note);
  const reports = [];
  for (const each of family ? [family] : FAMILIES) {
    let heading = `${each} on ${describeDevice(device.info)}\n${TABLE_HEADER}\n`;
    const show = (timing: Timing): void => {
      console.log(heading + tableRow(timing));
      heading = "";
    };
    reports.push(await bench(each, { device, size: flags.size, onTiming: flags.json ? undefined : show }));
  }
  if (flags.json) printResult(true, reports, []);
}
