// Counts to offsets on the device: the totals of parts, their running total on the host, and then each part's offsets.

import { fail } from "../../core/errors.ts";
import { ceilDiv } from "../../core/numbers.ts";
import { sizeOf } from "../../core/shapes.ts";
import type { Builder } from "../language/builder.ts";
import { f } from "../language/functions.ts";
import type { Value } from "../language/ir.ts";
import { type Arguments, type Declared, run } from "../memory/launch.ts";
import type { Resident } from "../memory/storage.ts";
import { readResident, uploadData } from "../memory/transfer.ts";
import type { Workspace } from "../memory/workspace.ts";

/** The most elements that int32 offsets can describe. */
export const MOST_ELEMENTS = 2 ** 31 - 1;

/** Counts that are worked out on the way, and need no array of their own. */
export interface Counts<Inputs extends Arguments> {
  /** Tells `countAt` from every other. */
  readonly key: string;
  readonly length: number;
  readonly inputs: Inputs;
  /** An int32. A negative one stands for "too many". */
  readonly countAt: (inputs: Declared<Inputs>, position: Value) => Value;
}

export interface Scanned {
  /** One more than the counts: int32, from 0. */
  readonly offsets: Resident;
  readonly total: number;
}

/** The running total of integer counts that are not negative. It fails past 2^31 - 1. */
export function offsetsOf(call: Workspace, counts: Resident, into?: Resident): Promise<Scanned> {
  return scan(
    call,
    {
      key: "counts",
      length: sizeOf(counts.shape),
      inputs: { counts },
      countAt: ({ counts }, at) => f`int32(${counts.load(at)})`,
    },
    into,
  );
}

export function tooManyElements(): never {
  const problem = `The result would have more than ${MOST_ELEMENTS} elements, the limit of int32 offsets`;
  return fail("LIMIT_EXCEEDED", `${problem}. Work on fewer rows at a time.`);
}

export async function scan<Inputs extends Arguments>(
  call: Workspace,
  { key, length, inputs, countAt }: Counts<Inputs>,
  into?: Resident,
): Promise<Scanned> {
  // A workgroup takes a part, and each of its members a stretch of counts.
  const [members, stretch] = call.backend.target.schedule === "groups" ? [256, 8] : [1, 16384];
  const parts = Math.max(1, ceilDiv(length, members * stretch));
  const job = { key, lanes: 1, size: parts * members, cost: stretch };
  const forStretch = (k: Builder, member: Value, end: Value, args: unknown, visit: Visit): void => {
    const start = f`${member} * ${stretch}`;
    k.for(start, f`${start} + min(${stretch}, ${end} - ${start})`, (at) =>
      visit(countAt(args as Declared<Inputs>, at), at),
    );
  };
  const totalOf = (k: Builder, member: Value, end: Value, args: unknown): Value => {
    const [sum, signs] = [k.variable(0, "int32"), k.variable(0, "int32")];
    forStretch(k, member, end, args, (count) => {
      sum.set(f`${sum} + ${count}`);
      signs.set(f`${signs} | ${sum} | ${count}`);
    });
    return f`${signs} < 0 ? -1 : ${sum}`;
  };

  const totals = await call.allocate([parts], "int32");
  await run(call, {
    ...job,
    name: "partTotals",
    inputs,
    outputs: { totals, length, parts },
    body: (k, args) =>
      forMembers(k, (member, part) => {
        const total = runningTotal(k, totalOf(k, member, args.length, args));
        k.if(f`${k.member} == ${members - 1} && ${part} < ${args.parts}`, () =>
          args.totals.store(part, total),
        );
      }),
  });

  let total = 0;
  const before = ((await readResident(call.backend, totals)) as Int32Array).map((count) => {
    total += count < 0 ? Infinity : count;
    return total - count;
  });
  call.drop(totals);
  if (total > MOST_ELEMENTS) tooManyElements();

  const [starts, offsets] = [
    await uploadData(call, before),
    into ?? (await call.allocate([length + 1], "int32")),
  ];
  await run(call, {
    ...job,
    name: "runningTotals",
    inputs: { ...inputs, starts },
    outputs: { offsets, length },
    body: (k, args) =>
      forMembers(k, (member, part) => {
        const sum = k.variable((args as Declared<{ starts: Resident }>).starts.load(part));
        if (members > 1) {
          const own = totalOf(k, member, args.length, args);
          sum.set(f`${sum} + ${runningTotal(k, own)} - ${own}`);
        }
        k.if(f`${member} == 0`, () => args.offsets.store(0, 0));
        forStretch(k, member, args.length, args, (count, at) => {
          sum.set(f`${sum} + ${count}`);
          args.offsets.store(f`${at} + 1`, sum);
        });
      }),
  });
  call.drop(starts);
  return { offsets, total };
}

type Visit = (count: Value, position: Value) => void;

/** On a GPU the body stands outside any loop, so that it may hold barriers. */
function forMembers(k: Builder, body: (member: Value, part: Value) => void): void {
  if (k.schedule === "cores") k.items((member) => body(member, member));
  else body(k.begin, f`div(${k.begin}, ${k.groupSize})`);
}

/** Over the workgroup, up to and including this member. It is -1 from the first overflow on. */
function runningTotal(k: Builder, own: Value): Value {
  const shared = k.groupArray("int32", k.groupSize);
  let total = own;
  for (let distance = 1; distance < k.groupSize; distance *= 2) {
    shared.store(k.member, total);
    k.barrier();
    const earlier = f`${k.member} >= ${distance} ? ${shared.load(f`max(${k.member} - ${distance}, 0)`)} : 0`;
    k.barrier();
    total = f`(${total} | ${earlier} | (${total} + ${earlier})) < 0 ? -1 : ${total} + ${earlier}`;
  }
  return total;
}
