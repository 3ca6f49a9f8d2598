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
  /** Tells `rowAt` and `fill` from all others. */
  readonly key: string;
  /** The number of rows to copy. */
  readonly length: number;
  /** Elements in a row: 1 by default. */
  readonly width?: number;
  readonly source: Resident;
  readonly target: Resident;
  readonly inputs: Inputs;
  /** The row that is copied `n`th. */
  rowAt(inputs: Declared<Inputs>, n: Value): Row;
  /** For every element of a row that is not found: 0 by default. */
  fill?(inputs: Declared<Inputs>): Operand;
}

export interface Row {
  /** In the source. It must exist, unless it is not found. */
  readonly from: Value;
  /** In the target, if not `n`. No two may be the same. */
  readonly to?: Value;
  readonly isFound?: Value;
}

/** Rough nanoseconds for a row that may miss the cache. */
const ROW_COST = 2;

export function gather<Inputs extends Arguments>(call: Workspace, job: Gather<Inputs>): Promise<void> {
  const { key, length, width = 1, source, target, inputs, rowAt, fill } = job;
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
      forRows(k, width, (n, forColumns) => {
        const { from, to = n, isFound = true } = rowAt(given, n);
        const [read, written] = [from, to].map((row) => f`index(${row}) * ${width ?? 1}`);
        const write = (valueAt: (column: Operand) => Operand): void =>
          forColumns((column) => target.store(f`${written} + ${column}`, valueAt(column)));
        k.if(
          isFound,
          () => write((column) => source.load(f`${read} + ${column}`)),
          () => write(() => fill?.(given) ?? 0),
        );
      });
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
