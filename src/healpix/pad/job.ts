import type { Call } from "../../engine/arrays/call.ts";
import { bytesOf, type Resident } from "../../engine/memory/storage.ts";
import { STREAMING_BYTES } from "../../engine/memory/tuning.ts";
import type { Halo } from "./pieces.ts";

/** One padding, adjoint or refresh. Both arrays are [spheres, 12, channels, side, side], or have the channels last. */
export interface PadJob {
  readonly halo: Halo;
  readonly source: Resident;
  readonly target: Resident;
  readonly spheres: number;
  readonly channels: number;
  /** Never with one channel, when the layouts are the same. */
  readonly channelsLast: boolean;
}

export function outgrowsCaches({ target }: PadJob): boolean {
  return bytesOf(target) > STREAMING_BYTES;
}

/** Narrow vectors mean WebAssembly, which has no streaming stores, or a processor that gains little by them. */
export function streamsTo(call: Call, job: PadJob): boolean {
  const { streams, vectorBytes } = call.backend.target;
  return streams && vectorBytes > 16 && outgrowsCaches(job);
}
