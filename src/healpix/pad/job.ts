import type { Resident } from "../../arrays/storage.ts";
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
