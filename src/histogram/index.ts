export { Axis, type AxisOptions } from "./axis.ts";
export { type FlowOptions, Histogram } from "./histogram.ts";
export type { Uhi } from "./uhi.ts";
