// Pictures of a run's fields. Of a field with more than two axes, one plane is drawn.
import type { NDArray } from "../arrays/ndarray.ts";
import { checkInteger } from "../core/checks.ts";
import { newTypedArray } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { formatShape, type Shape, sizeOf } from "../core/shapes.ts";
import type { HostArray, Region } from "../core/source.ts";
import { plural } from "../core/text.ts";
import { animation, heatmap, toPng } from "../plot/index.ts";
import { checkStyle, type HeatmapOptions } from "../plot/options.ts";
import type { PictureFlags } from "./flags.ts";

export interface Subject {
  readonly shape: Shape;
  readonly spatialAxes: readonly number[];
  readonly steps: number;
  /** The default title of a picture of this field. */
  title(name: string): string;
}

export interface Film {
  add(field: NDArray, step: number): Promise<void>;
  finish(): Promise<Uint8Array>;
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

  async png(name: string, field: NDArray): Promise<Uint8Array> {
    const title = this.flags.title ?? `${this.#title(name)} after ${plural(this.subject.steps, "step")}`;
    return toPng(await heatmap(await this.#cut(field), { ...this.#style, title }));
  }

  film(name: string): Film {
    const frames = animation({ ...this.#style, fps: this.flags.fps });
    return {
      add: async (field, step) =>
        frames.add(await this.#cut(field), {
          title: `${this.flags.title ?? this.#title(name)}, step ${step}`,
        }),
      finish: () => frames.toGif(),
    };
  }

  #title(name: string): string {
    const { start, drawn } = this.#plane();
    const place =
      start.length > 2
        ? `[${start.map((index, axis) => (drawn.includes(axis) ? ":" : index)).join(", ")}]`
        : "";
    return this.subject.title(name) + place;
  }

  /** The last two spatial axes are drawn, or the last axes where there are fewer. */
  #plane(): Region & { drawn: number[] } {
    const { shape, spatialAxes } = this.subject;
    const all = [...shape.keys()];
    const drawn = all
      .toSorted((a, b) => Number(spatialAxes.includes(a)) - Number(spatialAxes.includes(b)))
      .slice(-2);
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

  async #cut(field: NDArray): Promise<NDArray | HostArray> {
    if (field.shape.length <= 2) return field;
    const plane = this.#plane();
    const data = newTypedArray(field.dtype, sizeOf(plane.shape));
    await field.readRegion(plane, data);
    return { data, shape: plane.shape };
  }
}
