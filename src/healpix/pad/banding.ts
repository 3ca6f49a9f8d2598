import { byteSize } from "../../core/dtypes.ts";
import { ceilDiv, clamp } from "../../core/numbers.ts";
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import { unravel } from "../../engine/language/indexing.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import type { Cut } from "./fills.ts";
import type { PadJob } from "./job.ts";
import { type Halo, ROLE, sidesOf } from "./pieces.ts";
import { ARRIVALS, type Arrival, LINE_BYTES } from "./runs.ts";
import { forPieces } from "./tables.ts";

/** What is worked on fits the first-level cache, unless that leaves too few rows to transpose. Sums gain from longer pieces. */
export const BAND = { bytes: 16 * 1024, adjointBytes: 64 * 1024, leastRows: 16, mostStagedBytes: 192 * 1024 };

/** The kernel's arguments that place a band. A face has `planes` of cells, and a cell has `depth` values. */
type Bands<T> = Readonly<Record<"side" | "sourceSide" | "planes" | "rows" | "bands", T>> & {
  readonly depth: T | 1;
};

/** Where a band's values begin, and how many there are. */
export interface Band {
  readonly start: Value;
  readonly count: Value;
  /** The same share of the same face of the source. */
  readonly sourceStart: Value;
  /** Cuts count from `origin`, in place of `start`. */
  forCuts(origin: Value | 0, body: (cut: Cut) => void): void;
}

export function planBands({
  halo,
  source,
  spheres,
  channels,
  channelsLast,
}: PadJob): Bands<number> & { size: number; cost: number } {
  const { side, sourceSide } = sidesOf(halo);
  const [planes, depth] = channelsLast ? [1, channels] : [channels, 1];
  const cellBytes = depth * byteSize(source.dtype);
  const isAdjoint = halo.direction === "adjoint";
  const isSparse = halo.direction === "refresh" || halo.direction === "diagonals";
  const rowBytes = Math.min(
    side * cellBytes,
    channelsLast || isAdjoint ? Infinity : 2 * (halo.padding * cellBytes + LINE_BYTES),
  );
  const fitting = 2 ** Math.floor(Math.log2((isAdjoint ? BAND.adjointBytes : BAND.bytes) / rowBytes));
  const stageable = Math.floor(BAND.mostStagedBytes / (side * Math.max(4, cellBytes)));
  const rows = clamp(
    isSparse ? 64 : Math.min(fitting, 2 ** Math.floor(Math.log2(stageable))),
    channelsLast ? 1 : BAND.leastRows,
    side,
  );
  const bands = ceilDiv(side, rows);
  const traffic = isSparse
    ? 4 * side * halo.padding * Math.max(LINE_BYTES, cellBytes / side)
    : (side ** 2 + sourceSide ** 2) * cellBytes;
  return {
    side,
    sourceSide,
    planes,
    depth,
    rows,
    bands,
    size: spheres * planes * 12 * bands,
    cost: 40 + traffic / bands / 20,
  };
}

/** All faces of one channel go in a row, so that halos read what is still in the cache. */
export function forBands(
  k: Builder,
  table: KernelArray,
  { side, sourceSide, planes, depth, rows, bands }: Bands<Value>,
  body: (band: Band) => void,
): void {
  k.items((item) => {
    const [sphere, plane, face, band] = unravel(item, [0, planes, 12, bands]);
    const planeOf = (of: Value): Value => f`(${sphere} * 12 + ${of}) * ${planes} + ${plane}`;
    const top = f`${band} * ${rows}`;
    const bottom = f`min(${side}, ${top} + ${rows})`;
    const forCuts: Band["forCuts"] = (origin, visit) =>
      forPieces(k, table, face, (piece) => {
        const skipped = f`max(0, ${top} - ${piece.top})`;
        const height = f`min(${piece.height}, ${bottom} - ${piece.top}) - ${skipped}`;
        k.if(f`${height} > 0`, () => {
          const indent = f`${skipped} * ${piece.lean}`;
          const cell = f`(${piece.top} + ${skipped} - ${top}) * ${side} + ${piece.left} + ${indent}`;
          const position = f`${piece.origin} + ${skipped} * ${piece.rowStep} + ${indent} * ${piece.columnStep}`;
          visit({
            ...piece,
            height,
            width: f`${piece.width} + ${skipped} * ${piece.growth}`,
            to: f`${origin} + ${cell} * ${depth}`,
            from: f`(${planeOf(piece.sourceFace)} * ${sourceSide} * ${sourceSide} + ${position}) * ${depth}`,
          });
        });
      });
    body({
      start: f`(${planeOf(face)} * ${side} + ${top}) * ${side} * ${depth}`,
      count: f`(${bottom} - ${top}) * ${side} * ${depth}`,
      sourceStart: f`(${planeOf(face)} * ${sourceSide} + div(${top} * ${sourceSide}, ${side})) * ${sourceSide} * ${depth}`,
      forCuts,
    });
  });
}

/** Branches on a cut's role, to the way that its values arrive. */
export function byRole(
  k: Builder,
  { role }: Cut,
  { direction }: Halo,
  fill: (role: keyof typeof ROLE, arrival: Arrival) => void,
): void {
  const { copy, average, start, add, addHalf } = ARRIVALS;
  const [interior, halo, shared] = direction === "adjoint" ? [start, add, addHalf] : [copy, copy, average];
  k.if(
    f`${role} == ${ROLE.interior}`,
    () => fill("interior", interior),
    () =>
      k.if(
        f`${role} == ${ROLE.halo}`,
        () => fill("halo", halo),
        () => fill("shared", shared),
      ),
  );
}
