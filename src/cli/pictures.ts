// Pictures of a run's fields. Of a field with more than two axes, one plane is drawn.
import { checkInteger } from "../core/checks.ts";
import { newTypedArray } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { formatShape, type Shape, sizeOf } from "../core/shapes.ts";
import type { ArraySource, HostArray, Region } from "../core/source.ts";
import { plural } from "../core/text.ts";
import { animation, heatmap, toPng } from "../plot/index.ts";
import { checkStyle, type HeatmapOptions } from "../plot/options.ts";
import type { PictureFlags } from "./flags.ts";
import type { AnyView } from "./zarr/inputs.ts";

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
    const { colormap, range, label, origin, log } = flags;
    this.#style = { colormap, range, label, origin, scale: log ? "log" : "linear" };
  }

  /** Throws now what drawing would throw after the run. */
  check(): void {
    checkStyle("The picture", this.#style);
    if (sizeOf(this.subject.shape) === 0) fail("SHAPE_MISMATCH", "An empty array cannot be drawn.");
    this.#plane();
  }

  /** `caption` follows the default title. */
  async png(name: string, field: ArraySource, caption: string): Promise<Uint8Array> {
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
    const all = [...shape.keys()];
    const drawn = drawnAxes(shape, spatialAxes);
    const others = all.filter((axis) => !drawn.includes(axis));
    const at = this.flags.at ?? others.map((axis) => shape[axis] >> 1);
    if (at.length !== others.length) {
      fail(
        "INVALID_ARGUMENT",
        `--at needs ${plural(others.length, "index", "indices")} for the shape ${formatShape(shape)}, but has ${at.length}.`,
      );
    }
    const startOn = (axis: number): number =>
      checkInteger(`--at on axis ${axis}`, at[others.indexOf(axis)], 0, shape[axis] - 1);
    return {
      drawn,
      start: all.map((axis) => (drawn.includes(axis) ? 0 : startOn(axis))),
      shape: all.map((axis) => (drawn.includes(axis) ? shape[axis] : 1)),
    };
  }

  async #cut(field: ArraySource): Promise<ArraySource | HostArray> {
    if (field.shape.length <= 2) return field;
    const plane = this.#plane();
    const data = newTypedArray(field.dtype, sizeOf(plane.shape));
    await field.readRegion(plane, data);
    return { data, shape: plane.shape };
  }
}
