// The explicit scheme for the heat equation, in its two forms.
import type { FloatType } from "../core/dtypes.ts";
import type { Builder } from "../language/builder.ts";
import { f } from "../language/functions.ts";
import type { Value } from "../language/ir.ts";
import { along, type Cell, type Rule } from "./rule.ts";

/** `constant` has no field of diffusivities; the last two are the conservative form, by its mean at the faces. */
export type Scheme = "constant" | "pointwise" | "arithmetic" | "harmonic";

const [T, D] = [0, 1];

/** `rates` holds dt / h² for each axis, times the diffusivity if that is constant. */
export function diffusionRule(scheme: Scheme, rates: readonly number[], dtype: FloatType): Rule {
  const rank = rates.length;
  const isotropic = rates.every((rate) => rate === rates[0]);
  const define = (k: Builder) => {
    const perAxis = k.uniforms("rates", dtype, rank);
    return (cell: Cell): Value[] => {
      const sides = (field: number, axis: number): Value[] =>
        [-1, 1].map((way) => cell.at(field, along(axis, way, rank)));
      const overAxes = (term: (axis: number) => Value): Value =>
        perAxis.map((_, axis) => term(axis)).reduce((sum, next) => f`${sum} + ${next}`);
      const centre = cell.at(T);

      if (scheme === "arithmetic" || scheme === "harmonic") {
        const inflow = overAxes((axis) => {
          const [before, after] = sides(T, axis);
          const [low, high] = sides(D, axis).map((other) => atFace(scheme, perAxis[axis], cell.at(D), other));
          return f`${high} * (${after} - ${centre}) - ${low} * (${centre} - ${before})`;
        });
        return [f`${centre} + ${inflow}`];
      }

      const pair = (axis: number): Value => sides(T, axis).reduce((before, after) => f`${before} + ${after}`);
      const change = isotropic
        ? f`${perAxis[0]} * (${overAxes(pair)} - ${2 * rank} * ${centre})`
        : overAxes((axis) => f`${perAxis[axis]} * (${pair(axis)} - 2 * ${centre})`);
      return [scheme === "constant" ? f`${centre} + ${change}` : f`${centre} + ${cell.at(D)} * ${change}`];
    };
  };
  const weight = 4 + rank * { constant: 4, pointwise: 5, arithmetic: 14, harmonic: 26 }[scheme];
  return {
    name: "diffuse",
    key: `diffuse ${scheme} ${isotropic}`,
    updated: 1,
    radius: rates.map(() => 1),
    indexed: [],
    weight,
    bindings: { rates },
    define,
  };
}

/** The rate times the diffusivity at a face. Both cells get the same bits, so what leaves one enters the other. */
function atFace(mean: "arithmetic" | "harmonic", rate: Value, one: Value, other: Value): Value {
  if (mean === "arithmetic") return f`0.5 * ${rate} * (${one} + ${other})`;
  // Scaled first, since the product of two small diffusivities could underflow.
  const [p, q] = [f`${rate} * ${one}`, f`${rate} * ${other}`];
  return f`${p} + ${q} > 0 ? 2 * (${p} * ${q}) / (${p} + ${q}) : 0`;
}
