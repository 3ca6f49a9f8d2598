import type { DiffuseOptions } from "../stencil/diffuse.ts";
import type { SteppingFlags } from "./flags.ts";
import type { JobFlags } from "./jobs/flags.ts";

export interface DiffuseFlags
  extends SteppingFlags,
    JobFlags,
    Pick<DiffuseOptions, "dt" | "form" | "faceMean"> {
  readonly diffusivity?: string;
  readonly spacing?: number[];
  readonly demo?: "gaussian";
  readonly size?: number;
}

export interface StencilFlags extends SteppingFlags, JobFlags {
  readonly update?: string[];
  readonly param?: string[];
  readonly weights?: string;
  readonly cval?: number;
}
