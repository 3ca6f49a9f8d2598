// One result for each row, from its live elements.

import { type DType, isFloat } from "../core/dtypes.ts";
import type { ArrayInput, DTypeOf } from "../core/source.ts";
import type { Bundle } from "../engine/arrays/bundle.ts";
import type { Call } from "../engine/arrays/call.ts";
import type { NDArray } from "../engine/arrays/ndarray.ts";
import { type OutOptions, producing } from "../engine/arrays/results.ts";
import { f } from "../engine/language/functions.ts";
import { Constants } from "../engine/memory/constants.ts";
import { run } from "../engine/memory/launch.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { rowRuns } from "../engine/primitives/segments/sweep.ts";
import { contentLength } from "./aligned.ts";
import {
  acceptColumn,
  acceptMatching,
  checkLength,
  type Jagged,
  lengthOf,
  loadMask,
  type RowLayout,
} from "./arguments.ts";
import { foldRows } from "./fold.ts";
import {
  counter,
  type Extreme,
  floatExtreme,
  locatedExtreme,
  PRODUCT,
  type Reducer,
  SUM,
} from "./kernels/reducers.ts";
import { acceptOffsets, loadRows, rowCount } from "./rows.ts";
import {
  acceptSelection,
  loadSelection,
  MASKS,
  type MaskOptions,
  planValue,
  type Selection,
} from "./selection.ts";

export interface RowOptions extends MaskOptions, OutOptions {}

export interface PickOptions extends MaskOptions, OutOptions<{ values?: NDArray; valid?: NDArray }> {
  /** The value of a row that has none: NaN by default, or 0 among integers. */
  readonly fill?: number | bigint;
}

/** A value from each row that has one. */
export type Picked<D extends DType = DType> = Bundle<{
  /** One for each row, in the content's type. */
  readonly values: NDArray<D>;
  /** 1 where the row had a value, and 0 where it is `fill`. */
  readonly valid: NDArray<"uint8">;
}>;

/** How many elements are live. It needs no content. */
export function count(layout: RowLayout, options: RowOptions = {}): Promise<NDArray<"int32">> {
  return producing({ name: "count", known: MASKS }, [layout], options, async (call, masks, place) => {
    const [offsets, length] = [acceptOffsets(call, "", layout), contentLength(call, layout)];
    const givenRowMask = acceptMatching(call, "rowMask", masks.rowMask, rowCount(offsets), "row");
    const flags =
      masks.contentMask === undefined ? undefined : acceptColumn(call, "contentMask", masks.contentMask);
    if (flags && length !== undefined) checkLength(flags, length, "element of the content");
    await call.open();
    const rows = await loadRows(call, offsets, flags ? lengthOf(flags) : length);
    const [rowMask, counts] = [await loadMask(call, givenRowMask), await place([rows.count], "int32")];
    if (flags) {
      const selection = { rows, rowMask, content: await loadMask(call, flags) };
      return foldRows(call, selection, {
        reducer: NON_ZERO,
        results: [counts],
        finish: (_, { state, store }) => store(state[0]),
      });
    }
    return run(call, {
      name: "rowLengths",
      inputs: { offsets: rows.offsets, rowMask, limit: 0 },
      outputs: { counts },
      size: rows.count,
      cost: 0.3,
      body: (k, args) => k.vectors((at) => args.counts.store(at, rowRuns(k, args, at, 0).length)),
    });
  });
}

/** The sum of the live elements, accumulated in order and returned as float64, whatever the content. None give 0. */
export function sum(jagged: Jagged, options: RowOptions = {}): Promise<NDArray<"float64">> {
  return accumulate(SUM, jagged, options);
}

/** Their product, in the same way as `sum`. None give 1. */
export function prod(jagged: Jagged, options: RowOptions = {}): Promise<NDArray<"float64">> {
  return accumulate(PRODUCT, jagged, options);
}

/** 1 where some live element is not zero. */
export function any(jagged: Jagged, options: RowOptions = {}): Promise<NDArray<"uint8">> {
  return test("any", jagged, options);
}

/** 1 where no live element is zero. */
export function all(jagged: Jagged, options: RowOptions = {}): Promise<NDArray<"uint8">> {
  return test("all", jagged, options);
}

/** The least live value. NaN is skipped. */
export function min<Content extends ArrayInput>(
  jagged: Jagged<Content>,
  options: PickOptions = {},
): Promise<Picked<DTypeOf<Content>>> {
  return extreme("min", jagged, options);
}

/** The greatest live value. NaN is skipped. */
export function max<Content extends ArrayInput>(
  jagged: Jagged<Content>,
  options: PickOptions = {},
): Promise<Picked<DTypeOf<Content>>> {
  return extreme("max", jagged, options);
}

/** Where in its row the first least value is, or -1. */
export function argmin(jagged: Jagged, options: RowOptions = {}): Promise<NDArray<"int32">> {
  return locate("min", jagged, options);
}

/** Where in its row the first greatest value is, or -1. */
export function argmax(jagged: Jagged, options: RowOptions = {}): Promise<NDArray<"int32">> {
  return locate("max", jagged, options);
}

const NON_ZERO = counter("countNonZero", (value) => f`${value} != 0`);
const ZERO = counter("countZero", (value) => f`${value} == 0`);

function accumulate(reducer: Reducer, jagged: Jagged, options: RowOptions): Promise<NDArray<"float64">> {
  return producing({ name: reducer.name, known: MASKS }, [jagged], options, async (call, masks, place) => {
    const selection = await loadSelection(call, acceptSelection(call, jagged, masks));
    await accumulateRows(call, reducer, selection, await place([selection.rows.count], "float64"));
  });
}

export function accumulateRows(
  call: Call,
  reducer: Reducer,
  selection: Selection,
  result: Resident,
): Promise<void> {
  const paired = result.dtype === "float64" && !call.backend.target.has64Bit;
  return foldRows(call, selection, {
    reducer,
    key: `${paired}`,
    results: [result],
    finish(_, { state, at, results, store }) {
      if (paired) for (const [n, word] of state.entries()) results[0].store(f`2 * ${at.start} + ${n}`, word);
      else store(state[0]);
    },
  });
}

function test(name: "any" | "all", jagged: Jagged, options: RowOptions): Promise<NDArray<"uint8">> {
  return producing({ name, known: MASKS }, [jagged], options, async (call, masks, place) => {
    const selection = await loadSelection(call, acceptSelection(call, jagged, masks), true);
    await foldRows(call, selection, {
      reducer: name === "any" ? NON_ZERO : ZERO,
      key: name,
      results: [await place([selection.rows.count], "uint8")],
      finish: (_, { state: [found], store }) => store(name === "any" ? f`${found} > 0` : f`${found} == 0`),
    });
  });
}

export const PICK = { known: [...MASKS, "fill"], parts: ["values", "valid"] } as const;

function extreme<Result>(name: Extreme, jagged: Jagged, options: PickOptions): Promise<Result> {
  return producing({ name, ...PICK }, [jagged], options, async (call, masks, place) => {
    const selection = await loadSelection(call, acceptSelection(call, jagged, masks));
    const [{ dtype }, shape] = [selection.content, [selection.rows.count]];
    const constants = new Constants(call.backend.target);
    const fill = planValue(constants, "fill", masks.fill, dtype);
    await foldRows(call, selection, {
      reducer: (isFloat(dtype) ? floatExtreme : locatedExtreme)(name, dtype),
      key: "value",
      results: [await place(shape, dtype), await place(shape, "uint8")],
      constants,
      finish(k, { state: [best, position], store }) {
        const valid = position ? f`${position} >= 0` : f`!isNaN(${best})`;
        store(f`${valid} ? ${best} : ${fill(k)}`, valid);
      },
    });
  });
}

function locate(which: Extreme, jagged: Jagged, options: RowOptions): Promise<NDArray<"int32">> {
  return producing({ name: `arg${which}`, known: MASKS }, [jagged], options, async (call, masks, place) => {
    const selection = await loadSelection(call, acceptSelection(call, jagged, masks));
    await foldRows(call, selection, {
      reducer: locatedExtreme(which, selection.content.dtype),
      results: [await place([selection.rows.count], "int32")],
      finish: (_, { state: [, position], start, store }) =>
        store(f`${position} < 0 ? -1 : ${position} - ${start}`),
    });
  });
}
