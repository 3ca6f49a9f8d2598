import { refuse } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import type { ArrayInput } from "../core/source.ts";
import { heatmap } from "./heatmap.ts";
import type { HeatmapOptions } from "./options.ts";

/** Draws `heatmap(field, options)` on a canvas, which takes the picture's size. */
export async function drawHeatmap(
  canvas: HTMLCanvasElement | OffscreenCanvas,
  field: ArrayInput,
  options: HeatmapOptions = {},
): Promise<void> {
  if (typeof canvas?.getContext !== "function")
    refuse("canvas", "an HTMLCanvasElement or OffscreenCanvas", canvas);
  const context =
    (canvas as OffscreenCanvas).getContext("2d") ??
    fail("INVALID_ARGUMENT", "The canvas already has a context that is not 2-D. Use another canvas.");
  const { width, height, data } = await heatmap(field, options);
  // Setting a size reallocates the canvas, even if it is the same.
  if (canvas.width !== width) canvas.width = width;
  if (canvas.height !== height) canvas.height = height;
  const image = context.createImageData(width, height);
  image.data.set(data);
  context.putImageData(image, 0, 0);
}
