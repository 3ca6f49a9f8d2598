// Choosing elements by their partners: opposite charges within a row, and nearness to another collection.

import { refuse } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import type { ArrayInput } from "../core/source.ts";
import type { Argument, Call } from "../engine/arrays/call.ts";
import type { NDArray } from "../engine/arrays/ndarray.ts";
import { type OutOptions, producing } from "../engine/arrays/results.ts";
import { f } from "../engine/language/functions.ts";
import { isUnsigned, type Value } from "../engine/language/ir.ts";
import type { Position } from "../engine/language/memory.ts";
import { constant } from "../engine/language/values.ts";
import { Constants } from "../engine/memory/constants.ts";
import { run } from "../engine/memory/launch.ts";
import { bytesOf, type Resident } from "../engine/memory/storage.ts";
import { realOf } from "../engine/memory/transfer.ts";
import type { Accumulator } from "../engine/primitives/fold/accumulators.ts";
import { MOST_ELEMENTS } from "../engine/primitives/scan.ts";
import { foldRows } from "../engine/primitives/segments/fold.ts";
import type { Rows } from "../engine/primitives/segments/rows.ts";
import { meanLength, rowArguments } from "../engine/primitives/segments/rows.ts";
import { perElement, spread } from "../engine/primitives/segments/spread.ts";
import { planSweep } from "../engine/primitives/segments/sweep.ts";
import { fillOutside } from "./aligned.ts";
import { acceptColumns, acceptMatching, type Jagged, lengthOf, loadMask, loadValues } from "./arguments.ts";
import { anyWithin, nearestWithin } from "./kernels/nearness.ts";
import type { RowOptions } from "./reduce.ts";
import { acceptOffsets, checkSameRows, loadRows } from "./rows.ts";
import { acceptSelection, loadSelection, MASKS, rowElements } from "./selection.ts";

/** A content mask that marks each row's first live element and the first later one of the other sign, or neither. Charges of 0 are passed over. */
export function oppositeSign(charges: Jagged, options: RowOptions = {}): Promise<NDArray<"uint8">> {
  return producing({ name: "oppositeSign", known: MASKS }, [charges], options, async (call, masks, place) => {
    const selection = await loadSelection(call, acceptSelection(call, charges, masks));
    if (isUnsigned(selection.content.dtype))
      fail("UNSUPPORTED_DTYPE", `Charges need a sign, but the content is ${selection.content.dtype}.`);
    const marks = await place(selection.content.shape, "uint8");
    await call.backend.allocator.clear(marks.storage.buffer, bytesOf(marks));
    await foldRows(call, {
      accumulator: firstOfEachSign(),
      elements: rowElements(selection),
      ending: {
        key: "marks",
        shortest: 2,
        finish: (_, { state, results, forEach }) =>
          forEach(f`min(${state[0]}, ${state[1]}) > 0`, state, (pair) => {
            for (const position of pair) results[0].store(reversed(position), 1);
          }),
      },
      results: [marks],
    });
  });
}

/** Counts back from the last possible position, so that the first of several is the greatest and 0 stands for none. */
const reversed = (position: Value): Value => f`${MOST_ELEMENTS} - ${position}`;

/** Keeps the reversed positions of the first positive element and the first negative one. */
function firstOfEachSign(): Accumulator<Value> {
  return {
    name: "oppositeSign",
    identity: [constant(0, "int32"), constant(0, "int32")],
    neutral: 0,
    lift([charge], live, position) {
      const place = f`${live} ? ${reversed(position)} : 0`;
      return [f`${charge} > 0 ? ${place} : 0`, f`${charge} < 0 ? ${place} : 0`];
    },
    merge: (a, b) => a.map((first, n) => f`max(${first}, ${b[n]})`),
  };
}

/** The directions of a collection's elements. */
export interface Directions {
  /** As in a jagged array. */
  readonly offsets: ArrayInput;
  /** The pseudorapidity of each element. */
  readonly eta: ArrayInput;
  /** The azimuth of each element, in radians. */
  readonly phi: ArrayInput;
  /** One entry for each element. Only those that are not zero are live. */
  readonly mask?: ArrayInput;
}

export interface DeltaROptions extends OutOptions {
  /** Two elements are close when ΔR is below it. */
  readonly cut: number;
}

/** A content mask for `first`: 1 for each live element that is close to no live element in its row of `second`. */
export function deltaRMask(
  first: Directions,
  second: Directions,
  options: DeltaROptions,
): Promise<NDArray<"uint8">> {
  return match("deltaRMask", first, second, options);
}

/** For each element of `first`, the local index in `second` of the nearest close one, or -1. */
export function deltaRNearest(
  first: Directions,
  second: Directions,
  options: DeltaROptions,
): Promise<NDArray<"int32">> {
  return match("deltaRNearest", first, second, options);
}

type GivenDirections = { offsets: Argument; angles: Argument[]; mask?: Argument };

function acceptDirections(call: Call, prefix: string, given: Directions): GivenDirections {
  const [offsets, angles] = [
    acceptOffsets(call, prefix, given),
    acceptColumns(call, prefix, given, ["eta", "phi"]),
  ];
  return {
    offsets,
    angles,
    mask: acceptMatching(call, `${prefix}mask`, given.mask, lengthOf(angles[0]), "element"),
  };
}

async function loadDirections(
  call: Call,
  { offsets, angles: [eta, phi], mask }: GivenDirections,
): Promise<{ rows: Rows; angles: Resident[]; mask?: Resident }> {
  const rows = await loadRows(call, offsets, lengthOf(eta));
  return {
    rows,
    angles: [await loadValues(call, eta), await loadValues(call, phi)],
    mask: await loadMask(call, mask),
  };
}

/** Each lane takes an element of the first collection, and sweeps its row of the second. */
function match<Result>(
  name: "deltaRMask" | "deltaRNearest",
  first: Directions,
  second: Directions,
  options: DeltaROptions,
): Promise<Result> {
  return producing({ name, known: ["cut"] }, [first, second], options, async (call, { cut }, place) => {
    if (!(cut >= 0)) refuse("cut", "a number of at least 0", cut);
    const given = [acceptDirections(call, "first.", first), acceptDirections(call, "second.", second)];
    checkSameRows(given[0].offsets, given[1].offsets);
    await call.open();
    const [ours, theirs] = [await loadDirections(call, given[0]), await loadDirections(call, given[1])];
    const { target } = call.backend;
    const [real, isMask] = [realOf(target), name === "deltaRMask"];
    const result = await place(ours.angles[0].shape, isMask ? "uint8" : "int32");
    const constants = new Constants(target);
    const reach = constants.number(cut * cut, real);
    const { lanes, eager } = planSweep(target, theirs.angles[0].dtype, meanLength(theirs.rows));
    const isSingle = [...ours.angles, ...theirs.angles].every(({ dtype }) => dtype === "float32");
    // One huge row among many short ones would otherwise make a task that no abort can end.
    const ofLongest =
      (ours.rows.longest * theirs.rows.longest) / Math.max(1, ours.rows.last - ours.rows.first);
    await fillOutside(call, ours.rows, result, isMask ? 0 : -1);
    await run(call, {
      name,
      key: `${eager}`,
      dtype: real,
      lanes,
      inputs: {
        ...rowArguments(ours.rows),
        angles: ours.angles,
        mask: ours.mask,
        otherOffsets: theirs.rows.offsets,
        otherAngles: theirs.angles,
        otherMask: theirs.mask,
        limit: lengthOf(theirs.angles[0]),
      },
      outputs: { result },
      constants,
      ...perElement(ours.rows, 2 + Math.max(meanLength(theirs.rows), ofLongest)),
      body(k, args) {
        // An element that is masked out is nowhere, and so close to nothing.
        const readOther = (at: Position): Value[] => {
          const [eta, phi] = args.otherAngles.map((column) => column.load(at));
          return [args.otherMask ? f`${args.otherMask.load(at)} ? ${eta} : NaN` : eta, phi];
        };
        const boundsOf = (row: Value): Value[] => [
          args.otherOffsets.load(row),
          args.otherOffsets.load(f`${row} + 1`),
        ];
        spread(k, args, boundsOf, (at, [start, end], laneOf) => {
          const [own, live] = [args.angles.map((column) => column.load(at)), args.mask?.load(at) ?? true];
          const startOf = laneOf && ((lane: number): Value => laneOf(0, lane));
          const runs = { start, length: f`${end} - ${start}`, startOf, limit: args.limit, eager };
          const search = { own, reach: reach(k), runs, read: readOther };
          if (!isMask) return args.result.store(at, f`${live} ? ${nearestWithin(k, search)} : -1`);
          args.result.store(at, f`${live} && !${anyWithin(k, search, isSingle)}`);
        });
      },
    });
  });
}
