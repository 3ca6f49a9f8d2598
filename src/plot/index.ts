export { type Animation, type AnimationOptions, animation } from "./animation.ts";
export { drawHeatmap } from "./canvas.ts";
export { COLORMAPS, type ColormapName } from "./colormaps.ts";
export { heatmap } from "./heatmap.ts";
export type { HeatmapOptions } from "./options.ts";
export { toPng } from "./png.ts";
export { type ColorOptions, type PlotPointsOptions, plotPoints, pointColors } from "./points.ts";
export type { Picture } from "./sheet.ts";
