// Keeps some values, in order: a running count says where each one goes.

import type { DType } from "../../core/dtypes.ts";
import { f } from "../language/functions.ts";
import type { Value } from "../language/ir.ts";
import { type Arguments, type Declared, run } from "../memory/launch.ts";
import type { Resident } from "../memory/storage.ts";
import type { Workspace } from "../memory/workspace.ts";
import { offsetsOf, type Sequence } from "./scan.ts";

/** `key` stands for both functions. `valueAt` may be asked for positions that are not kept. */
export interface Compaction<Inputs extends Arguments> extends Sequence<Inputs> {
  readonly dtype: DType;
  /** A bool. */
  keeps(inputs: Declared<Inputs>, position: Value): Value;
}

export interface Compacted {
  readonly kept: Resident;
  /** For each position, and for the end, how many before it were kept: int32. */
  readonly ranks: Resident;
}

export async function compact<Inputs extends Arguments>(
  call: Workspace,
  { key, length, inputs, dtype, keeps, valueAt }: Compaction<Inputs>,
): Promise<Compacted> {
  const { offsets: ranks, total } = await offsetsOf(call, {
    key: `kept ${key}`,
    length,
    inputs,
    valueAt: keeps,
  });
  const kept = await call.allocate([total], dtype);
  await run(call, {
    name: "compact",
    key,
    lanes: 1,
    inputs: { given: inputs, ranks },
    outputs: { kept },
    size: length,
    cost: 1,
    body(k, { given, ranks, kept }) {
      // A task writes a dropped value too, and then its next kept one over it, which spares a hard branch.
      const end = ranks.load(k.end);
      k.items((position) => {
        const rank = ranks.load(position);
        k.if(f`${rank} < ${end}`, () => kept.store(rank, valueAt(given as Declared<Inputs>, position)));
      });
    },
  });
  return { kept, ranks };
}
