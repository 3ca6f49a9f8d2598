// Paints points as discs, nearer ones in front, and darkens what lies just behind an edge so that shapes stand out.
import type { Projection } from "./points-view.ts";
import type { Box, Picture } from "./sheet.ts";

/** The part of a projection that is shown: its left and top edges, and pixels for each unit of length. */
export interface Window {
  readonly left: number;
  readonly top: number;
  readonly zoom: number;
}

interface Canvas {
  readonly width: number;
  readonly height: number;
  /** For each sample, the point that is seen there or -1, and how near it is, in samples. */
  readonly owners: Int32Array;
  readonly nearness: Float64Array;
}

/** Samples along each side of a pixel. */
const SAMPLES = 2;
const SHADE = { most: 0.5, depth: 14 };

/** `colors` has red, green and blue for each point. `size` is a disc's width in pixels. */
export function paintPoints(
  picture: Picture,
  plot: Box,
  projection: Projection,
  window: Window,
  colors: Uint8Array,
  size: number,
): void {
  const canvas = rasterize(projection, window, plot, (SAMPLES * size) / 2);
  const reach = Math.ceil(SAMPLES * Math.max(1, size / 2));
  const sums = new Float64Array(3);
  for (let y = 0; y < plot.height; y++) {
    for (let x = 0; x < plot.width; x++) {
      sums.fill(0);
      for (let sample = 0; sample < SAMPLES ** 2; sample++) {
        const column = SAMPLES * x + (sample % SAMPLES);
        const row = SAMPLES * y + Math.floor(sample / SAMPLES);
        const owner = canvas.owners[row * canvas.width + column];
        const light = owner < 0 ? 1 : lightAt(canvas, column, row, reach);
        for (let channel = 0; channel < 3; channel++)
          sums[channel] += owner < 0 ? 255 : light * colors[3 * owner + channel];
      }
      const pixel = 4 * ((plot.top + y) * picture.width + plot.left + x);
      for (let channel = 0; channel < 3; channel++)
        picture.data[pixel + channel] = sums[channel] / SAMPLES ** 2;
    }
  }
}

function rasterize(
  { right, up, near }: Projection,
  { left, top, zoom }: Window,
  plot: Box,
  radius: number,
): Canvas {
  const [width, height, scale] = [SAMPLES * plot.width, SAMPLES * plot.height, SAMPLES * zoom];
  const owners = new Int32Array(width * height).fill(-1);
  const nearness = new Float64Array(width * height).fill(Number.NEGATIVE_INFINITY);
  for (let point = 0; point < right.length; point++) {
    const x = (right[point] - left) * scale - 0.5;
    const y = (top - up[point]) * scale - 0.5;
    const z = near[point] * scale;
    const lastRow = Math.min(height - 1, y + radius);
    const lastColumn = Math.min(width - 1, x + radius);
    for (let row = Math.max(0, Math.ceil(y - radius)); row <= lastRow; row++) {
      for (let column = Math.max(0, Math.ceil(x - radius)); column <= lastColumn; column++) {
        const at = row * width + column;
        if (z < nearness[at] || (column - x) ** 2 + (row - y) ** 2 > radius * radius) continue;
        nearness[at] = z;
        owners[at] = point;
      }
    }
  }
  return { width, height, owners, nearness };
}

/** From 1 down, by how far the samples around this one stand in front of it. */
function lightAt({ width, height, nearness }: Canvas, column: number, row: number, reach: number): number {
  const own = nearness[row * width + column];
  let overhang = 0;
  for (let y = row - reach; y <= row + reach; y += reach) {
    for (let x = column - reach; x <= column + reach; x += reach) {
      if (x >= 0 && x < width && y >= 0 && y < height) overhang += Math.max(0, nearness[y * width + x] - own);
    }
  }
  return 1 - (SHADE.most * overhang) / (overhang + SHADE.depth * reach);
}

/** A disc's width at which the points just about close up, judged by how much of the plot they touch. */
export function chooseSize({ right, up }: Projection, { left, top, zoom }: Window, plot: Box): number {
  const cell = 12;
  const [columns, rows] = [Math.ceil(plot.width / cell), Math.ceil(plot.height / cell)];
  const counts = new Int32Array(columns * rows);
  for (let point = 0; point < right.length; point++) {
    const column = Math.floor(((right[point] - left) * zoom) / cell);
    const row = Math.floor(((top - up[point]) * zoom) / cell);
    if (column >= 0 && column < columns && row >= 0 && row < rows) counts[row * columns + column]++;
  }
  const touched = counts.filter(Boolean).sort();
  const usual = touched[Math.floor(0.8 * touched.length)] ?? 1;
  return Math.min(7, Math.max(1.5, (1.6 * cell) / Math.sqrt(usual)));
}
