// A rule says what one cell becomes. The schedules decide which cells go when, and know nothing of the arithmetic.
import type { Bindings } from "../arrays/programs.ts";
import type { Builder } from "../language/builder.ts";
import { f } from "../language/functions.ts";
import type { Value } from "../language/ir.ts";
import type { Operand } from "../language/values.ts";

/** The cells being updated, a vector at a time, as they were after the last step. */
export interface Cell {
  /** A field's value, at one offset for each spatial axis or else at the centre. */
  at(field: number, offsets?: readonly Operand[]): Value;
  /** The index along a spatial axis, as a float. */
  index(axis: number): Value;
  readonly step: Value;
}

export interface Rule {
  readonly name: string;
  /** Everything that `define` depends on. */
  readonly key: string;
  /** The first this many fields are updated; the others are only read. */
  readonly updated: number;
  /** The farthest offset along each spatial axis. */
  readonly radius: readonly number[];
  /** The spatial axes whose index it reads. */
  readonly indexed: readonly number[];
  /** Roughly how many vector instructions a cell takes. */
  readonly weight: number;
  readonly bindings: Bindings;
  /** Declares any arguments, and returns the function that gives the updated fields' new values. */
  define(k: Builder): (cell: Cell) => Value[];
}

/** One step along `axis`. */
export function along(axis: number, distance: number, rank: number): number[] {
  return new Array<number>(rank).fill(0).with(axis, distance);
}

/** A cell where the field `mask` is not 0 keeps its values, and its neighbours see their own in its place. */
export function withHoles(rule: Rule, mask: number): Rule {
  const define = (k: Builder) => {
    const update = rule.define(k);
    return (cell: Cell): Value[] => {
      const at = (field: number, offsets?: readonly Operand[]): Value =>
        !offsets || offsets.every((offset) => offset === 0)
          ? cell.at(field)
          : f`${cell.at(mask, offsets)} ? ${cell.at(field)} : ${cell.at(field, offsets)}`;
      return update({ ...cell, at }).map(
        (value, field) => f`${cell.at(mask)} ? ${cell.at(field)} : ${value}`,
      );
    };
  };
  return { ...rule, key: `holes ${rule.key}`, weight: 2 * rule.weight, define };
}

/** Results smaller than `threshold` become 0, since many processors are slow on subnormal numbers. */
export function withFlush(rule: Rule, threshold: number, dtype: "float32" | "float64"): Rule {
  const define = (k: Builder) => {
    const [update, least] = [rule.define(k), k.uniform("flushBelow", dtype)];
    return (cell: Cell): Value[] => update(cell).map((value) => f`abs(${value}) < ${least} ? 0 : ${value}`);
  };
  const bindings = { ...rule.bindings, flushBelow: threshold };
  return { ...rule, key: `flush ${rule.key}`, weight: rule.weight + 3 * rule.updated, bindings, define };
}
