import { checkChoice, checkInteger, checkOptions } from "../core/checks.ts";
import type { DeviceInfo } from "../devices/backend.ts";
import { Device, type DeviceChoice, device } from "../devices/device.ts";
import { benchStencil } from "./stencil.ts";
import { ROOF } from "./stencil-cases.ts";
import type { Timing } from "./timing.ts";

export const FAMILIES = ["stencil"] as const;

export interface BenchOptions {
  readonly device?: Device | DeviceChoice;
  /** The side of the main case's square: 4096, or 256 on a software GPU. */
  readonly size?: number;
  /** Receives each timing as soon as it is known. */
  readonly onTiming?: (timing: BenchReport["timings"][number]) => void;
}

export interface BenchReport {
  readonly family: string;
  readonly device: DeviceInfo;
  /** `shareOfRoof` is the rate over that of this device's own triad. Fused steps can exceed 1. */
  readonly timings: readonly (Timing & { readonly shareOfRoof: number })[];
}

/** Times a family's cases on this machine. Each answer is checked first. */
export async function bench(
  family: (typeof FAMILIES)[number],
  options: BenchOptions = {},
): Promise<BenchReport> {
  checkChoice("The family", family, FAMILIES);
  checkOptions("bench", options, ["device", "size", "onTiming"]);
  const on = options.device instanceof Device ? options.device : await device(options.device);
  const size = checkInteger("size", options.size ?? (on.info.software ? 256 : 4096), 32, 32768);
  const timings: BenchReport["timings"][number][] = [];
  let roof = Number.NaN;
  for await (const group of benchStencil([on], size, [])) {
    for (const timing of group) {
      if (timing.case === ROOF) roof = timing.gigabytesPerSecond;
      const rated = { ...timing, shareOfRoof: timing.gigabytesPerSecond / roof };
      timings.push(rated);
      options.onTiming?.(rated);
    }
  }
  return { family, device: on.info, timings };
}
