import { Argument, type Command } from "commander";
import type { Timing } from "../../bench/timing.ts";
import { device as openDevice } from "../../devices/device.ts";
import { addDeviceFlags, type DeviceFlags, number } from "../flags.ts";
import { describeDevice, notice, printResult } from "../terminal.ts";

export function addBench(program: Command): void {
  const command = program
    .command("bench")
    .description("time the kernels on this machine, beside its own roof")
    .addArgument(new Argument("[family]", "the default is all").choices(["stencil"]))
    .option("--size <n>", "the side of the main case's square (default: 4096)", number);
  addDeviceFlags(command)
    .addHelpText(
      "after",
      "\nExamples:\n  nearfield bench stencil\n  nearfield bench --device wasm --threads 1 --json",
    )
    .action(run);
}

async function run(family: "stencil" | undefined, flags: DeviceFlags & { size?: number }): Promise<void> {
  const [{ bench, FAMILIES }, { TABLE_HEADER, tableRow }] = await Promise.all([
    import("../../bench/run.ts"),
    import("../../bench/table.ts"),
  ]);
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
