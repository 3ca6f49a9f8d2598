import { bench, FAMILIES, type FamilyName } from "../../bench/run.ts";
import { TABLE_HEADER, tableRow } from "../../bench/table.ts";
import type { Timing } from "../../bench/timing.ts";
import { type DeviceFlags, openDevice } from "../flags.ts";
import { describeDevice, report } from "../report.ts";

export async function runBench(
  family: FamilyName | undefined,
  flags: DeviceFlags & { size?: number },
): Promise<void> {
  const device = await openDevice(flags);
  const families = [];
  for (const each of family ? [family] : FAMILIES) {
    let heading = `${each} on ${describeDevice(device.info)}\n${TABLE_HEADER}\n`;
    const show = (timing: Timing): void => {
      console.log(heading + tableRow(timing));
      heading = "";
    };
    const { timings } = await bench(each, {
      device,
      size: flags.size,
      onTiming: flags.json ? undefined : show,
    });
    families.push({ family: each, timings });
  }
  report(flags, { facts: { families }, lines: [], device: device.info });
}
