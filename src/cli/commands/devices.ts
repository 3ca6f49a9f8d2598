import type { Command } from "commander";
import { messageOf, NearfieldError } from "../../core/errors.ts";
import type { DeviceInfo, DeviceName } from "../../devices/backend.ts";
import { DEVICE_NAMES, device } from "../../devices/device.ts";
import { type DeviceFlags, number } from "../flags.ts";
import { describeDevice, printResult } from "../terminal.ts";

type Finding = ({ available: true } & DeviceInfo) | { available: false; name: DeviceName; reason: string };

export function addDevices(program: Command): void {
  program
    .command("devices")
    .description("show which devices work here, and why any does not")
    .option("--threads <n>", "threads on the CPU; the default is every core", number)
    .option("--json", "print the result as JSON")
    .addHelpText("after", "\nExample:\n  nearfield devices --json")
    .action(run);
}

async function run({ threads, json }: DeviceFlags): Promise<void> {
  const probe = async (name: DeviceName): Promise<Finding> => {
    try {
      return { available: true, ...(await device(name, { threads })).info };
    } catch (error) {
      if (!(error instanceof NearfieldError) || error.code !== "DEVICE_UNAVAILABLE") throw error;
      return { available: false, name, reason: messageOf(error) };
    }
  };
  const devices = await Promise.all(DEVICE_NAMES.map(probe));
  const auto = (await device("auto", { threads })).name;
  const lines = devices.flatMap((each) =>
    each.available
      ? [describeDevice(each), ...each.notes.map((note) => `  ${note}`)]
      : [`${each.name}: ${each.reason}`],
  );
  printResult(json, { auto, devices }, [...lines, `auto is ${auto}`]);
}
