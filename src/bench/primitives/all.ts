// Every primitive's cases, loaded one primitive at a time.

import type { PrimitiveCase } from "./case.ts";

export const PRIMITIVES: readonly (() => Promise<{ readonly CASES: readonly PrimitiveCase[] }>)[] = [
  // In alphabetical order.
  () => import("./compact.ts"),
  () => import("./contraction.ts"),
  () => import("./fold.ts"),
  () => import("./gather.ts"),
  () => import("./scan.ts"),
  () => import("./scatter-add.ts"),
  () => import("./sort.ts"),
  () => import("./transpose.ts"),
];
