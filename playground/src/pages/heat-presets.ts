// Starting points for the heat page. `x` runs from -0.8 to 0.8 and `y` from -0.5 to 0.5.
import type { DrawFieldOptions } from "nearfield/plot";

export interface Preset {
  readonly start: { readonly T: string; readonly U: string };
  readonly settings: { readonly T: string; readonly U: string; readonly steps: number };
  /** Left alone it dies down, so the brush wanders over it. */
  readonly fades?: boolean;
  /** What the brush sets T to. */
  readonly ink: number;
  readonly colors: DrawFieldOptions;
}

const spread = (u: string): string => `(${u}[-1, 0] + ${u}[1, 0] + ${u}[0, -1] + ${u}[0, 1] - 4 * ${u})`;

export const PRESETS = {
  Heat: {
    start: { T: "max(0, 1 - 18 * abs(hypot(x, y) - 0.27 - 0.09 * cos(6 * atan2(y, x))))", U: "0" },
    settings: { T: `0.9999 * T + k * ${spread("T")}`, U: "", steps: 8 },
    fades: true,
    ink: 1.2,
    colors: { colormap: "inferno", range: [0, 0.8] },
  },
  Ripples: {
    start: { T: "cos(110 * hypot(abs(x) - 0.25, y)) * exp(-40 * ((abs(x) - 0.25) ** 2 + y ** 2))", U: "0" },
    settings: { T: `0.998 * T + U + k * ${spread("T")}`, U: `0.999 * U + k * ${spread("T")}`, steps: 2 },
    fades: true,
    ink: 0.5,
    colors: { colormap: "viridis", range: [-0.5, 0.6] },
  },
  Coral: {
    start: { T: "0.4 * (abs(hypot(x, y) - 0.2 - 0.1 * cos(5 * atan2(y, x))) < 0.015)", U: "1" },
    settings: {
      T: `T + k / 2 * ${spread("T")} + U * T * T - 0.117 * T`,
      U: `U + k * ${spread("U")} - U * T * T + 0.055 * (1 - U)`,
      steps: 32,
    },
    ink: 0.4,
    colors: { colormap: "magma", range: [0, 0.42] },
  },
  Spirals: {
    start: { T: "sin(9 * x + 4 * y) > 0.7", U: "0.7 * (sin(11 * y - 3 * x) > 0.2)" },
    settings: {
      T: `clamp(T + k * ${spread("T")} + T * (1 - T) * (T - (U + 0.02) / 0.75), 0, 1)`,
      U: "U + 0.02 * (T - U)",
      steps: 4,
    },
    ink: 1,
    colors: { colormap: "inferno", range: [0, 1.15] },
  },
} satisfies Record<string, Preset>;
