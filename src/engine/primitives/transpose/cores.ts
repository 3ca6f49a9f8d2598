// An item is a tile. Squares of a vector's width are turned in registers, where the strides and extents allow it.

import { byteSize, type DType } from "../../../core/dtypes.ts";
import { times } from "../../../core/numbers.ts";
import type { Builder } from "../../language/builder.ts";
import { f } from "../../language/functions.ts";
import { registerType, type Target, type Value } from "../../language/ir.ts";
import { transpose } from "../../language/lanes.ts";
import { shouldStream } from "../../memory/tuning.ts";
import { type Axes, boxOf, tileFor } from "./axes.ts";
import type { Move, Schedule } from "./schedule.ts";

const LINE_BYTES = 64;
/** A tile fits the first cache, and each of its rows is a few lines. */
const TILE_BYTES = 16 * 1024;
/** The processor does not foresee rows that are far apart, so they are asked for this many before they are written. */
const ROWS_AHEAD = 4;

export function onCores(machine: Target, axes: Axes, dtype: DType, bytes: number): Schedule {
  const { shared, read, written } = axes;
  const size = byteSize(dtype);
  const [width, cells] = [Math.max(1, machine.vectorBytes / Math.max(4, size)), TILE_BYTES / size];
  const usual = { members: 1, tile: tileFor(axes, cells) };
  if (shared.extent > 1) {
    const lanes = shared.from === 1 && shared.to === 1 && shared.extent >= width ? width : 1;
    return { ...usual, key: "runs", lanes, cost: lanes > 1 ? 0.3 : 1, body: copyRuns };
  }
  if (read.from === 1 && written.to === 1 && Math.min(read.extent, written.extent) >= width) {
    const stream = size >= 4 && shouldStream(machine, bytes) && writesWholeLines(axes, size);
    const body = (k: Builder, move: Move): void => turnSquares(k, move, cells, stream);
    return { ...usual, key: `squares ${stream}`, lanes: width, cost: 0.4, body };
  }
  const isWritingLong = usual.tile.written >= usual.tile.read;
  const body = (k: Builder, move: Move): void => copyCells(k, move, isWritingLong);
  return { ...usual, key: `cells ${isWritingLong}`, lanes: 1, cost: 1, body };
}

function writesWholeLines({ to, written, read, outer }: Axes, size: number): boolean {
  const counts = [to, written.extent, read.to, ...outer.map((axis) => axis.to)];
  return counts.every((count) => (count * size) % LINE_BYTES === 0);
}

/** The last vector overlaps the one before it, which is quicker than a mask. */
function forWholeVectors(k: Builder, count: Value, body: (first: Value) => void): void {
  k.for(0, count, (first) => body(k.lanes > 1 ? f`min(${first}, ${count} - ${k.lanes})` : first), {
    step: k.lanes,
  });
}

/** The tile is put together in a private array, because rows of the target that are 2ⁿ apart would evict each other. */
function turnSquares(
  k: Builder,
  { axes, tile, valueAt, target }: Move,
  cells: number,
  stream: boolean,
): void {
  const turned = k.privateArray(registerType(target.dtype) as DType, cells);
  k.items((number) => {
    const { extents, at } = boxOf(axes, tile, number, { shared: 1, read: k.lanes, written: k.lanes });
    forWholeVectors(k, extents.written, (written) => {
      const first = at("from", { shared: 0, read: 0, written });
      forWholeVectors(k, extents.read, (read) => {
        const rows = times(k.lanes, (n) =>
          valueAt(k.span(f`${first} + ${n} * ${axes.written.from} + ${read}`)),
        );
        for (const [n, column] of transpose(k, rows).entries())
          turned.store(k.span(f`(${read} + ${n}) * ${tile.written} + ${written}`), column);
      });
    });
    k.for(0, extents.read, (read) => {
      const [row, first] = [f`${read} * ${tile.written}`, at("to", { shared: 0, read, written: 0 })];
      if (!stream && k.target.streams) {
        const ahead = f`${first} + ${ROWS_AHEAD} * ${axes.read.to}`;
        const step = LINE_BYTES / byteSize(target.dtype);
        k.for(0, extents.written, (written) => target.prefetch(f`${ahead} + ${written}`), { step });
      }
      forWholeVectors(k, extents.written, (written) =>
        target.store(k.span(f`${first} + ${written}`), turned.load(k.span(f`${row} + ${written}`)), {
          stream,
        }),
      );
    });
  });
}

function copyRuns(k: Builder, { axes, tile, valueAt, target }: Move): void {
  k.items((number) => {
    const { extents, at } = boxOf(axes, tile, number, { shared: k.lanes, read: 1, written: 1 });
    k.for(0, extents.read, (read) =>
      k.for(0, extents.written, (written) =>
        forWholeVectors(k, extents.shared, (shared) => {
          const cell = { shared, read, written };
          target.store(k.span(at("to", cell)), valueAt(k.span(at("from", cell))));
        }),
      ),
    );
  });
}

/** The longer side of the tile gets the inner loop. */
function copyCells(k: Builder, { axes, tile, valueAt, target }: Move, isWritingLong: boolean): void {
  const [short, long] = isWritingLong ? (["read", "written"] as const) : (["written", "read"] as const);
  k.items((number) => {
    const { extents, at } = boxOf(axes, tile, number);
    k.for(0, extents[short], (line) =>
      k.for(0, extents[long], (along) => {
        const cell = { shared: 0, read: line, written: line, [long]: along };
        target.store(at("to", cell), valueAt(k.span(at("from", cell))));
      }),
    );
  });
}
