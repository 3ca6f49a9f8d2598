// Works out again the masses of those rows' sums that are too light for E² - p².
import type { FloatType } from "../core/dtypes.ts";
import { times } from "../core/numbers.ts";
import type { Call } from "../engine/arrays/call.ts";
import { f } from "../engine/language/functions.ts";
import type { Value } from "../engine/language/ir.ts";
import { convert } from "../engine/language/values.ts";
import { run } from "../engine/memory/launch.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { longestWalk } from "../engine/primitives/segments/long-rows.ts";
import { type Polar, SHARES } from "./four-vector-formulas.ts";
import { cancels, MASSES, PARTS } from "./kinematics.ts";
import type { Selection } from "./selection.ts";

interface Sums {
  /** The pt, η, φ and mass of each element. */
  readonly terms: readonly Resident[];
  /** Of each row. */
  readonly energy: Resident;
  readonly mass: Resident;
}

export function mendMasses(
  call: Call,
  { rows, contentMask }: Pick<Selection, "rows" | "contentMask">,
  { terms, energy, mass }: Sums,
): Promise<void> {
  const real = mass.dtype as FloatType;
  return run(call, {
    name: "light sums",
    dtype: real,
    lanes: 1,
    inputs: { offsets: rows.offsets, terms, contentMask, energy, longest: longestWalk(call.backend.target) },
    outputs: { mass },
    size: rows.count,
    cost: 2,
    body: (k, { offsets, terms, contentMask, energy, longest, mass }) =>
      k.items((row) => {
        const termAt = (at: Value): Polar<Value> => {
          const [pt, eta, phi, mass] = terms.map((column) => convert(column.load(at), real));
          return { pt, eta, phi, mass };
        };
        const mend = (start: Value, end: Value): void => {
          const forTerms = (visit: (term: Polar<Value>) => void): void =>
            k.for(start, end, (at) => k.if(f`${contentMask?.load(at) ?? 1} != 0`, () => visit(termAt(at))));
          const count = k.variable(0, "int32");
          forTerms((term) => {
            count.set(f`${count} + 1`);
            mass.store(row, f`abs(${term.mass})`);
          });
          k.if(f`${count} > 1`, () => {
            const [most, eta, phi, ...totals] = times(3 + SHARES, () => k.variable(0, real));
            forTerms((term) => {
              const p = PARTS.p(term.pt, PARTS.pz(term.pt, term.eta));
              k.if(f`${p} > ${most}`, () => {
                most.set(p);
                eta.set(term.eta);
                phi.set(term.phi);
              });
            });
            forTerms((term) => {
              const shares = MASSES.shares(term, { eta: eta.get(), phi: phi.get() });
              for (const [n, total] of totals.entries()) total.set(f`${total} + ${shares[n]}`);
            });
            mass.store(row, PARTS.mass(MASSES.ofMany(totals.map((total) => total.get()))));
          });
        };
        // A row that is masked out has no energy, and so is passed over.
        k.if(cancels(f`${mass.load(row)} ** 2`, energy.load(row)), () => {
          const [start, end] = [offsets.load(row), offsets.load(f`${row} + 1`)];
          k.if(f`${end} - ${start} <= ${longest}`, () => mend(start, end));
        });
      }),
  });
}
