import { checkChoice, checkInteger } from "../core/checks.ts";
import { throwIfAborted } from "../core/errors.ts";
import { checkOptions } from "../core/options.ts";
import type { CallOptions } from "../engine/arrays/call.ts";
import type { DeviceInfo } from "../engine/devices/backend.ts";
import { Device, device } from "../engine/devices/device.ts";
import type { RatedTiming, Timing } from "./timing.ts";

/** Yields groups of timings. The very first is the roof, which the others are rated against unless they come rated. */
type Family = (device: Device, size: number | undefined) => AsyncGenerator<(Timing & Partial<RatedTiming>)[]>;

const LOADERS = {
  stencil: async (): Promise<Family> => (await import("./stencil.ts")).benchStencilAlone,
  knn: async (): Promise<Family> => (await import("./knn.ts")).benchKnnAlone,
  jagged: async (): Promise<Family> => (await import("./jagged.ts")).benchJaggedAlone,
  healpix: async (): Promise<Family> => (await import("./healpix.ts")).benchHealpixAlone,
  zarr: async (): Promise<Family> => (await import("./zarr.ts")).benchZarrAlone,
  primitives: async (): Promise<Family> => (await import("./primitives/harness.ts")).benchPrimitives,
};

export type FamilyName = keyof typeof LOADERS;
export const FAMILIES = Object.keys(LOADERS) as FamilyName[];

export interface BenchOptions extends CallOptions {
  /** Of the main case, in the family's own unit. The defaults are smaller on a software GPU. */
  readonly size?: number;
  /** Receives each timing as soon as it is known. */
  readonly onTiming?: (timing: BenchReport["timings"][number]) => void;
}

/** What `bench` measured. */
export interface BenchReport {
  /** Whose cases these are. */
  readonly family: string;
  /** Where they ran. */
  readonly device: DeviceInfo;
  /** `shareOfRoof` is the rate over this device's own triad, copy or arithmetic. Work in the cache can exceed 1. */
  readonly timings: readonly (Timing & { readonly shareOfRoof: number })[];
}

/** Times a family's cases on this machine. Each answer is checked first. A `signal` stops it between cases. */
export async function bench(family: FamilyName, options: BenchOptions = {}): Promise<BenchReport> {
  checkChoice("The family", family, FAMILIES);
  checkOptions("bench", options, ["device", "signal", "size", "onTiming"]);
  const { signal } = options;
  throwIfAborted(signal);
  const on = options.device instanceof Device ? options.device : await device(options.device);
  const size = options.size === undefined ? undefined : checkInteger("size", options.size, 32);
  const timings: BenchReport["timings"][number][] = [];
  for await (const group of (await LOADERS[family]())(on, size)) {
    for (const timing of group) {
      const roof = timings[0] ?? timing;
      const rated = {
        ...timing,
        shareOfRoof: timing.shareOfRoof ?? timing.gigabytesPerSecond / roof.gigabytesPerSecond,
      };
      timings.push(rated);
      options.onTiming?.(rated);
    }
    throwIfAborted(signal);
  }
  return { family, device: on.info, timings };
}
