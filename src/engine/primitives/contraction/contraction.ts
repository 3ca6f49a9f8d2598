// target[b, m, n] = the fold over k, from 0 upward, of left[b, m, k] with right[b, k, n]. No schedule changes that order.

import { byteSize } from "../../../core/dtypes.ts";
import { ceilDiv } from "../../../core/numbers.ts";
import type { Span } from "../../language/control.ts";
import { f } from "../../language/functions.ts";
import { registerType, type Value } from "../../language/ir.ts";
import { convert } from "../../language/values.ts";
import { type Arguments, type Declared, run } from "../../memory/launch.ts";
import type { Resident } from "../../memory/storage.ts";
import { itemCost } from "../../memory/tuning.ts";
import type { Workspace } from "../../memory/workspace.ts";
import type { Arithmetic } from "./arithmetic.ts";
import { onCores } from "./cores.ts";
import { inGroups } from "./groups.ts";

/**
 * The operands are worked out as they are packed, and need no arrays of their own. Each is asked only for what is within
 * its shape, a span of its last axis at a time. Lanes that a span's mask leaves out may hold anything.
 */
export interface Contraction<Inputs extends Arguments> {
  /** Tells `leftAt` and `rightAt` from every other. */
  readonly key: string;
  /** The extent of k. */
  readonly steps: number;
  readonly inputs: Inputs;
  readonly leftAt: (inputs: Declared<Inputs>, batch: Value, row: Value, steps: Span) => Value;
  readonly rightAt: (inputs: Declared<Inputs>, batch: Value, step: Value, columns: Span) => Value;
  readonly arithmetic: Arithmetic;
  /** [batches, rows, columns], and not among the inputs. The arithmetic is in its type, which has 32 or 64 bits. */
  readonly target: Resident;
}

/** Of arrays that are [batches, rows, steps] and [batches, steps, columns]. */
export function contractArrays(
  call: Workspace,
  left: Resident,
  right: Resident,
  arithmetic: Arithmetic,
  target: Resident,
): Promise<void> {
  const [[, rows, steps], [, , columns]] = [left.shape, right.shape];
  return contract(call, {
    key: "arrays",
    steps,
    inputs: { left, right, rows, steps, columns },
    leftAt: ({ left, rows, steps }, batch, row, at) =>
      left.load(at.plus(f`(${batch} * ${rows} + ${row}) * ${steps}`)),
    rightAt: ({ right, steps, columns }, batch, step, at) =>
      right.load(at.plus(f`(${batch} * ${steps} + ${step}) * ${columns}`)),
    arithmetic,
    target,
  });
}

export async function contract<Inputs extends Arguments>(
  call: Workspace,
  { key, steps, inputs, leftAt, rightAt, arithmetic, target }: Contraction<Inputs>,
): Promise<void> {
  const {
    shape: [batches, rows, columns],
    dtype,
  } = target;
  const [whole, cells] = [{ rows, columns, steps }, batches * rows * columns];
  if (cells === 0) return;
  const { target: machine, info } = call.backend;
  const schedule =
    machine.schedule === "groups" ? inGroups(dtype) : onCores(machine, whole, dtype, info.threads / batches);
  const { block, lanes, members, scratchBytes } = schedule;
  const items = batches * ceilDiv(rows, block.rows) * ceilDiv(columns, block.columns) * members;
  await run(call, {
    name: "contraction",
    key: `${key} ${arithmetic.key} ${schedule.key}`,
    dtype,
    lanes,
    groupSize: members,
    inputs: { inputs, whole, block },
    outputs: { target },
    size: items,
    cost: (cells / items) * (steps + 1) * itemCost(machine, 0, byteSize(dtype), 0),
    scratchBytes,
    body(k, args) {
      const [given, type] = [args.inputs as Declared<Inputs>, registerType(dtype)];
      schedule.body(k, {
        ...args,
        arithmetic,
        leftAt: (...place) => convert(leftAt(given, ...place), type),
        rightAt: (...place) => convert(rightAt(given, ...place), type),
      });
    },
  });
}
