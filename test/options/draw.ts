// Makes the values of a call. All choices go through `below`, so that 0 every time gives an ordinary, valid call.
import { filled, random, sizeOf, TYPED } from "../support/arrays.ts";

const DTYPES = ["float32", "float64", ...Object.keys(TYPED).filter((dtype) => dtype.includes("int"))];
const SPECIAL = [Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, -0];

export class Draw {
  /** `below(n)` gives a whole number under n. Without `has64Bit`, few of the dtypes need it. */
  constructor(below = () => 0, has64Bit = true) {
    this.below = below;
    this.isNarrow = !has64Bit && !this.rarely();
  }

  of(...choices) {
    return choices[this.below(choices.length)];
  }

  /** True one time in `odds`. */
  rarely(odds = 8) {
    return this.below(odds) === odds - 1;
  }

  flag() {
    return this.of(true, false);
  }

  typeOf(...dtypes) {
    return this.of(...dtypes.filter((dtype) => !(this.isNarrow && dtype.endsWith("64"))));
  }

  float() {
    return this.typeOf("float32", "float64");
  }

  dtype() {
    return this.rarely(3) ? this.typeOf(...DTYPES) : this.float();
  }

  indexType() {
    return this.rarely(3) ? this.typeOf(...DTYPES.slice(2)) : "int32";
  }

  /** Either side of the widths of vectors, and now and then 0 or 1. */
  size() {
    return this.rarely(5) ? this.of(1, 0) : this.of(5, 2, 3, 8, 9, 17, 33);
  }

  /** Sometimes enough for several blocks, tiles or leaves. */
  length() {
    return this.rarely(10) ? this.of(70, 300, 1100) : this.size();
  }

  times(count, make) {
    return Array.from({ length: count }, (_, n) => make(n));
  }

  shape(rank = this.of(2, 1, 3, 0, 4)) {
    return this.times(rank, (axis) =>
      axis === rank - 1 ? this.length() : Math.min(this.size(), axis < rank - 2 ? 3 : 33),
    );
  }

  /** Leading axes. */
  batch() {
    return this.of([], [], [], [2], [3], [1], [0]);
  }

  /** Values from `low` up to `high`. */
  array(shape, dtype = this.dtype(), low = 0, high = 9) {
    const [next, isWhole] = [random(this.below(1000)), dtype.includes("int")];
    const least = dtype.startsWith("u") ? Math.max(0, low) : low;
    const value = () => least + (high - least) * next();
    return filled(shape, isWhole ? () => Math.floor(value()) : value, dtype);
  }

  /** An array that sometimes holds NaN, an infinity or -0. */
  wild(shape, dtype = this.dtype(), low = -4, high = 9) {
    const array = this.array(shape, dtype, low, high);
    if (dtype.includes("float") && sizeOf(shape) > 0 && this.rarely(4))
      array.data[this.below(sizeOf(shape))] = this.of(...SPECIAL);
    return array;
  }

  indices(shape, end, least = 0) {
    return this.array(shape, this.indexType(), least, end);
  }

  mask(shape) {
    return this.array(shape, this.rarely() ? this.dtype() : "uint8", 0, 2);
  }

  /** Some of the axes, counted from either end. */
  axes(rank) {
    const axes = this.times(rank, (axis) => axis).filter(() => !this.rarely(3));
    const signed = axes.map((axis) => axis - rank * this.below(2));
    return signed.length === 1 && this.flag() ? signed[0] : this.flag() ? signed : signed.reverse();
  }
}
