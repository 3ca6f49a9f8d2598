// Moving runs of values: the arithmetic of padding, and the loops that both methods share.

import { isFloat } from "../../core/dtypes.ts";
import { times } from "../../core/numbers.ts";
import type { Builder } from "../../engine/language/builder.ts";
import type { Span } from "../../engine/language/control.ts";
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import { transpose } from "../../engine/language/lanes.ts";
import { exact } from "../../engine/language/math/basic.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import type { Operand } from "../../engine/language/values.ts";
import { isUnseen } from "../kernels/maps.ts";

/** What a cell becomes when a value arrives. What it held is read only if it is needed. */
export type Arrival = (value: Value, held: () => Value) => Value;

export const ARRIVALS = {
  copy: (value) => value,
  average: (value, held) => mean(held(), value),
  start: (value) => f`0 + ${value}`,
  add: (value, held) => f`${held()} + ${value}`,
  addHalf: (value, held) => f`${held()} + 0.5 * ${value}`,
} satisfies Record<string, Arrival>;

/** It cannot overflow. That of integers is exact, then cut toward zero. */
function mean(a: Value, b: Value): Value {
  if (isFloat(a.type)) {
    const halfway = exact`isFinite(${a} + ${b}) ? 0.5 * (${a} + ${b}) : 0.5 * ${a} + 0.5 * ${b}`;
    // Half of UNSEEN would pass for data.
    return f`${isUnseen(a)} ? ${a} : ${isUnseen(b)} ? ${b} : ${halfway}`;
  }
  const floor = f`(${a} & ${b}) + ((${a} ^ ${b}) >> 1)`;
  return f`${floor} + (${floor} < 0 ? (${a} ^ ${b}) & 1 : 0)`;
}

/** The arrival of any source but a cell's first. */
export function laterArrival(isAdjoint: boolean, isShared: Value): Arrival {
  const [shared, whole]: Arrival[] = isAdjoint
    ? [ARRIVALS.addHalf, ARRIVALS.add]
    : [ARRIVALS.average, ARRIVALS.copy];
  return (value, held) => f`${isShared} ? ${shared(value, held)} : ${whole(value, held)}`;
}

export interface Route {
  readonly source: KernelArray;
  readonly target: KernelArray;
  readonly arrival: Arrival;
  readonly stream?: boolean;
  /** Runs for about every cache line that is read, to prefetch. */
  readonly onLine?: (at: Value) => void;
  /** Runs once for each so many values that are moved in vectors, to prefetch at their pace. */
  readonly onMoved?: (count: number) => void;
}

export const LINE_BYTES = 64;

export class Mover {
  /** Vectors in a trip of a loop: a cache line's worth. */
  readonly #unroll: number;

  constructor(
    readonly k: Builder,
    readonly route: Route,
  ) {
    this.#unroll = Math.max(1, LINE_BYTES / k.lanes / (route.source.dtype.endsWith("64") ? 8 : 4));
  }

  with(changes: Partial<Route>): Mover {
    return new Mover(this.k, { ...this.route, ...changes });
  }

  /** One value at a time, with any steps. */
  line(to: Value, toStep: Operand, from: Value, fromStep: Operand, count: Operand): void {
    this.k.for(0, count, (n) =>
      this.#put(f`${to} + ${n} * ${toStep}`, this.route.source.load(f`${from} + ${n} * ${fromStep}`)),
    );
  }

  /** Neighbouring values, read forward or backward. Masked stores are slow on some processors, so the tail is scalar. */
  run(to: Value, from: Value, count: Value, step: 1 | -1 = 1): void {
    const { k } = this;
    const { source, onLine } = this.route;
    const reversed = times(k.lanes, (lane) => k.lanes - 1 - lane);
    const vectors = (first: Operand, unroll: number): Value => {
      const end = f`${count} & ${-unroll * k.lanes}`;
      const trip = (n: Value): void => {
        const [here, there] = [f`${to} + ${n}`, step > 0 ? f`${from} + ${n}` : f`${from} - ${n}`];
        onLine?.(there);
        this.route.onMoved?.(unroll * k.lanes);
        for (let lane = 0; lane < unroll * k.lanes; lane += k.lanes) {
          const value = source.load(k.span(f`${there} + ${step > 0 ? lane : 1 - k.lanes - lane}`));
          this.#put(k.span(f`${here} + ${lane}`), step > 0 ? value : k.shuffle(value, value, reversed));
        }
      };
      k.for(first, end, trip, { step: unroll * k.lanes });
      return end;
    };
    const lines = vectors(0, this.#unroll);
    k.if(f`${lines} < ${count}`, () => {
      const done = this.#unroll > 1 ? vectors(lines, 1) : lines;
      this.line(f`${to} + ${done}`, 1, f`${from} + ${step} * ${done}`, step, f`${count} - ${done}`);
    });
  }

  /** A square of a vector's width, whose columns are read as vectors at `fromStep` apart and written as rows. */
  transpose(to: Value, toStep: Value, from: Value, fromStep: Value): void {
    const { k } = this;
    const { source, onLine } = this.route;
    const starts = times(k.lanes, (n) => f`${from} + ${n} * ${fromStep}`);
    for (const start of starts) onLine?.(start);
    this.route.onMoved?.(k.lanes ** 2);
    const rows = transpose(
      k,
      starts.map((start) => source.load(k.span(start))),
    );
    for (const [n, row] of rows.entries()) this.#put(k.span(f`${to} + ${n} * ${toStep}`), row);
  }

  #put(at: Value | Span, value: Value): void {
    const { target, arrival, stream } = this.route;
    target.store(
      at,
      arrival(value, () => target.load(at)),
      { stream },
    );
  }
}
