// What users write to select, and the few kinds of term that it comes down to.
import { isRecord, refuse } from "../checks.ts";
import { dtypeOf, isFloat, isTypedArray, type TypedArray } from "../dtypes.ts";
import { fail } from "../errors.ts";
import { mayBeMask } from "../masks.ts";
import type { Shape } from "../shapes.ts";
import { acceptInput, type HostArray, isArraySource, type NestedList } from "../source.ts";
import { describe } from "../text.ts";

/** `start:stop:step`. An absent part is null. */
export interface Slice<Bound = number> {
  /** The first position. */
  readonly start: Bound | null;
  /** The position after the last. For `sel`, the last value itself. */
  readonly stop: Bound | null;
  /** 1 if null. A negative one counts down. */
  readonly step: number | null;
}

/** Whole numbers, or booleans that stand for the positions of the true ones. */
export type IndexArray = NestedList | TypedArray | HostArray;

/** The part of a selection for one axis. `null` keeps the whole axis, and text is read as NumPy would read it. */
export type Term = number | bigint | string | null | Slice | IndexArray | Mask;

/** Text such as `"0, ::2"`, a term for each axis, terms by dimension name, or one term for the first axis. */
export type Selection = Term | readonly Term[] | Readonly<Record<string, Term>>;

export class Range<Bound = number> implements Slice<Bound> {
  constructor(
    readonly start: Bound | null,
    readonly stop: Bound | null,
    readonly step: number | null,
  ) {}
}

/** A private copy of an array of positions. */
export class Positions {
  constructor(
    readonly values: Float64Array,
    readonly shape: Shape,
    /** They came as bytes of 0 and 1. */
    readonly mayBeMask = false,
  ) {}
}

/** The cells of an array that are not zero. */
export class Mask {
  /** @internal */
  constructor(
    /** @internal In C order, counted over all its axes. */
    readonly chosen: Float64Array,
    /** That of the array that it was made from. */
    readonly shape: Shape,
  ) {}
}

export const ELLIPSIS = "...";
export const NEW_AXIS = "newaxis";
export const WHOLE: Range = new Range<number>(null, null, null);

export type CheckedTerm = number | Range | Positions | Mask | typeof ELLIPSIS | typeof NEW_AXIS;

/** As in Python: `slice(stop)` or `slice(start, stop, step)`. */
export function slice(stop?: number | null): Slice;
export function slice(start: number | null, stop: number | null, step?: number | null): Slice;
/** For `sel`, a range of any values. */
export function slice<Bound>(start: Bound | null, stop: Bound | null, step?: number | null): Slice<Bound>;
export function slice(...parts: unknown[]): Slice<unknown> {
  const [start, stop, step] = parts.length < 2 ? [null, parts[0]] : parts;
  return new Range(start ?? null, stop ?? null, (step ?? null) as number | null);
}

/** Selects where `array` is not zero. Typed arrays need this, since otherwise they hold positions. */
export function mask(array: IndexArray): Mask {
  const { data, shape } = inMemory("A mask", array);
  let count = 0;
  for (let n = 0; n < data.length; n++) if (data[n]) count++;
  const chosen = new Float64Array(count);
  for (let n = 0, found = 0; found < count; n++) if (data[n]) chosen[found++] = n;
  return new Mask(chosen, shape);
}

function inMemory(name: string, array: unknown): HostArray {
  if (isArraySource(array)) fail("INVALID_ARGUMENT", `${name} must be in memory: read() it first.`);
  const { shape, fetch } = acceptInput(name, array);
  return { data: fetch() as TypedArray, shape };
}

function positionsOf(array: unknown): Positions | Mask {
  const { data, shape } = inMemory("An array of indices", array);
  if (Array.isArray(array)) {
    const entries = shape.length > 1 ? array.flat(shape.length) : array;
    const isBoolean = typeof entries[0] === "boolean";
    if (entries.some((entry) => (typeof entry === "boolean") !== isBoolean))
      fail("INVALID_ARGUMENT", "A list in a selection must hold only whole numbers or only booleans.");
    if (isBoolean) return mask({ data, shape });
  }
  const dtype = dtypeOf(data);
  const values = dtype.endsWith("int64")
    ? Float64Array.from(data as BigInt64Array, Number)
    : new Float64Array(data as Float64Array);
  if (isFloat(dtype)) for (let n = 0; n < values.length; n++) checkIndex(values[n]);
  return new Positions(values, shape, mayBeMask(data));
}

function checkIndex(value: unknown, name = "An index"): number {
  if (typeof value === "bigint") return Number(value);
  return Number.isInteger(value) ? (value as number) : refuse(name, "a whole number", value);
}

export function isSlice(value: unknown): value is Slice<unknown> {
  return (
    value instanceof Range || (isRecord(value) && "start" in value && "stop" in value && "step" in value)
  );
}

function checkBound(bound: unknown): number | null {
  if (bound === null || bound === undefined) return null;
  return bound === Infinity || bound === -Infinity ? bound : checkIndex(bound, "Each bound of a slice");
}

/** Any term but text. */
export function checkTerm(term: unknown): CheckedTerm {
  if (typeof term === "number" || typeof term === "bigint") return checkIndex(term);
  if (term === null) return WHOLE;
  if (isSlice(term)) {
    const step =
      term.step === null || term.step === undefined ? null : checkIndex(term.step, "A slice's step");
    if (step === 0) fail("INVALID_ARGUMENT", "A slice's step must not be 0.");
    return new Range(checkBound(term.start), checkBound(term.stop), step);
  }
  if (term instanceof Mask) return term;
  if (Array.isArray(term) || isArray(term)) return positionsOf(term);
  return fail(
    "INVALID_ARGUMENT",
    `A term of a selection must be a whole number, a slice, a list, a mask, "...", "newaxis" or null, but got ${describe(term)}.`,
  );
}

export function isArray(value: unknown): boolean {
  return (
    isTypedArray(value) ||
    isArraySource(value) ||
    (isRecord(value) && isTypedArray(value.data) && "shape" in value)
  );
}
