// Each kind of job, loaded on demand.
import type { JobKind } from "./job.ts";
import type { Planner } from "./kind.ts";

const stepping = (): Promise<{ plan: Planner }> => import("./kinds/stepping.ts");

export const PLANNERS: Readonly<Record<JobKind, () => Promise<{ plan: Planner }>>> = {
  diffuse: stepping,
  stencil: stepping,
  correlate: stepping,
  map: () => import("./kinds/map.ts"),
  reduce: () => import("./kinds/reduce.ts"),
  copy: () => import("./kinds/copy.ts"),
  analysis: () => import("./kinds/analysis.ts"),
  healpix: () => import("./kinds/healpix.ts"),
  knn: () => import("./kinds/knn.ts"),
};
