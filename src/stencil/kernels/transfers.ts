// Moves one plane of a tile between the arrays and its rings.
import { byteSize } from "../../core/dtypes.ts";
import { partialSpan, type Span } from "../../engine/language/control.ts";
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import { bitcast } from "../../engine/language/values.ts";
import type { Rings } from "./rings.ts";
import type { Tile } from "./tile.ts";

/** Rows of a tile are too short for the processor's own prefetcher, so each asks for one this far ahead. */
const PREFETCH_ROWS = 3;

function sweepsRows({ grid, sweep, firstPlaneAxis }: Tile): boolean {
  return sweep >= 0 && firstPlaneAxis === grid.last;
}

/** Where a plane is one row, each step asks for a share of the next slab, which then arrives during the arithmetic. */
export function prefetchSlab(tile: Tile, z: Value, slab: number, level: Value): void {
  if (!sweepsRows(tile)) return;
  const { grid, tiles } = tile;
  const { start, end } = tile.reaches[grid.last];
  const line = 64 / byteSize(grid.layout.dtype);
  const prefetch = (x: Value): void => {
    for (let plane = 0; plane < slab; plane++)
      tile.forRows(f`${z} + ${plane}`, "read", (row) => {
        for (const [field, source] of grid.sources.entries())
          source.prefetch(f`${grid.rowStart(field, row)} + ${x}`);
      });
  };
  const first = f`${start} + (${level} - 1) * ${line}`;
  grid.k.for(first, f`${end} + ${line}`, prefetch, { step: f`${tiles.steps} * ${line}` });
}

export function loadPlane(rings: Rings, z: Value, unroll: number): void {
  const { tile } = rings;
  const { grid } = tile;
  const { k, last } = grid;
  const { start, end } = tile.reaches[last];
  tile.forRows(z, "read", (unrolled) => {
    const row = unrolled.map((position, axis) => tile.wrapped(axis, position));
    const ahead = row.map((position, axis) =>
      axis === last - 1 ? f`${position} + ${PREFETCH_ROWS}` : position,
    );
    const x = k.variable(start);
    // An unrolled periodic row comes in several pieces.
    const loadPiece = (): void => {
      const from = tile.wrapped(last, x.get());
      const length = f`min(${end} - ${x}, ${grid.extents[last]} - ${from})`;
      const shift = f`${tile.offsetOf([...unrolled, x])} - ${from}`;
      const copy = (span: Span): void => {
        const keep = (plane: Value, value: Value): void =>
          tile.tiles.scratch.store(span.plus(f`${plane} + ${shift}`), bitcast(value, grid.layout.dtype));
        for (const [field, source] of grid.sources.entries()) {
          if (last > 0 && !sweepsRows(tile))
            source.prefetch(f`${grid.rowStart(field, ahead)} + ${span.start}`);
          keep(
            rings.field(field, 0, z),
            tile.tiles.stage(field, grid.prepare(field, grid.load(field, grid.rowStart(field, row), span))),
          );
        }
        for (const axis of grid.rule.indexed) keep(rings.index(axis, z), grid.index(axis, row, span));
      };
      k.forVectors(from, f`${from} + ${length}`, copy, { unroll });
      x.set(f`${x} + ${length}`);
    };
    k.while(() => f`${x} < ${end}`, loadPiece);
  });
  for (const field of grid.sources.keys()) tile.fillMargins(rings.field(field, 0, z), grid.outside(field));
}

export function writePlane(rings: Rings, z: Value, unroll: number, stream: boolean): void {
  const { tile } = rings;
  const { grid, tiles } = tile;
  const { k } = grid;
  const { coreStart, coreEnd } = tile.reaches[grid.last];
  tile.forRows(z, "written", (row) => {
    const start = grid.rowStart(0, row);
    const copy = (span: Span): void => {
      for (const [field, target] of grid.targets.entries()) {
        const from = f`${rings.field(field, tiles.steps, z)} + ${tile.offsetOf([...row, 0])}`;
        target.store(span.plus(start), tiles.scratch.load(span.plus(from)), { stream });
      }
    };
    const aligned = f`min(${coreEnd}, ${coreStart} + (-(${start} + ${coreStart}) & ${k.lanes - 1}))`;
    k.if(f`${aligned} > ${coreStart}`, () => copy(partialSpan(coreStart, aligned)));
    k.forVectors(aligned, coreEnd, copy, { unroll });
  });
}
