// NumPy's rules for one axis. The plain path and the resolver share them, and so raise the same errors.
import { fail } from "../errors.ts";
import { clamp } from "../numbers.ts";
import { formatShape, type Shape } from "../shapes.ts";
import { plural } from "../text.ts";
import { type CheckedTerm, ELLIPSIS, Mask, NEW_AXIS, type Range } from "./terms.ts";

/** `count` positions, `step` apart. */
export interface Run {
  readonly start: number;
  readonly step: number;
  readonly count: number;
}

export function wrapIndex(index: number, length: number, axis: number): number {
  if (index >= -length && index < length) return index < 0 ? index + length : index + 0;
  return fail(
    "OUT_OF_BOUNDS",
    `Index ${index} is out of bounds for axis ${axis}, which has length ${length}.`,
  );
}

export function runOf({ start, stop, step }: Range, length: number): Run {
  const stride = step ?? 1;
  const least = stride > 0 ? 0 : -1;
  const most = least + length;
  const first =
    start === null ? (stride > 0 ? least : most) : clamp(start < 0 ? start + length : start, least, most);
  const end =
    stop === null ? (stride > 0 ? most : least) : clamp(stop < 0 ? stop + length : stop, least, most);
  const count = Math.max(0, Math.ceil((end - first) / stride));
  // Where the step is never taken, dropping it keeps products of steps small.
  return { start: count > 0 ? first : 0, step: count > 1 ? stride : 1, count };
}

/** The number of axes that the terms do not mention, which an ellipsis stands for. */
export function countUnnamedAxes(terms: readonly CheckedTerm[], shape: Shape): number {
  let named = 0;
  let ellipses = 0;
  for (const term of terms) {
    if (term === ELLIPSIS) ellipses++;
    else if (term !== NEW_AXIS) named += term instanceof Mask ? term.shape.length : 1;
  }
  if (ellipses > 1) fail("INVALID_ARGUMENT", 'A selection may have only one "...".');
  if (named <= shape.length) return shape.length - named;
  return fail(
    "INVALID_ARGUMENT",
    `Too many indices: the selection is for ${plural(named, "axis", "axes")}, but the shape is ${formatShape(shape)}.`,
  );
}

/** Strides that read a value as if it had the shape of the selection that it is written to. */
export function stridesForWriting(value: Shape, target: Shape): number[] {
  const strides = target.map(() => 0);
  for (
    let from = value.length - 1, to = target.length - 1, stride = 1;
    from >= 0;
    stride *= value[from--], to--
  ) {
    if (value[from] === 1) continue;
    if (value[from] !== target[to]) {
      fail(
        "SHAPE_MISMATCH",
        `A value of shape ${formatShape(value)} cannot be written to a selection of shape ${formatShape(target)}.`,
      );
    }
    strides[to] = stride;
  }
  return strides;
}
