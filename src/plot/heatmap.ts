import type { ArrayInput } from "../core/source.ts";
import { acceptArray } from "../formats/input.ts";
import { drawFigure } from "./figure.ts";
import { planGrid, reduceField } from "./frame.ts";
import { checkStyle, type HeatmapOptions } from "./options.ts";
import { scaleFor } from "./scale.ts";
import type { Picture } from "./sheet.ts";

/** Draws a 1-D or 2-D field, with axes and a colour bar. */
export async function heatmap(field: ArrayInput, options: HeatmapOptions = {}): Promise<Picture> {
  const style = checkStyle("heatmap", options);
  const array = acceptArray("The field", field);
  const grid = planGrid(array.shape);
  const frame = await reduceField(array, grid);
  const figure = { grid, style, scale: scaleFor(style, [frame]), hasTitle: style.title !== "", levels: 256 };
  return drawFigure(figure, frame, style.title).toPicture(style.colormap);
}
