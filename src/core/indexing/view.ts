// What lazy views of every kind of array have in common.
import { checkInteger, isRecord, refuse } from "../checks.ts";
import { type DType, dtypeOf, isTypedArray, type TypedArray } from "../dtypes.ts";
import { fail } from "../errors.ts";
import { checkOptions, type OptionName, type OptionNames } from "../options.ts";
import { checkShape, formatShape, type Shape, sizeOf } from "../shapes.ts";
import type { Region } from "../source.ts";
import { type AxisNames, type Terms, termsOf } from "./parse.ts";
import { permute, selectOrthogonal, selectRegion, selectVectorised } from "./select.ts";
import { isArray, type Selection } from "./terms.ts";
import { compose, type Transform } from "./transform.ts";

/** By name, as in xarray, each list acts on its own dimension. */
export function select({ terms, isByName }: Terms, shape: Shape): Transform {
  return (isByName ? selectOrthogonal : selectVectorised)(terms, shape);
}

/** `read` takes a selection, options, or both. An object alone is options if it has no other keys and names no axis. */
export function readArguments<Options extends object>(
  first: unknown,
  second: Options | undefined,
  known: OptionNames,
  names: AxisNames,
): [selection: unknown, options: Options] {
  const isPlain = second === undefined && isRecord(first) && first.constructor === Object;
  const isOptions =
    isPlain && Object.keys(first).every((key) => known.includes(key as OptionName) && !names.includes(key));
  // Without names, an object can only be options, even if one is misspelt.
  if (isOptions || (isPlain && !isArray(first) && names.every((name) => name === null)))
    checkOptions("read", first, known);
  if (isOptions) return [undefined, first as Options];
  if (second !== undefined) checkOptions("read", second, known);
  return [first, second ?? ({} as Options)];
}

export function checkInto(into: unknown, dtype: DType, size: number): TypedArray {
  if (!isTypedArray(into) || dtypeOf(into) !== dtype) refuse("into", `a typed array of ${dtype}`, into);
  if (into.length !== size)
    fail("SHAPE_MISMATCH", `into has room for ${into.length} values, but there are ${size}.`);
  return into;
}

/** A box with fewer axes than the array has extent 1 on the first ones. */
export function checkRegion(whole: Shape, start: unknown, given: Shape): Region {
  if (!Array.isArray(start) || start.length !== whole.length)
    refuse("start", `a list of ${whole.length} indices`, start);
  const first = start.map((index) => checkInteger("Each entry of start", index));
  const shape = [...whole.slice(given.length).fill(1), ...given];
  if (shape.length > whole.length || shape.some((extent, axis) => first[axis] + extent > whole[axis])) {
    const box = `A box of shape ${formatShape(given)} at ${formatShape(first)}`;
    fail("SHAPE_MISMATCH", `${box} does not fit in an array of shape ${formatShape(whole)}.`);
  }
  return { start: first, shape };
}

/** Selecting makes a new view, and touches no data. */
export abstract class View<Derived> {
  /** The extent of each axis. */
  shape!: readonly number[];
  /** The number of elements. */
  size!: number;
  /** A name for each axis, or null. */
  dimensionNames!: AxisNames;
  /** @internal */
  transform!: Transform;
  #storedNames: AxisNames = [];

  /** @internal */
  constructor(transform: Transform, storedNames: AxisNames) {
    this.adopt(transform, storedNames);
  }

  /** @internal */
  protected adopt(transform: Transform, storedNames = this.#storedNames): void {
    this.#storedNames = storedNames;
    this.transform = transform;
    this.shape = Object.freeze([...transform.shape]);
    this.size = sizeOf(transform.shape);
    this.dimensionNames = transform.origins.map((axis) => storedNames[axis] ?? null);
  }

  /** @internal A view of the same array. */
  protected abstract derive(transform: Transform): Derived;

  /** @internal */
  through(next: Transform): Derived {
    return this.derive(compose(this.transform, next));
  }

  /** @internal */
  region(region: Region): Derived {
    const box = checkRegion(this.shape, region?.start, checkShape("The region's shape", region?.shape));
    return this.through(selectRegion(box));
  }

  /** NumPy's `a[selection]`, or by dimension name xarray's `isel`. */
  view(selection?: Selection): Derived {
    return this.through(select(termsOf(selection, this.dimensionNames), this.transform.shape));
  }

  /** Each list or mask acts on its own axis: `[[0, 2], [1, 3]]` selects four cells. */
  oindex(selection: Selection): Derived {
    return this.through(
      selectOrthogonal(termsOf(selection, this.dimensionNames).terms, this.transform.shape),
    );
  }

  /** Lists broadcast together into points: `[[0, 2], [1, 3]]` selects two cells. */
  vindex(selection: Selection): Derived {
    return this.through(
      selectVectorised(termsOf(selection, this.dimensionNames).terms, this.transform.shape),
    );
  }

  /** New axis `j` is old axis `order[j]`. Without an order the axes are reversed. */
  transpose(order?: readonly (number | string)[]): Derived {
    return this.through(permute(order, this.transform.shape, this.dimensionNames));
  }
}
