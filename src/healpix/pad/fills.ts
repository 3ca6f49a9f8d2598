// The loops that fill one piece, by how it lies in its source.
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { Piece } from "./pieces.ts";
import type { Mover } from "./runs.ts";

/** A piece cut down to a band, with its first cell's place in the two arrays. */
export interface Cut extends Piece<Value> {
  readonly to: Value;
  readonly from: Value;
}

export function forRows(
  k: Builder,
  { to, from, height, width, lean, growth, rowStep, columnStep }: Cut,
  side: Value,
  depth: Value | number,
  body: (to: Value, from: Value, count: Value) => void,
): void {
  const [toStep, fromStep] = [
    f`(${side} + ${lean}) * ${depth}`,
    f`(${rowStep} + ${lean} * ${columnStep}) * ${depth}`,
  ];
  k.for(0, height, (j) =>
    body(f`${to} + ${j} * ${toStep}`, f`${from} + ${j} * ${fromStep}`, f`${width} + ${j} * ${growth}`),
  );
}

/** With the channels last, each cell is a run, and an unturned row is one long run. */
export function fillCells(
  k: Builder,
  cut: Cut,
  side: Value,
  depth: Value,
  run: (to: Value, from: Value, count: Value) => void,
): void {
  const isStraight = f`${cut.columnStep} == 1`;
  forRows(k, cut, side, depth, (to, from, count) =>
    k.for(0, f`${isStraight} ? 1 : ${count}`, (n) =>
      run(
        f`${to} + ${n} * ${depth}`,
        f`${from} + ${n} * ${cut.columnStep} * ${depth}`,
        f`(${isStraight} ? ${count} : 1) * ${depth}`,
      ),
    ),
  );
}

export function fillLines(mover: Mover, cut: Cut, side: Value): void {
  forRows(mover.k, cut, side, 1, (to, from, count) => mover.line(to, 1, from, cut.columnStep, count));
}

/** Rows that lie along the source's are copied as runs, and rectangles that lie across them are transposed. */
export function fillValues(mover: Mover, cut: Cut, side: Value): void {
  const { k } = mover;
  const { lean, growth, width, rowStep, columnStep } = cut;
  const byRows = (step: 1 | -1) => (): void =>
    forRows(k, cut, side, 1, (to, from, count) => mover.run(to, from, count, step));
  const isRectangle = f`${lean} == 0 && ${growth} == 0`;
  k.if(
    f`${isRectangle} && (abs(${rowStep}) == 1 || ${width} < ${k.lanes})`,
    () => fillAcross(mover, cut, side),
    () =>
      k.if(f`${columnStep} == 1`, byRows(1), () =>
        k.if(f`${columnStep} == -1`, byRows(-1), () => fillLines(mover, cut, side)),
      ),
  );
}

/** Whole squares, then the columns and rows that are left over. */
function fillAcross(mover: Mover, { to, from, height, width, rowStep, columnStep }: Cut, side: Value): void {
  const { k } = mover;
  const [rows, columns] = [f`${height} & ${-k.lanes}`, f`${width} & ${-k.lanes}`];
  const at = (row: Value | number, column: Value | number): [Value, Value] => [
    f`${to} + ${row} * ${side} + ${column}`,
    f`${from} + ${row} * ${rowStep} + ${column} * ${columnStep}`,
  ];
  const square = (row: Value, column: Value): void => {
    // Vectors are read from their lowest address, which may belong to the square's last row.
    const [here, there] = at(f`${row} + (${rowStep} < 0 ? ${k.lanes - 1} : 0)`, column);
    mover.transpose(here, f`${rowStep} * ${side}`, there, columnStep);
  };
  const step = k.lanes;
  k.for(0, columns, (column) => k.for(0, rows, (row) => square(row, column), { step }), { step });
  k.for(columns, width, (column) => {
    const [here, there] = at(0, column);
    mover.line(here, side, there, rowStep, height);
  });
  k.for(rows, height, (row) => {
    const [here, there] = at(row, 0);
    mover.line(here, 1, there, columnStep, columns);
  });
}
