import { f } from "../../engine/language/functions.ts";
import type { Resident } from "../../engine/memory/storage.ts";
import { uploadData } from "../../engine/memory/transfer.ts";
import type { Workspace } from "../../engine/memory/workspace.ts";
import { tallyEntries } from "../../engine/primitives/scatter-add/entries.ts";
import { sumByCell } from "../../engine/primitives/scatter-add/sums.ts";
import { type PrimitiveCase, scrambled } from "./case.ts";

const FEW_CELLS = 100;
const ENTRIES_IN_EACH_OF_MANY = 16;

async function entriesIn(held: Workspace, cells: number, size: number) {
  const places = new Int32Array(size).map((_, n) => scrambled(n) % cells);
  const weights = new Float32Array(size).map((_, n) => scrambled(n) >>> 28);
  const expected = new Float64Array(cells);
  for (let n = 0; n < size; n++) expected[places[n]] += weights[n];
  const inputs = { places: await uploadData(held, places), weights: await uploadData(held, weights) };
  return { inputs, expected, bytes: 8 * size, items: size };
}

export const CASES: readonly PrimitiveCase[] = [
  {
    name: "scatter-add into few cells",
    async prepare(held, size) {
      const { inputs, ...prepared } = await entriesIn(held, FEW_CELLS, size);
      return {
        ...prepared,
        async run(call) {
          const [{ values }] = await tallyEntries(call, {
            name: "few cells",
            inputs,
            first: 0,
            count: size,
            cells: FEW_CELLS,
            layers: 1,
            cost: 0.6,
            bytes: prepared.bytes,
            keeps: () => f`true`,
            cellAt: (_, { places }, at) => places.load(at),
            weightAt: ({ weights }, _, at) => weights.load(at),
          });
          return values;
        },
      };
    },
  },
  {
    name: "scatter-add into many cells",
    async prepare(held, size) {
      const cells = Math.ceil(size / ENTRIES_IN_EACH_OF_MANY);
      const { inputs, ...prepared } = await entriesIn(held, cells, size);
      const counts = await held.allocate([cells], "int32");
      return {
        ...prepared,
        run: (call) =>
          sumByCell(call, {
            name: "many cells",
            length: size,
            inputs,
            counts,
            keeps: () => f`true`,
            cellAt: ({ places }, at) => places.load(at),
            weights: { dtype: "float32", at: ({ weights }, at) => weights.load(at) },
          }) as Promise<Resident>,
      };
    },
  },
];
