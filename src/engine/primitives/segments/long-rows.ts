// Rows too long for one lane are cut into pieces, which every core can share.

import { f } from "../../language/functions.ts";
import type { Target } from "../../language/ir.ts";
import { run } from "../../memory/launch.ts";
import { readResident } from "../../memory/transfer.ts";
import type { Workspace } from "../../memory/workspace.ts";
import { MOST_ELEMENTS } from "../scan.ts";
import type { Rows } from "./rows.ts";

/** Sums depend on it in their last bits, so all CPUs share one. It is no power of two, which would crowd a cache. */
export function pieceLength({ schedule }: Target): number {
  return schedule === "groups" ? 2064 : 4112;
}

/** The longest row that one task may walk by itself. An invocation in a group must not run for long. */
export function longestWalk(target: Target): number {
  return target.schedule === "groups" ? pieceLength(target) : MOST_ELEMENTS;
}

export interface Pieces {
  /** The long rows. */
  readonly rows: Int32Array;
  /** Which pieces each of them has, as offsets. */
  readonly owned: Int32Array;
  readonly starts: Int32Array;
  readonly ends: Int32Array;
}

export function cutLongRows(call: Workspace, rows: Rows): Promise<Pieces> {
  const most = pieceLength(call.backend.target);
  return rows.offsets.storage.fact("pieces of long rows", async () => {
    const found = await findLongRows(call, rows, most);
    const [owned, starts, ends]: number[][] = [[0], [], []];
    for (let n = 0; n < found.length; n += 3) {
      for (let start = found[n + 1]; start < found[n + 2]; start += most) {
        starts.push(start);
        ends.push(Math.min(start + most, found[n + 2]));
      }
      owned.push(starts.length);
    }
    const long = found.filter((_, n) => n % 3 === 0);
    return {
      rows: long,
      owned: Int32Array.from(owned),
      starts: Int32Array.from(starts),
      ends: Int32Array.from(ends),
    };
  });
}

/** The number, start and end of each, in any order. */
export async function findLongRows(
  call: Workspace,
  { offsets, count, first, last }: Rows,
  most: number,
): Promise<Int32Array> {
  const list = await call.allocateZeros([1 + 3 * Math.floor((last - first) / most)], "int32");
  await run(call, {
    name: "findLongRows",
    inputs: { offsets },
    outputs: { list },
    size: count,
    cost: 0.5,
    body: (k, { offsets, list }) =>
      k.items((row) => {
        const [start, end] = [offsets.load(row), offsets.load(f`${row} + 1`)];
        k.if(f`${end} - ${start} > ${most}`, () => {
          const at = list.atomic("add", 0, 3);
          for (const [n, value] of [row, start, end].entries()) list.store(f`${at} + ${n + 1}`, value);
        });
      }),
  });
  const found = (await readResident(call.backend, list)) as Int32Array;
  return found.subarray(1, 1 + found[0]);
}
