import { checkInteger } from "../core/checks.ts";
import type { HostArray } from "../core/source.ts";

/** A Gaussian spreading on a 10 x 10 square, whose exact solution is known. */
export interface GaussianDemo {
  /** 2 exp(-x² - y²), as float32. */
  readonly field: HostArray;
  /** For `diffuse`. The diffusivity is a whole array of ones, so that every step reads it. */
  readonly options: {
    readonly diffusivity: HostArray;
    readonly spacing: number;
    readonly dt: number;
    readonly steps: number;
    readonly boundary: "fixed";
  };
  /** The exact peak at this time, and the largest distance of `result` from the exact solution. */
  compare(result: HostArray, time: number): { exactPeak: number; largestError: number };
}

/** The classic diffusion benchmark, on `size` x `size` cells. */
export function gaussianDemo(size: number): GaussianDemo {
  checkInteger("size", size, 3, 65535);
  const [spacing, shape] = [10 / size, [size, size]];
  /** The solution is this profile in x times the same in y. */
  const profile = (time: number): Float64Array => {
    const spread = 1 + 4 * time;
    return new Float64Array(size).map(
      (_, i) => Math.sqrt(2 / spread) * Math.exp(-((-5 + (i + 0.5) * spacing) ** 2) / spread),
    );
  };
  const [start, data] = [profile(0), new Float32Array(size * size)];
  for (let i = 0; i < size; i++) for (let j = 0; j < size; j++) data[i * size + j] = start[i] * start[j];
  const diffusivity = { data: new Float32Array(size * size).fill(1), shape };
  return {
    field: { data, shape },
    options: { diffusivity, spacing, dt: spacing ** 2 / 4.1, steps: 3 * size, boundary: "fixed" },
    compare({ data: values }, time) {
      const exact = profile(time);
      let largestError = 0;
      for (let i = 0; i < size; i++) {
        for (let j = 0; j < size; j++) {
          largestError = Math.max(
            largestError,
            Math.abs((values[i * size + j] as number) - exact[i] * exact[j]),
          );
        }
      }
      return { exactPeak: 2 / (1 + 4 * time), largestError };
    },
  };
}
