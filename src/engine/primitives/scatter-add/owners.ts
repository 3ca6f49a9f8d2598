// Adding into many cells on the device. Each cell has one owner, who adds its terms in order, so the bits are the same on
// every run. On cores a thread owns a share of the cells, and looks through all the terms for its own. In groups the
// terms are first filed by cell, and an invocation owns one cell.

import { ceilDiv, clamp } from "../../../core/numbers.ts";
import type { Builder } from "../../language/builder.ts";
import { f } from "../../language/functions.ts";
import { forRuns } from "../../language/indexing.ts";
import type { Value } from "../../language/ir.ts";
import { type Arguments, type Declared, type Kernel, launcher, run } from "../../memory/launch.ts";
import type { Resident } from "../../memory/storage.ts";
import type { Workspace } from "../../memory/workspace.ts";
import { offsetsOf } from "../scan.ts";
import { Heap } from "../sort/heap.ts";

/** Sources have terms, and each term goes to a cell. All three are numbered through all the batches. */
export interface Terms<Inputs extends Arguments, Outputs extends Arguments>
  extends Pick<Kernel<Inputs, Outputs>, "name" | "key" | "dtype" | "inputs" | "outputs"> {
  /** The terms of a batch go only to its own cells. */
  readonly batches: number;
  /** In each batch. */
  readonly sources: number;
  readonly cells: number;
  /** The terms of source `s` are among the `width` from `s * width`. */
  readonly width: number;
  /** Nanoseconds for a term, on one core. */
  readonly cost: number;
  /** Visits them in order. */
  forTerms(
    k: Builder,
    inputs: Declared<Inputs>,
    source: Value,
    visit: (term: Value, cell: Value) => void,
  ): void;
  /** Gives the function that adds a term to its cell in the outputs, with plain loads and stores. */
  adder(k: Builder, args: Declared<Inputs> & Declared<Outputs>): Add;
}

export type Add = (term: Value, source: Value, cell: Value) => void;

/** Terms between two checks for an abort. */
const STRETCH = 2 ** 20;

export async function addInOrder<Inputs extends Arguments, Outputs extends Arguments>(
  call: Workspace,
  job: Terms<Inputs, Outputs>,
): Promise<void> {
  if (job.batches * job.sources * job.width * job.cells === 0) return;
  await (call.backend.target.schedule === "cores" ? addByShares : addByFiles)(call, job);
}

async function addByShares<Inputs extends Arguments, Outputs extends Arguments>(
  call: Workspace,
  job: Terms<Inputs, Outputs>,
): Promise<void> {
  const { name, key, dtype, inputs, outputs, batches, sources, cells, width, cost } = job;
  const shares = clamp(ceilDiv(call.backend.info.threads, batches), 1, cells);
  const launch = await launcher(call, {
    name,
    key,
    dtype,
    inputs: { read: inputs, sources, cells, shares, share: ceilDiv(cells, shares), from: 0, to: 0 },
    outputs: { written: outputs },
    body(k, { sources, cells, shares, share, from, to, ...rest }) {
      const args = { ...(rest.read as Declared<Inputs>), ...(rest.written as Declared<Outputs>) };
      const add = job.adder(k, args);
      // A task with several shares of a batch goes through its terms only once.
      forRuns(k.begin, k.end, [k.end, shares], ([batch, place], length) => {
        const first = f`${batch} * ${cells} + ${place} * ${share}`;
        const end = f`${first} + ${length} * ${share}`;
        k.for(f`${batch} * ${sources} + ${from}`, f`${batch} * ${sources} + ${to}`, (source) =>
          job.forTerms(k, args, source, (term, cell) =>
            k.if(f`${first} <= ${cell} && ${cell} < ${end}`, () => add(term, source, cell)),
          ),
        );
      });
    },
  });
  const stretch = ceilDiv(STRETCH, width);
  for (let from = 0; from < sources; from += stretch) {
    const to = Math.min(sources, from + stretch);
    await call.run([launch({ size: batches * shares, cost: cost * width * (to - from) }, { from, to })]);
  }
}

async function addByFiles<Inputs extends Arguments, Outputs extends Arguments>(
  call: Workspace,
  job: Terms<Inputs, Outputs>,
): Promise<void> {
  const { name, key, dtype, inputs, outputs, batches, sources, cells, width, cost } = job;
  const countTerms = (counters: Resident, files?: Resident): Promise<void> =>
    run(call, {
      name: files ? "file terms" : "count terms",
      key: `${name} ${key}`,
      dtype,
      inputs: { read: inputs },
      outputs: { counters, files },
      size: batches * sources,
      cost: cost * width,
      body: (k, { read, counters, files }) =>
        k.items((source) =>
          job.forTerms(k, read as Declared<Inputs>, source, (term, cell) => {
            const place = counters.atomic("add", cell, 1);
            files?.store(place, term);
          }),
        ),
    });
  const counts = await call.allocateZeros([batches * cells], "int32");
  await countTerms(counts);
  const { offsets, total } = await offsetsOf(call, counts);
  const files = await call.allocate([total], "int32");
  // This moves each cell's offset to the end of its file.
  await countTerms(offsets, files);

  await run(call, {
    name,
    key,
    dtype,
    inputs: { read: inputs, ends: offsets, width },
    outputs: { written: outputs, files },
    size: batches * cells,
    cost: (cost * total) / (batches * cells),
    body(k, { read, written, ends, width, files }) {
      const add = job.adder(k, { ...(read as Declared<Inputs>), ...(written as Declared<Outputs>) });
      k.items((cell) => {
        const [first, end] = [f`${cell} > 0 ? ${ends.load(f`max(${cell} - 1, 0)`)} : 0`, ends.load(cell)];
        new Heap(k, [files], first, ([a], [b]) => f`${a} < ${b}`).sort(f`${end} - ${first}`);
        k.for(first, end, (place) => add(files.load(place), f`div(${files.load(place)}, ${width})`, cell));
      });
    },
  });
  for (const array of [counts, offsets, files]) call.drop(array);
}
