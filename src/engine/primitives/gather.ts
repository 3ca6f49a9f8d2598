// Copies rows by index. On cores an item is a row. In groups it is an element, so that neighbours touch neighbouring memory.

import { byteSize } from "../../core/dtypes.ts";
import type { Builder } from "../language/builder.ts";
import { f } from "../language/functions.ts";
import { unravel } from "../language/indexing.ts";
import type { Value } from "../language/ir.ts";
import { loadWhere } from "../language/lanes.ts";
import type { KernelArray } from "../language/memory.ts";
import type { Operand } from "../language/values.ts";
import { type Arguments, type Declared, run } from "../memory/launch.ts";
import type { Resident } from "../memory/storage.ts";
import type { Workspace } from "../memory/workspace.ts";

export interface Gather<Inputs extends Arguments> {
  /** Tells the functions from all others. */
  readonly key: string;
  /** The number of rows to copy. */
  readonly length: number;
  /** Elements in a row: 1 by default. */
  readonly width?: number;
  readonly source: Resident;
  readonly target: Resident;
  readonly inputs: Inputs;
  /** The row of the source that is copied `n`th. It must exist, unless it is negative and there is a `fill`. */
  rowAt(inputs: Declared<Inputs>, n: Value): Value;
  /** The row of the target that it goes to, if not `n`. No two may be the same. */
  placeAt?(inputs: Declared<Inputs>, n: Value): Value;
  /** For every element of a missing row. */
  fill?(inputs: Declared<Inputs>): Operand;
}

/** Rough nanoseconds for a row that may miss the cache. */
const ROW_COST = 2;

export function gather<Inputs extends Arguments>(call: Workspace, job: Gather<Inputs>): Promise<void> {
  const { key, length, width = 1, source, target, inputs, rowAt, placeAt, fill } = job;
  const byElement = call.backend.target.schedule === "groups";
  return run(call, {
    name: "gather",
    key,
    inputs: { given: inputs, source, width: width === 1 ? undefined : width },
    outputs: { target },
    size: byElement ? length * width : length,
    cost: ROW_COST + width,
    bytes: length * (4 + 2 * width * byteSize(source.dtype)),
    body(k, { source, target, width, ...rest }) {
      const given = rest.given as Declared<Inputs>;
      const copy = (n: Value, forColumns: (visit: (column: Operand) => void) => void): void => {
        const row = rowAt(given, n);
        const [from, to] = [row, placeAt?.(given, n) ?? n].map((at) => f`index(${at}) * ${width ?? 1}`);
        const write = (valueAt: (column: Operand) => Operand) => (): void =>
          forColumns((column) => target.store(f`${to} + ${column}`, valueAt(column)));
        k.if(
          fill ? f`${row} >= 0` : true,
          write((column) => source.load(f`${from} + ${column}`)),
          fill && write(() => fill(given)),
        );
      };
      forRows(k, width, copy);
    },
  });
}

function forRows(
  k: Builder,
  width: Value | undefined,
  body: (n: Value, forColumns: (visit: (column: Operand) => void) => void) => void,
): void {
  k.items((item) => {
    if (!width) return body(item, (visit) => visit(0));
    if (k.schedule === "cores") return body(item, (visit) => k.for(0, width, visit));
    const [n, column] = unravel(item, [0, width]);
    body(n, (visit) => visit(column));
  });
}

/** For a kernel that finds positions a vector at a time: the element at each one that is `found`, and else `fill`. */
export function gatherLanes(source: KernelArray, positions: Value, found: Value, fill: Operand): Value {
  return f`${found} ? ${loadWhere(source, positions, found)} : ${fill}`;
}
