// The cases of the jagged benchmark: a public call, and the plain loop that its answer is checked against.

import type { DType, TypedArray } from "../core/dtypes.ts";
import { times } from "../core/numbers.ts";
import { map } from "../engine/arrays/map.ts";
import type { NDArray } from "../engine/arrays/ndarray.ts";
import { histogram } from "../histogram/functions.ts";
import type { Histogram } from "../histogram/histogram.ts";
import * as jagged from "../jagged/index.ts";
import { simulateEvents } from "./events.ts";
import * as plain from "./jagged-loops.ts";

export const ROOF = "copy";

/** 100 bins that widen with pt, as analyses have them. */
const EDGES = Float64Array.from(times(101, (n) => 15 + 0.5 * n + 0.02 * n * n));
const SCALE_FACTORS = Float32Array.from(times(100, (n) => 1 + 0.1 * Math.sin(n)));
const CUT = 0.4;

export const SETTINGS = { edges: [...EDGES], scaleFactors: [...SCALE_FACTORS], cut: CUT };

export type Columns = ReturnType<typeof columnsOf>;

export function columnsOf(count: number): Record<ColumnName, Float32Array | Int32Array | Uint8Array> {
  const { Jet_pt, Jet_eta, Jet_phi, Muon_eta, Muon_phi, Muon_charge, MET_pt, genWeight } =
    simulateEvents(count);
  const good = new Uint8Array(Jet_pt.content.length).map((_, n) => Number(Jet_pt.content[n] > 25));
  // The same jets, but with a third of them in one row.
  const [from, to] = [Math.floor(count / 3), Math.floor((2 * count) / 3)];
  const lopsided = new Int32Array(count + 1 - (to - from));
  lopsided.set(Jet_pt.offsets.subarray(0, from));
  lopsided.set(Jet_pt.offsets.subarray(to), from);
  return {
    jets: Jet_pt.offsets,
    pt: Jet_pt.content,
    eta: Jet_eta.content,
    phi: Jet_phi.content,
    good,
    selected: new Uint8Array(count).map((_, n) => Number(MET_pt[n] > 10)),
    lopsided,
    muons: Muon_eta.offsets,
    muonEta: Muon_eta.content,
    muonPhi: Muon_phi.content,
    charge: Muon_charge.content,
    met: MET_pt,
    weight: genWeight,
  };
}

export type ColumnName =
  | ("jets" | "pt" | "eta" | "phi" | "good" | "selected" | "lopsided")
  | ("muons" | "muonEta" | "muonPhi" | "charge" | "met" | "weight");

export interface JaggedCase {
  readonly name: string;
  readonly inputs: readonly ColumnName[];
  /** The first is the answer. */
  readonly outputs: readonly DType[];
  /** How far, relative to its size, an entry of the answer may be from the loop's. */
  readonly tolerance?: number;
  call(inputs: readonly NDArray[], outputs: readonly NDArray[]): Promise<unknown>;
  expected(...inputs: plain.Column[]): TypedArray;
}

export function cellsOf(filled: Histogram): Float64Array {
  return Float64Array.of(...filled.values({ flow: true }), ...filled.variances({ flow: true }));
}

const REGULAR = times(101, (n) => 2 * n);

export const CASES: readonly JaggedCase[] = [
  {
    name: ROOF,
    inputs: ["pt"],
    outputs: ["float32"],
    call: ([x], [out]) => map({ x }, "x", { out }),
    expected: (pt) => pt,
  },
  {
    name: "sum",
    inputs: ["jets", "pt"],
    outputs: ["float64"],
    tolerance: 1e-12,
    call: ([offsets, content], [out]) => jagged.sum({ offsets, content }, { out }),
    expected: plain.sum,
  },
  {
    name: "masked sum",
    inputs: ["jets", "pt", "good", "selected"],
    outputs: ["float64"],
    tolerance: 1e-12,
    call: ([offsets, content, contentMask, rowMask], [out]) =>
      jagged.sum({ offsets, content }, { contentMask, rowMask, out }),
    expected: plain.sum,
  },
  {
    name: "sum, one row a third of all",
    inputs: ["lopsided", "pt"],
    outputs: ["float64"],
    tolerance: 1e-10,
    call: ([offsets, content], [out]) => jagged.sum({ offsets, content }, { out }),
    expected: plain.sum,
  },
  {
    name: "max",
    inputs: ["jets", "pt"],
    outputs: ["float32", "uint8"],
    call: ([offsets, content], [values, valid]) =>
      jagged.max({ offsets, content }, { out: { values, valid } }),
    expected: plain.max,
  },
  {
    name: "get",
    inputs: ["jets", "pt"],
    outputs: ["float32", "uint8"],
    call: ([offsets, content], [values, valid]) =>
      jagged.get({ offsets, content }, 1, { out: { values, valid } }),
    expected: plain.second,
  },
  {
    name: "masked get",
    inputs: ["jets", "pt", "good"],
    outputs: ["float32", "uint8"],
    call: ([offsets, content, contentMask], [values, valid]) =>
      jagged.get({ offsets, content }, 1, { contentMask, out: { values, valid } }),
    expected: plain.second,
  },
  {
    name: "opposite sign",
    inputs: ["muons", "charge"],
    outputs: ["uint8"],
    call: ([offsets, content], [out]) => jagged.oppositeSign({ offsets, content }, { out }),
    expected: plain.oppositeSign,
  },
  {
    name: "delta-R mask",
    inputs: ["jets", "eta", "phi", "muons", "muonEta", "muonPhi"],
    outputs: ["uint8"],
    call: ([offsets, eta, phi, muons, muonEta, muonPhi], [out]) =>
      jagged.deltaRMask(
        { offsets, eta, phi },
        { offsets: muons, eta: muonEta, phi: muonPhi },
        { cut: CUT, out },
      ),
    expected: (...columns) => plain.isolated(columns, CUT),
  },
  {
    name: "look-up",
    inputs: ["pt"],
    outputs: ["float32"],
    call: ([pt], [out]) => jagged.lookup({ edges: EDGES, values: SCALE_FACTORS }, pt, { out }),
    expected: (pt) => plain.lookup(pt, EDGES, SCALE_FACTORS),
  },
  {
    name: "histogram, regular",
    inputs: ["met", "weight"],
    outputs: [],
    tolerance: 1e-9,
    call: ([met, weights]) => histogram(met, { bins: 100, range: [0, 200], weights }),
    expected: (met, weights) => plain.weightedCells(met, weights, REGULAR),
  },
  {
    name: "histogram, variable",
    inputs: ["met", "weight"],
    outputs: [],
    tolerance: 1e-9,
    call: ([met, weights]) => histogram(met, { edges: EDGES, weights }),
    expected: (met, weights) => plain.weightedCells(met, weights, EDGES),
  },
];
