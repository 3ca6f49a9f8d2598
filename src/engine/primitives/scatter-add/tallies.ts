// Counting and summing into few cells from within any kernel, with the results on the host. The entries are cut into
// parts by their number alone, so threads change no bit.

import { ceilDiv } from "../../../core/numbers.ts";
import type { Builder } from "../../language/builder.ts";
import { f } from "../../language/functions.ts";
import type { Target } from "../../language/ir.ts";
import { groupSizeOf } from "../../language/record.ts";
import { type Arguments, type Declared, type Kernel, launcher } from "../../memory/launch.ts";
import { bytesOf, type Resident } from "../../memory/storage.ts";
import type { Workspace } from "../../memory/workspace.ts";
import { onCores } from "./cores.ts";
import { inGroups } from "./groups.ts";
import type { Part, Schedule, Sums, Tally, Workload } from "./parts.ts";

/** In groups it must have one lane. */
export interface TallyKernel<Inputs extends Arguments, Outputs extends Arguments>
  extends Omit<Kernel<Inputs, Outputs>, "body" | "groupSize"> {
  readonly tallies: readonly Tally[];
  body(k: Builder, args: Declared<Inputs> & Declared<Outputs>, part: Part): void;
}

/** Runs the kernel, and fetches each of its tallies. A count must stay below 2^32. */
export async function tally<Inputs extends Arguments, Outputs extends Arguments>(
  call: Workspace,
  kernel: TallyKernel<Inputs, Outputs>,
  workload: Workload,
): Promise<Sums[]> {
  const { count, cost, bytes, scratchBytes } = workload;
  const { target, allocator } = call.backend;
  const schedule = scheduleFor(kernel.tallies, target);
  const { sizes, starts } = schedule.layout;
  const perPart = schedule.entriesPerPart(workload);
  const parts = Math.max(1, ceilDiv(count, perPart));
  const arrays = await call.allocateLike(schedule.arraysFor(parts));
  if (schedule.startsFromZeros)
    for (const array of arrays) await allocator.clear(array.storage.buffer, bytesOf(array));

  const launch = await launcherFor(call, kernel, schedule, arrays, [count, perPart]);
  const size = parts * groupSizeOf(target);
  await call.run([launch({ size, cost: (cost * count + sizes[0] + sizes[1]) / size, bytes, scratchBytes })]);
  const { counts, sumsAt } = await schedule.fetch(call, arrays);
  for (const array of arrays) call.drop(array);

  return kernel.tallies.map(({ cells, weighted }, n) => {
    const values = new Float64Array(cells);
    if (!weighted) return { values: values.map((_, cell) => counts[starts[n] + cell]) };
    const variances = new Float64Array(cells);
    for (let cell = 0; cell < cells; cell++) [values[cell], variances[cell]] = sumsAt(starts[n], cell);
    return { values, variances };
  });
}

/** Only compiles it, so that several can compile side by side. Of its arguments, only the types matter. */
export async function compileTally<Inputs extends Arguments, Outputs extends Arguments>(
  call: Workspace,
  kernel: TallyKernel<Inputs, Outputs>,
): Promise<void> {
  const schedule = scheduleFor(kernel.tallies, call.backend.target);
  const arrays = await call.allocateLike(schedule.arraysFor(0).map(({ dtype }) => ({ shape: [0], dtype })));
  await launcherFor(call, kernel, schedule, arrays, [0, 0]);
}

function scheduleFor(tallies: readonly Tally[], target: Target): Schedule {
  return target.schedule === "cores" ? onCores(tallies) : inGroups(tallies, target);
}

function launcherFor<Inputs extends Arguments, Outputs extends Arguments>(
  call: Workspace,
  { name, key, dtype, lanes, constants, tallies, inputs, outputs, body }: TallyKernel<Inputs, Outputs>,
  schedule: Schedule,
  arrays: readonly Resident[],
  [count, perPart]: readonly number[],
) {
  return launcher(call, {
    name,
    dtype,
    lanes,
    constants,
    key: `${tallies.map(({ weighted }) => +weighted).join("")} ${schedule.key} ${key}`,
    inputs: { read: inputs, count, perPart, layout: schedule.layout },
    outputs: { written: outputs, arrays },
    body: (k, { read, written, count, perPart, layout, arrays }) =>
      schedule.forParts(k, arrays, layout, (part, add) => {
        const first = f`${part} * ${perPart}`;
        const end = f`${first} + min(${perPart}, ${count} - ${first})`;
        const args = { ...(read as Declared<Inputs>), ...(written as Declared<Outputs>) };
        body(k, args, { begin: f`${first} + ${k.member}`, end, step: k.groupSize, add });
      }),
  });
}
