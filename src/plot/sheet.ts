// A drawing in numbered colours, which a GIF takes as it is and a picture looks up.

import { times } from "../core/numbers.ts";
import { type Color, type ColormapName, colorAt, missingColor } from "./colormaps.ts";
import { INK } from "./layout.ts";
import type { Lettering } from "./lettering.ts";

/** Pixels, for `toPng` or a canvas. */
export interface Picture {
  /** In pixels. */
  readonly width: number;
  /** In pixels. */
  readonly height: number;
  /** RGBA, row by row from the top, as in `ImageData`. */
  readonly data: Uint8ClampedArray;
}

export interface Box {
  readonly left: number;
  readonly top: number;
  readonly width: number;
  readonly height: number;
}

/** The palette is shades from paper to ink, then the colour of NaN, then the levels of the colour map. */
const SHADES = 24;
const MISSING = SHADES;
export const FIXED_COLORS = SHADES + 1;
export const RULE = 15;
export const FAINT_RULE = 2;

export class Sheet {
  readonly width: number;
  readonly height: number;
  readonly pixels: Uint16Array;
  readonly #levels: number;

  constructor(width: number, height: number, levels: number) {
    this.width = width;
    this.height = height;
    this.pixels = new Uint16Array(width * height);
    this.#levels = levels;
  }

  /** The number of the colour at a fraction of the way along the colour bar. */
  colorOf(fraction: number): number {
    return Number.isNaN(fraction) ? MISSING : FIXED_COLORS + Math.round(fraction * (this.#levels - 1));
  }

  fill(left: number, top: number, width: number, height: number, color: number): void {
    for (let y = top; y < top + height; y++)
      this.pixels.fill(color, y * this.width + left, y * this.width + left + width);
  }

  /** A line just outside a box. */
  outline({ left, top, width, height }: Box): void {
    for (const y of [top - 1, top + height]) this.fill(left - 1, y, width + 2, 1, RULE);
    for (const x of [left - 1, left + width]) this.fill(x, top, 1, height, RULE);
  }

  /** Puts text on the paper, centred on a point. Turned, it reads upward. */
  write({ width, height, coverage }: Lettering, centerX: number, centerY: number, turned = false): void {
    const left = Math.round(centerX - (turned ? height : width) / 2);
    const top = Math.round(centerY - (turned ? width : height) / 2);
    for (let row = 0; row < height; row++) {
      for (let column = 0; column < width; column++) {
        const shade = Math.round(coverage[row * width + column] * (SHADES - 1));
        const at = (top + (turned ? width - 1 - column : row)) * this.width + left + (turned ? row : column);
        if (shade > this.pixels[at]) this.pixels[at] = shade;
      }
    }
  }

  palette(colormap: ColormapName): Color[] {
    const shade = (step: number): Color => {
      const [red, green, blue] = INK.map((ink) => Math.round(255 + ((ink - 255) * step) / (SHADES - 1)));
      return [red, green, blue];
    };
    const level = (step: number): Color => colorAt(colormap, step / (this.#levels - 1));
    return [...times(SHADES, shade), missingColor(colormap), ...times(this.#levels, level)];
  }

  toPicture(colormap: ColormapName): Picture {
    const { width, height, pixels } = this;
    const colors = new Int32Array(
      Uint8Array.from(this.palette(colormap).flatMap((color) => [...color, 255])).buffer,
    );
    return { width, height, data: new Uint8ClampedArray(lookUp(pixels, colors).buffer) };
  }
}

function lookUp(pixels: Uint16Array, colors: Int32Array): Int32Array {
  const words = new Int32Array(pixels.length);
  for (let n = 0; n < words.length; n++) words[n] = colors[pixels[n]];
  return words;
}
