// Columns of angles and four-vectors. They are computed in float64, or in float32 on a GPU.

import type { FloatType } from "../core/dtypes.ts";
import type { ArrayInput } from "../core/source.ts";
import type { Bundle } from "../engine/arrays/bundle.ts";
import type { Argument, Call } from "../engine/arrays/call.ts";
import type { NDArray } from "../engine/arrays/ndarray.ts";
import { type OutOptions, type Place, producing } from "../engine/arrays/results.ts";
import type { Value } from "../engine/language/ir.ts";
import { convert } from "../engine/language/values.ts";
import { run } from "../engine/memory/launch.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { realOf } from "../engine/memory/transfer.ts";
import { summing } from "../engine/primitives/fold/accumulators.ts";
import { foldRows } from "../engine/primitives/segments/fold.ts";
import { acceptColumns, checkLength, lengthOf, loadAll, loadMask } from "./arguments.ts";
import type { Cartesian, Polar } from "./four-vector-formulas.ts";
import * as kinematics from "./kinematics.ts";
import { mendMasses } from "./light-sums.ts";
import { loadRows } from "./rows.ts";
import { acceptSelection, MASKS, type MaskOptions, rowElements } from "./selection.ts";

type Column = NDArray<FloatType>;

const POLAR = ["pt", "eta", "phi", "mass"] as const;
const CARTESIAN = ["px", "py", "pz", "e"] as const;

const polar = ([pt, eta, phi, mass]: Value[]): Polar<Value> => ({ pt, eta, phi, mass });

/** Works on columns, element by element. */
interface Formula {
  readonly name: string;
  readonly results: number;
  /** Nanoseconds for an element. */
  readonly cost: number;
  compute(values: Value[]): Value[];
}

const DELTA_PHI: Formula = {
  name: "deltaPhi",
  results: 1,
  cost: 1,
  compute: ([a, b]) => [kinematics.deltaPhi(a, b)],
};

const PAIR_MASS: Formula = {
  name: "pairMass",
  results: 1,
  cost: 20,
  compute: (values) => [
    kinematics.PARTS.mass(kinematics.MASSES.ofFew([polar(values), polar(values.slice(4))])),
  ],
};

const TO_CARTESIAN: Formula = {
  name: "toCartesian",
  results: 4,
  cost: 15,
  compute: (values) => CARTESIAN.map((part) => kinematics.toCartesian(polar(values))[part]),
};

const TO_POLAR: Formula = {
  name: "toPolar",
  results: 4,
  cost: 15,
  compute: ([px, py, pz, e]) => POLAR.map((part) => kinematics.toPolar({ px, py, pz, e })[part]),
};

/** `phi1 - phi2`, brought into [-π, π). */
export function deltaPhi(phi1: ArrayInput, phi2: ArrayInput, options: OutOptions = {}): Promise<Column> {
  return producing(DELTA_PHI, [phi1, phi2], options, (call, _, place) =>
    applyTo(call, DELTA_PHI, acceptColumns(call, "", { phi1, phi2 }, ["phi1", "phi2"]), place),
  );
}

/** The invariant mass of each element of `first` with the same one of `second`, accurate even for light, collinear pairs. */
export function pairMass(
  first: Polar<ArrayInput>,
  second: Polar<ArrayInput>,
  options: OutOptions = {},
): Promise<Column> {
  return producing(PAIR_MASS, [first, second], options, (call, _, place) => {
    const [a, b] = [
      acceptColumns(call, "first.", first, POLAR),
      acceptColumns(call, "second.", second, POLAR),
    ];
    checkLength(b[0], lengthOf(a[0]), "value of first.pt");
    return applyTo(call, PAIR_MASS, [...a, ...b], place);
  });
}

/** The momentum and energy of each vector. */
export function toCartesian(
  vectors: Polar<ArrayInput>,
  options: OutOptions<Partial<Cartesian<NDArray>>> = {},
): Promise<Bundle<Cartesian<Column>>> {
  return producing({ name: "toCartesian", parts: CARTESIAN }, [vectors], options, (call, _, place) =>
    applyTo(call, TO_CARTESIAN, acceptColumns(call, "", vectors, POLAR), place),
  );
}

/** The inverse of `toCartesian`. A spacelike vector gets the mass 0, and one along the beam an infinite η. */
export function toPolar(
  vectors: Cartesian<ArrayInput>,
  options: OutOptions<Partial<Polar<NDArray>>> = {},
): Promise<Bundle<Polar<Column>>> {
  return producing({ name: "toPolar", parts: POLAR }, [vectors], options, (call, _, place) =>
    applyTo(call, TO_POLAR, acceptColumns(call, "", vectors, CARTESIAN), place),
  );
}

export interface SumP4Options extends MaskOptions, OutOptions<Partial<Polar<NDArray>>> {}

/** The sum of each row's live four-vectors, which is all zeros for none. Its mass is accurate even if they are light and collinear. */
export function sumP4(
  vectors: Polar<ArrayInput> & { readonly offsets: ArrayInput },
  options: SumP4Options = {},
): Promise<Bundle<Polar<Column>>> {
  return producing(
    { name: "sumP4", known: MASKS, parts: POLAR },
    [vectors],
    options,
    async (call, masks, place) => {
      const columns = acceptColumns(call, "", vectors, POLAR);
      const given = acceptSelection(call, { offsets: vectors.offsets, content: vectors.pt }, masks);
      await call.open();
      const rows = await loadRows(call, given.offsets, lengthOf(columns[0]));
      const [rowMask, contentMask] = [
        await loadMask(call, given.rowMask),
        await loadMask(call, given.contentMask),
      ];
      const terms = await loadAll(call, columns);
      const parts = await apply(call, TO_CARTESIAN, terms, (shape, dtype) => call.allocate(shape, dtype));
      const sums = await call.allocateLike(parts.map(({ dtype }) => ({ shape: [rows.count], dtype })));
      for (const [n, content] of parts.entries()) {
        const elements = rowElements({ rows, content, rowMask, contentMask });
        await foldRows(call, { accumulator: summing(call.backend.target), elements, results: [sums[n]] });
      }
      const [, , , mass] = await apply(call, TO_POLAR, sums, place);
      await mendMasses(call, { rows, contentMask }, { terms, energy: sums[3], mass });
    },
  );
}

async function applyTo(
  call: Call,
  formula: Formula,
  columns: readonly Argument[],
  place: Place,
): Promise<void> {
  await call.open();
  await apply(call, formula, await loadAll(call, columns), place);
}

async function apply(
  call: Call,
  formula: Formula,
  columns: readonly Resident[],
  place: Place,
): Promise<Resident[]> {
  const real = realOf(call.backend.target);
  const results: Resident[] = [];
  while (results.length < formula.results) results.push(await place(columns[0].shape, real));
  await run(call, {
    name: formula.name,
    dtype: real,
    inputs: { columns },
    outputs: { results },
    size: lengthOf(columns[0]),
    cost: formula.cost,
    body: (k, { columns, results }) =>
      k.vectors((at) => {
        const values = formula.compute(columns.map((column) => convert(column.load(at), real)));
        for (const [n, value] of values.entries()) results[n].store(at, value);
      }),
  });
  return results;
}
