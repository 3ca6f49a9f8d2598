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
  const largest = Math.max(...rates);
  const isotropic = rates.every((rate) => rate === largest);
  const define = (k: Builder) => {
    const perAxis = k.uniforms("rates", dtype, rank);
    const [fastest, shares] = [k.uniform("fastest", dtype), k.uniforms("shares", dtype, rank)];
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

      // In this order both additions are exact on a smooth field. Adding the neighbours first would round, and drift.
      const curvature = (axis: number): Value => {
        const [before, after] = sides(T, axis);
        return f`${before} - 2 * ${centre} + ${after}`;
      };
      const laplacian = overAxes((axis) =>
        isotropic ? curvature(axis) : f`${shares[axis]} * ${curvature(axis)}`,
      );
      // The rate and the diffusivity may be huge and tiny, so they meet before either meets the field.
      return [f`${centre} + ${scheme === "constant" ? 1 : cell.at(D)} * ${fastest} * ${laplacian}`];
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
    bindings: { rates, fastest: largest, shares: rates.map((rate) => (largest > 0 ? rate / largest : 0)) },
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
