// Builds trees on cores: each node is cut at its exact median along its widest axis, a vector at a time.
import type { FloatType } from "../../core/dtypes.ts";
import type { Builder } from "../../engine/language/builder.ts";
import type { Span } from "../../engine/language/control.ts";
import { f } from "../../engine/language/functions.ts";
import { unravel } from "../../engine/language/indexing.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import { constant, convert, type Operand, type Variable } from "../../engine/language/values.ts";
import { type Clouds, LEAF, NO_ROW } from "./layout.ts";

/** Consecutive elements of an array. */
interface Run {
  readonly first: Value;
  readonly count: Value;
}

interface Spares {
  /** Room for the right halves, as long as the slots. */
  readonly points: KernelArray;
  readonly rows: KernelArray;
  /** For each vector of slots, the lanes that go left. */
  readonly sides: KernelArray;
}

/** Items are the nodes of `largest` slots. Each is worked down to its nodes of `smallest`. */
export function splitNodes(k: Builder, of: Clouds, spare: Spares, [largest, smallest, nodes]: Value[]): void {
  const [{ axes }, dtype] = [of, of.points.dtype as FloatType];
  const splitter = new Splitter(k, of, spare);

  k.items((item) => {
    const [cloud, place] = unravel(item, [of.clouds, nodes]);
    const [tree, total] = [of.tree(cloud), of.count(cloud)];
    const [size, firstNode] = [k.variable(largest), k.variable(f`${nodes} + ${place}`)];
    k.while(
      () => f`${size} >= ${smallest}`,
      () => {
        const node = k.variable(firstNode);
        const eachNode = (start: Value): void => {
          const slots = {
            first: f`${of.firstSlot(cloud)} + ${start}`,
            count: f`clamp(${total} - ${start}, 0, ${size})`,
          };
          const [widest, low, high] = [k.variable(0), k.variable(0, dtype), k.variable(-1, dtype)];
          axes.each((axis) => {
            const [from, to] = splitter.range({ ...slots, first: of.at(axis, slots.first) });
            tree.setSides(node, axis, from, to);
            const wider = f`${to} - ${from} > ${high} - ${low}`;
            widest.set(f`${wider} ? ${axis} : ${widest}`);
            low.set(f`${wider} ? ${from} : ${low}`);
            high.set(f`${wider} ? ${to} : ${high}`);
          });
          tree.setLowest(node, NO_ROW);
          k.if(f`${slots.count} > 0`, () => tree.setLowest(node, of.rows.load(slots.first)));
          const half = f`${size} >> 1`;
          k.if(f`${size} > ${LEAF} && ${slots.count} > ${half} && ${low} < ${high}`, () =>
            splitter.split(slots, half, widest.get(), low, high),
          );
          node.set(f`${node} + 1`);
        };
        k.for(f`${place} * ${largest}`, f`(${place} + 1) * ${largest}`, eachNode, { step: size });
        size.set(f`${size} >> 1`);
        firstNode.set(f`2 * ${firstNode}`);
      },
    );
  });
}

/** The median lies from `low` to `high`. Exactly `below` keys are less than `low`, and about `upTo` less than `high`. */
type Bracket = Readonly<Record<"low" | "high" | "below" | "upTo", Variable>>;

const GUESSES = 10;

class Splitter {
  readonly #infinity: Value;

  constructor(
    readonly k: Builder,
    readonly of: Clouds,
    readonly spare: Spares,
  ) {
    this.#infinity = constant(Infinity, of.points.dtype as FloatType);
  }

  range(run: Run): [Value, Value] {
    const { k } = this;
    const [low, high] = [k.variable(k.splat(this.#infinity)), k.variable(k.splat(f`-${this.#infinity}`))];
    this.#scan(run, (x, { mask = true }) => {
      low.set(f`least(${low}, ${mask} ? ${x} : Infinity)`);
      high.set(f`greatest(${high}, ${mask} ? ${x} : -Infinity)`);
    });
    return [this.#least(low), this.#greatest(high)];
  }

  /** Moves the `half` lowest points to the front. The order within each side is kept, so ties go by row. */
  split(slots: Run, half: Value, axis: Value, low: Variable, high: Variable): void {
    const { of } = this;
    const keys = { ...slots, first: of.at(axis, slots.first) };
    const [below, upTo] = [this.k.variable(0), this.k.variable(slots.count)];
    this.#guessMedian(keys, half, { low, high, below, upTo });
    this.#settleMedian(keys, half, { low, high, below, upTo });
    this.#chooseSides(keys, slots.first, low.get(), f`${half} - ${below}`);
    of.axes.each((each) => this.#partition(of.points, of.at(each, 0), this.spare.points, slots, half));
    this.#partition(of.rows, 0, this.spare.rows, slots, half);
  }

  /** Guesses cuts by the secant method, and only counts. That is cheap, and soon exact unless the median is tied. */
  #guessMedian(keys: Run, half: Value, { low, high, below, upTo }: Bracket): void {
    const { k } = this;
    const real = (n: Value): Value => convert(n, this.#infinity.type);
    const along = (from: Operand, to: Operand, fromRank: Operand, toRank: Operand): Value =>
      f`${from} + (${to} - ${from}) * (${real(f`${half} - ${fromRank}`)} / ${real(f`${toRank} - ${fromRank}`)})`;
    const within = (): Value => f`least(${along(low, high, below, upTo)}, ${high})`;
    const [cut, lastCut, lastCount] = [k.variable(within()), k.variable(low), k.variable(0)];
    k.for(0, GUESSES, () => {
      const count = k.variable(0);
      this.#scan(keys, (x, { mask = true }) =>
        count.set(f`${count} + popcount(bitmask(${x} < ${cut} && ${mask}))`),
      );
      const rises = f`${count} <= ${half}`;
      low.set(f`${rises} ? ${cut} : ${low}`);
      below.set(f`${rises} ? ${count} : ${below}`);
      k.if(f`${count} == ${half}`, () => k.break());
      high.set(f`${rises} ? ${high} : ${cut}`);
      upTo.set(f`${rises} ? ${upTo} : ${count}`);
      const secant = along(cut, lastCut, count, lastCount);
      lastCut.set(cut);
      lastCount.set(count);
      cut.set(f`${low} < ${secant} && ${secant} < ${high} ? ${secant} : ${within()}`);
    });
  }

  /** Halves what is left of the bracket, and moves its ends to real keys, so that ties and outliers end it too. */
  #settleMedian(keys: Run, half: Value, { low, high, below }: Bracket): void {
    const { k } = this;
    k.while(
      () => f`${below} < ${half} && ${low} < ${high}`,
      () => {
        const middle = f`${low} + (${high} - ${low}) / 2`;
        const cut = f`${middle} < ${high} ? ${middle} : ${low}`;
        const [count, under, over] = [k.variable(0), k.variable(k.splat(low)), k.variable(k.splat(high))];
        this.#scan(keys, (x, { mask = true }) => {
          const isUnder = f`${x} <= ${cut}`;
          count.set(f`${count} + popcount(bitmask(${isUnder} && ${mask}))`);
          under.set(f`greatest(${under}, ${isUnder} && ${mask} ? ${x} : -Infinity)`);
          over.set(f`least(${over}, ${isUnder} || !${mask} ? Infinity : ${x})`);
        });
        const rises = f`${count} <= ${half}`;
        low.set(f`${rises} ? ${this.#least(over)} : ${low}`);
        high.set(f`${rises} ? ${high} : ${this.#greatest(under)}`);
        below.set(f`${rises} ? ${count} : ${below}`);
      },
    );
  }

  /** Keys below the median go left, and so do the first `ties` of those that equal it. */
  #chooseSides(keys: Run, firstSlot: Value, median: Value, ties: Value): void {
    const { k } = this;
    const [room, word] = [k.variable(ties), k.variable(this.#wordOf(firstSlot))];
    this.#scan(keys, (x, { mask = true }) => {
      const left = k.variable(f`bitmask(${x} < ${median} && ${mask})`);
      const equal = k.variable(f`bitmask(${x} == ${median} && ${mask})`);
      k.while(
        () => f`${room} > 0 && ${equal} != 0`,
        () => {
          left.set(f`${left} | (${equal} & -${equal})`);
          equal.set(f`${equal} & (${equal} - 1)`);
          room.set(f`${room} - 1`);
        },
      );
      this.spare.sides.store(word, left);
      word.set(f`${word} + 1`);
    });
  }

  /** The left side closes up in place, while the right waits in `spare`. */
  #partition(
    array: KernelArray,
    offset: Operand,
    spare: KernelArray,
    { first, count }: Run,
    half: Value,
  ): void {
    const { k } = this;
    const laneBits = f`1 << ${k.laneIndex}`;
    const [left, right] = [k.variable(f`${offset} + ${first}`), k.variable(first)];
    const word = k.variable(this.#wordOf(first));
    const end = f`${first} + ${count}`;
    const sortVector = (at: Span): void => {
      const [x, sides] = [array.load(at.plus(offset)), this.spare.sides.load(word)];
      const [goesLeft, taken] = [f`(int32(${sides}) & ${laneBits}) != 0`, f`index(popcount(${sides}))`];
      array.store(k.span(left), f`compress(${x}, ${goesLeft})`);
      spare.store(k.span(right), f`compress(${x}, !${goesLeft})`);
      left.set(f`${left} + ${taken}`);
      right.set(f`${right} + ${k.lanes} - ${taken}`);
      word.set(f`${word} + 1`);
    };
    k.forVectors(first, end, sortVector, { whole: true });
    const copyBack = (at: Span): void => array.store(at.plus(f`${offset} + ${half}`), spare.load(at));
    k.forVectors(first, f`${end} - ${half}`, copyBack, { whole: true });
  }

  #scan({ first, count }: Run, visit: (x: Value, at: Span) => void): void {
    this.k.forVectors(first, f`${first} + ${count}`, (at) => visit(this.of.points.load(at), at), {
      unroll: LEAF / this.k.lanes,
    });
  }

  #wordOf(slot: Value): Value {
    return f`${slot} >> ${Math.log2(this.k.lanes)}`;
  }

  #least(vector: Operand): Value {
    return this.k.reduce(vector, (a, b) => f`least(${a}, ${b})`);
  }

  #greatest(vector: Operand): Value {
    return this.k.reduce(vector, (a, b) => f`greatest(${a}, ${b})`);
  }
}
