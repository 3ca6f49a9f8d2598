// Loops over points, whose bodies are long enough that a masked vector costs them nothing.
import type { Builder } from "../../engine/language/builder.ts";
import { partialSpan, type Span } from "../../engine/language/control.ts";
import { f } from "../../engine/language/functions.ts";
import type { Target, Value } from "../../engine/language/ir.ts";
import type { KernelArray } from "../../engine/language/memory.ts";

/** Two registers of float64 at a time, whose long chains of arithmetic then overlap. */
export function lanesFor({ vectorBytes }: Target): number {
  return Math.max(1, vectorBytes / 4);
}

/** `k.forVectors` with the body recorded only once. */
export function forSpans(k: Builder, begin: Value, end: Value, body: (span: Span) => void): void {
  const spanAt = (start: Value): Span =>
    k.lanes === 1 ? k.span(start) : partialSpan(start, f`min(${end}, ${start} + ${k.lanes})`);
  k.for(begin, end, (start) => body(spanAt(start)), { step: k.lanes });
}

/** Stores a row of `columns` for each lane. */
export function storeRows(
  k: Builder,
  array: KernelArray,
  { start, mask }: Span,
  columns: readonly Value[],
  base: Value | number = 0,
): void {
  const width = columns.length;
  const byLane = (): void => {
    for (let lane = 0; lane < k.lanes; lane++) {
      k.if(f`${start} + ${lane} < ${k.end}`, () => {
        for (const [n, column] of columns.entries())
          array.store(f`${base} + ${width} * ${start} + ${width * lane + n}`, k.lane(column, lane));
      });
    }
  };
  if (width > 1 || !mask) byLane();
  else k.if(f`all(${mask})`, () => array.store(k.span(f`${base} + ${start}`), columns[0]), byLane);
}
