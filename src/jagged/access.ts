// Reading and writing single elements.
import { type Argument, type Call, readResident } from "../arrays/call.ts";
import { broadcast, copyLaunch, load } from "../arrays/elementwise.ts";
import type { NDArray } from "../arrays/ndarray.ts";
import type { Resident } from "../arrays/storage.ts";
import { STREAMING_BYTES } from "../arrays/tuning.ts";
import { refuse } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import { ceilDiv, clamp } from "../core/numbers.ts";
import type { ArrayInput, DTypeOf } from "../core/source.ts";
import type { Builder } from "../language/builder.ts";
import type { Span } from "../language/control.ts";
import { f } from "../language/functions.ts";
import type { Value } from "../language/ir.ts";
import type { KernelArray } from "../language/memory.ts";
import type { Variable } from "../language/values.ts";
import {
  acceptColumn,
  checkLength,
  type Jagged,
  lengthOf,
  loadIndices,
  loadValues,
  MOST_ELEMENTS,
  uploadData,
} from "./arguments.ts";
import { liveElements } from "./compact.ts";
import { Constants } from "./constants.ts";
import { rowRuns } from "./fold.ts";
import { forLanes, gather } from "./kernels/lanes.ts";
import { planSweep, type Runs, sweep } from "./kernels/sweep.ts";
import { type Arguments, type Declared, run } from "./launch.ts";
import { pieceLength } from "./long-rows.ts";
import { PICK, type Picked, type PickOptions, type ReduceOptions } from "./reduce.ts";
import { type OutOptions, producing } from "./results.ts";
import { meanLength, rowCount } from "./rows.ts";
import { acceptSelection, loadSelection, MASKS, planValue, type Selection } from "./selection.ts";

/** Each row's live element number `index`, which counts from 0, or back from -1. It is one number, or one for each row. */
export function get<Content extends ArrayInput>(
  jagged: Jagged<Content>,
  index: number | ArrayInput,
  options: PickOptions = {},
): Promise<Picked<Content>> {
  return producing({ name: "get", ...PICK }, [jagged, index], options, async (call, masks, place) => {
    const given = acceptSelection(call, jagged, masks);
    const which = acceptIndex(call, index, rowCount(given.offsets));
    const selection = await loadSelection(call, given);
    const [{ content }, shape] = [selection, [selection.rows.count]];
    const constants = new Constants(call.backend.target);
    const fill = planValue(constants, "fill", masks.fill, content.dtype);
    const stream = call.backend.target.schedule === "cores" && 8 * shape[0] > STREAMING_BYTES;
    await forChosen(call, selection, which, constants, {
      name: "get",
      key: `${stream}`,
      inputs: { content },
      outputs: { values: await place(shape, content.dtype), valid: await place(shape, "uint8") },
      visit(k, { content, values, valid }, at, position, found) {
        values.store(at, f`${found} ? ${gather(content, position, found)} : ${fill(k)}`, { stream });
        valid.store(at, found);
      },
    });
  });
}

/** A copy of the content in which the elements that `get` would read are `values`: one number, or one for each row. */
export function set<Content extends ArrayInput>(
  jagged: Jagged<Content>,
  index: number | ArrayInput,
  values: number | bigint | ArrayInput,
  options: ReduceOptions = {},
): Promise<NDArray<DTypeOf<Content>>> {
  return producing(
    { name: "set", known: MASKS },
    [jagged, index, values],
    options,
    async (call, masks, place) => {
      const given = acceptSelection(call, jagged, masks);
      const which = acceptIndex(call, index, rowCount(given.offsets));
      const column =
        typeof values === "number" || typeof values === "bigint"
          ? undefined
          : checkLength(acceptColumn(call, "values", values), rowCount(given.offsets), "row");
      const selection = await loadSelection(call, given);
      const { shape, dtype } = selection.content;
      const constants = new Constants(call.backend.target);
      const single = planValue(constants, "The value", column ? 0 : values, dtype);
      const inputs = { values: column && (await load(call, column, dtype)) };
      await forChosen(call, selection, which, constants, {
        name: "set",
        inputs,
        outputs: { result: await copyTo(call, selection.content, await place(shape, dtype)) },
        visit: (k, { values, result }, at, position, found) =>
          forLanes(k, found, [position, values?.load(at) ?? k.splat(single(k))], ([to, value]) =>
            result.store(to, value),
          ),
      });
    },
  );
}

/** A copy of the flat array `target` with `values` at `indices`, which must be distinct and within it. */
export function scatter<Target extends ArrayInput>(
  target: Target,
  indices: ArrayInput,
  values: ArrayInput,
  options: OutOptions = {},
): Promise<NDArray<DTypeOf<Target>>> {
  return producing({ name: "scatter" }, [target, indices, values], options, async (call, _, place) => {
    const [base, where] = [acceptColumn(call, "target", target), acceptColumn(call, "indices", indices)];
    const what = checkLength(acceptColumn(call, "values", values), lengthOf(where), "index");
    await call.open();
    const [source, positions] = [await loadValues(call, base), await loadIndices(call, where)];
    await checkDistinct(call, positions, lengthOf(source));
    await run(call, {
      name: "scatter",
      inputs: { positions, values: await load(call, what, source.dtype) },
      outputs: { result: await copyTo(call, source, await place(source.shape, source.dtype)) },
      size: lengthOf(positions),
      cost: 2,
      body: (k, { positions, values, result }) =>
        k.items((n) => result.store(positions.load(n), values.load(n))),
    });
  });
}

async function copyTo(call: Call, source: Resident, result: Resident): Promise<Resident> {
  await call.run([await copyLaunch(call, source.shape, broadcast(source), broadcast(result))]);
  return result;
}

async function checkDistinct(call: Call, positions: Resident, length: number): Promise<void> {
  const [seen, fault] = [
    await uploadData(call, new Uint32Array(ceilDiv(length, 32))),
    await uploadData(call, new Int32Array(1)),
  ];
  await run(call, {
    name: "checkDistinct",
    inputs: { positions, length },
    outputs: { seen, fault },
    size: lengthOf(positions),
    cost: 5,
    body: (k, { positions, length, seen, fault }) =>
      k.items((n) => {
        const [at, report] = [positions.load(n), (): unknown => fault.atomic("or", 0, 1)];
        const bit = f`uint32(1) << ${at}`;
        k.if(f`${at} < 0 || ${at} >= ${length}`, report, () =>
          k.if(f`${seen.atomic("or", f`${at} >> 5`, bit)} & ${bit}`, report),
        );
      }),
  });
  if ((await readResident(call.backend, fault))[0] === 0) return;
  const [indices, taken] = [
    (await readResident(call.backend, positions)) as Int32Array,
    new Uint8Array(length),
  ];
  for (const [n, at] of indices.entries()) {
    if (at < 0 || at >= length)
      fail("OUT_OF_BOUNDS", `indices[${n}] is ${at}, but the target's length is ${length}.`);
    if (taken[at]++)
      fail(
        "INVALID_ARGUMENT",
        `indices must be distinct, but entries ${indices.indexOf(at)} and ${n} are both ${at}.`,
      );
  }
}

function acceptIndex(call: Call, index: unknown, rows: number): number | Argument {
  if (typeof index !== "number") return checkLength(acceptColumn(call, "index", index), rows, "row");
  return Number.isInteger(index)
    ? clamp(index, -MOST_ELEMENTS, MOST_ELEMENTS)
    : refuse("index", "a whole number", index);
}

interface Choice<Inputs extends Arguments, Outputs extends Arguments> {
  readonly name: string;
  readonly key?: string;
  readonly inputs: Inputs;
  readonly outputs: Outputs;
  visit(
    k: Builder,
    args: Declared<Inputs> & Declared<Outputs>,
    at: Span,
    position: Value,
    found: Value,
  ): void;
}

/** Visits vectors of rows with the position in the content of each one's chosen element. */
async function forChosen<Inputs extends Arguments, Outputs extends Arguments>(
  call: Call,
  selection: Selection,
  which: number | Argument,
  constants: Constants,
  { name, key, inputs, outputs, visit }: Choice<Inputs, Outputs>,
): Promise<void> {
  const { rows, content, rowMask, contentMask } = selection;
  const { target } = call.backend;
  // No lane should count its way along a long row, so then the live elements are listed first.
  const listed =
    contentMask && rows.longest > pieceLength(target) ? await liveElements(call, selection, true) : undefined;
  const own = {
    offsets: listed?.offsets ?? rows.offsets,
    positions: listed?.content,
    rowMask,
    contentMask: listed ? undefined : contentMask,
    indices: typeof which === "number" ? undefined : await loadIndices(call, which, true),
    limit: lengthOf(content),
  };
  const single = constants.number(typeof which === "number" ? which : 0, "int32");
  const fromEnd = typeof which !== "number" || which < 0;
  const { lanes, eager } = planSweep(target, content.dtype, meanLength(rows));
  await run(call, {
    name,
    key: `${key} ${own.contentMask && [eager, fromEnd]}`,
    lanes,
    inputs: { ...inputs, ...own },
    outputs,
    constants,
    size: rows.count,
    cost: own.contentMask ? 2 + meanLength(rows) / 2 : 1.5,
    body: (k, all) =>
      k.vectors((at) => {
        const args = all as Declared<typeof own>;
        const [runs, index] = [rowRuns(k, args, at, eager), args.indices?.load(at) ?? k.splat(single(k))];
        const local = args.contentMask
          ? findLive(k, runs, args.contentMask, index, fromEnd)
          : f`${index} < 0 ? ${runs.length} + ${index} : ${index}`;
        const [position, found] = [
          f`${runs.start} + ${local}`,
          f`${local} >= 0 && ${local} < ${runs.length}`,
        ];
        visit(
          k,
          all as never,
          at,
          args.positions ? gather(args.positions, position, found) : position,
          found,
        );
      }),
  });
}

/** The place in its row of live element number `index`, which is the number of elements with no more live ones up to them. */
function findLive(k: Builder, runs: Runs, mask: KernelArray, index: Value, fromEnd: boolean): Value {
  const zero = (): Variable => k.variable(k.splat(f`int32(0)`));
  const countLive = (each: (seen: Value, inside: Value) => void): Value => {
    const seen = zero();
    sweep(
      k,
      runs,
      (at) => [f`int32(${mask.load(at)} != 0)`],
      ([live], inside) => {
        seen.set(f`${seen} + (${inside} ? ${live} : 0)`);
        each(seen.get(), inside);
      },
    );
    return seen.get();
  };
  const wanted = fromEnd ? f`${index} < 0 ? ${countLive(() => undefined)} + ${index} : ${index}` : index;
  const local = zero();
  countLive((seen, inside) => local.set(f`${local} + int32(${inside} && ${seen} <= ${wanted})`));
  return f`${wanted} < 0 ? -1 : ${local}`;
}
