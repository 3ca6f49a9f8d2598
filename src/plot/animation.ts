import { refuse } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import { checkOptions } from "../core/options.ts";
import { timeSlicer } from "../core/runtime.ts";
import { formatShape, type Shape, sameShape } from "../core/shapes.ts";
import type { ArrayInput } from "../core/source.ts";
import { acceptArray } from "../formats/input.ts";
import { drawFigure } from "./figure.ts";
import { type Frame, planGrid, reduceField } from "./frame.ts";
import { checkStyle, type HeatmapOptions, type Style } from "./options.ts";
import { scaleFor } from "./scale.ts";
import { FIXED_COLORS } from "./sheet.ts";

/** The options of `animation`. Without a `range`, that of all the frames is taken. */
export interface AnimationOptions extends HeatmapOptions {
  /** Frames a second, from 0.01 to 50. The default is 10. */
  readonly fps?: number;
}

/** Heat maps of one shape, on one colour bar. */
export interface Animation {
  /** Appends a frame. The field may be changed or disposed of once this has settled. */
  add(field: ArrayInput, options?: { readonly title?: string }): Promise<void>;
  /** The frames so far, as a GIF that loops. */
  toGif(): Promise<Uint8Array>;
}

type TitledFrame = Frame & { readonly title: string };

const GIF_COLORS = 256;
/** Viewers slow down frames that last under 20 ms. */
const FPS = { least: 0.01, most: 50 };

/** Collects heat maps of one shape, which share one colour bar. */
export function animation(options: AnimationOptions = {}): Animation {
  const style = checkStyle("animation", options, ["origin", "fps"]);
  const { fps = 10 } = options;
  if (!(fps >= FPS.least && fps <= FPS.most)) refuse("fps", `a number from ${FPS.least} to ${FPS.most}`, fps);
  // Promises keep the frames in the order of the calls, whichever is read first.
  const added: Promise<TitledFrame>[] = [];
  let shape: Shape | undefined;
  return {
    async add(field, frameOptions = {}) {
      checkOptions("add", frameOptions, ["title"]);
      const title = frameOptions.title ?? style.title;
      const array = acceptArray("The field", field);
      const grid = planGrid(array.shape);
      shape ??= array.shape;
      if (!sameShape(array.shape, shape)) {
        const shapes = `${formatShape(array.shape)}, but the first has ${formatShape(shape)}`;
        fail("SHAPE_MISMATCH", `Frame ${added.length + 1} has shape ${shapes}.`);
      }
      const frame = reduceField(array, grid).then((reduced) => ({ ...reduced, title }));
      added.push(frame);
      await frame;
    },
    async toGif() {
      // A frame that failed has been reported by its `add`.
      const frames = (await Promise.allSettled(added)).flatMap((each) =>
        "value" in each ? [each.value] : [],
      );
      if (!shape || frames.length === 0)
        fail("INVALID_ARGUMENT", "The animation has no frames. Call add() first.");
      return encodeGif(frames, shape, style, fps);
    },
  };
}

async function encodeGif(
  frames: readonly TitledFrame[],
  shape: Shape,
  style: Style,
  fps: number,
): Promise<Uint8Array> {
  const figure = {
    grid: planGrid(shape),
    style,
    scale: scaleFor(style, frames),
    hasTitle: frames.some(({ title }) => title !== ""),
    levels: GIF_COLORS - FIXED_COLORS,
  };
  const gifenc = await import("gifenc");
  const encoder = gifenc.GIFEncoder();
  const pause = timeSlicer();
  // A GIF counts in hundredths of a second. Rounding each start, not each length, keeps the rate.
  const startOf = (index: number): number => 10 * Math.round((100 * index) / fps);
  for (const [index, frame] of frames.entries()) {
    const sheet = drawFigure(figure, frame, frame.title);
    encoder.writeFrame(new Uint8Array(sheet.pixels), sheet.width, sheet.height, {
      palette: index === 0 ? sheet.palette(style.colormap) : undefined,
      delay: startOf(index + 1) - startOf(index),
    });
    await pause();
  }
  encoder.finish();
  return encoder.bytes();
}
