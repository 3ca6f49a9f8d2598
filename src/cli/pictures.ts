// Pictures of grids. Of a field with more than two axes, one plane is drawn.

import { checkInteger } from "../core/checks.ts";
import { dtypeOf, newTypedArray } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { offsetsOf } from "../core/indexing/transform.ts";
import { formatShape, type Shape, sizeOf, stridesOf } from "../core/shapes.ts";
import { type ArraySource, type HostArray, isArraySource, type Region } from "../core/source.ts";
import { plural } from "../core/text.ts";
import { animation } from "../plot/animation.ts";
import { heatmap } from "../plot/heatmap.ts";
import { checkStyle, type HeatmapOptions } from "../plot/options.ts";
import { toPng } from "../plot/png.ts";
import type { AnyView } from "../zarr/variables.ts";
import { colorOptions, type PictureFlags } from "./flags.ts";

export interface Subject {
  readonly shape: Shape;
  readonly spatialAxes: readonly number[];
  /** The default title of a picture of this field. */
  title(name: string): string;
}

export interface Film {
  /** `caption` follows the title. */
  add(field: ArraySource, caption: string): Promise<void>;
  finish(): Promise<Uint8Array>;
}

/** Axes of one cell, which a selection may leave, are not worth drawing. */
export function longAxes(shape: Shape): number[] {
  return shape.flatMap((extent, axis) => (extent > 1 ? [axis] : []));
}

/** The last two spatial axes are drawn, or the last axes where there are fewer. */
function drawnAxes(shape: Shape, spatialAxes: readonly number[]): number[] {
  return [...shape.keys()]
    .toSorted((a, b) => Number(spatialAxes.includes(a)) - Number(spatialAxes.includes(b)))
    .slice(-2);
}

/** Defaults from a Zarr array's metadata: its units on the colour bar, and north at the top. */
export async function styleFor(
  view: AnyView | undefined,
  spatialAxes: readonly number[],
): Promise<PictureFlags> {
  if (!view) return {};
  const { units, scale_factor, add_offset } = view.attributes;
  const name = view.dimensionNames[Math.min(...drawnAxes(view.shape, spatialAxes))] ?? "";
  const rows =
    /^(lat|latitude|rlat|y|northing)$/i.test(name) && view.size > 0
      ? (await view.coordinates())[name]
      : undefined;
  const ends = (await rows?.decoded().read([[0, -1]]))?.data;
  // An image's y counts downward, and has no array of coordinates.
  const origin = ends && ends[0] < ends[1] ? "lower" : undefined;
  return {
    label: typeof units === "string" && (scale_factor ?? add_offset) === undefined ? units : undefined,
    origin,
  };
}

export class Pictures {
  readonly #style: HeatmapOptions;

  constructor(
    readonly flags: PictureFlags,
    readonly subject: Subject,
  ) {
    this.#style = { ...colorOptions(flags), label: flags.label, origin: flags.origin };
  }

  /** Throws now what drawing would throw after the run. */
  check(): void {
    checkStyle("The picture", this.#style);
    if (sizeOf(this.subject.shape) === 0) fail("SHAPE_MISMATCH", "An empty array cannot be drawn.");
    this.#plane();
  }

  /** `caption` follows the default title. */
  async png(name: string, field: ArraySource | HostArray, caption: string): Promise<Uint8Array> {
    const title = this.flags.title ?? this.#title(name) + caption;
    return toPng(await heatmap(await this.#cut(field), { ...this.#style, title }));
  }

  film(name: string): Film {
    const frames = animation({ ...this.#style, fps: this.flags.fps });
    return {
      add: async (field, caption) =>
        frames.add(await this.#cut(field), {
          title: (this.flags.title ?? this.#title(name)) + caption,
        }),
      finish: () => frames.toGif(),
    };
  }

  #title(name: string): string {
    const { start, drawn } = this.#plane();
    const place = this.subject.shape.some((extent, axis) => extent > 1 && !drawn.includes(axis))
      ? `[${start.map((index, axis) => (drawn.includes(axis) ? ":" : index)).join(", ")}]`
      : "";
    return this.subject.title(name) + place;
  }

  #plane(): Region & { drawn: number[] } {
    const { shape, spatialAxes } = this.subject;
    const drawn = drawnAxes(shape, spatialAxes);
    return { drawn, ...planeAt(shape, drawn, this.flags.at) };
  }

  async #cut(field: ArraySource | HostArray): Promise<ArraySource | HostArray> {
    if (field.shape.length <= 2) return field;
    const plane = this.#plane();
    if (!isArraySource(field)) return cutOut(field, plane);
    const data = newTypedArray(field.dtype, sizeOf(plane.shape));
    await field.readRegion(plane, data);
    return { data, shape: plane.shape };
  }
}

/** All of the `drawn` axes, and one place on each of the others: that of `--at`, or its middle. */
export function planeAt(
  shape: Shape,
  drawn: readonly number[],
  given: readonly number[] | undefined,
): Region {
  const others = [...shape.keys()].filter((axis) => !drawn.includes(axis));
  const at = given ?? others.map((axis) => shape[axis] >> 1);
  if (at.length !== others.length)
    fail(
      "INVALID_ARGUMENT",
      `--at needs ${plural(others.length, "index", "indices")} for the shape ${formatShape(shape)}, but has ${at.length}.`,
    );
  return {
    start: shape.map((extent, axis) =>
      drawn.includes(axis)
        ? 0
        : checkInteger(`--at on axis ${axis}`, at[others.indexOf(axis)], 0, extent - 1),
    ),
    shape: shape.map((extent, axis) => (drawn.includes(axis) ? extent : 1)),
  };
}

export function cutOut({ data, shape }: HostArray, region: Region): HostArray {
  if (sizeOf(region.shape) === data.length) return { data, shape: region.shape };
  const strides = stridesOf(shape);
  const first = region.start.reduce((sum, index, axis) => sum + index * strides[axis], 0);
  const offsets = offsetsOf(region.shape, strides, first);
  const values = newTypedArray(dtypeOf(data), offsets.length);
  for (let n = 0; n < offsets.length; n++) values[n] = data[offsets[n]];
  return { data: values, shape: region.shape };
}
