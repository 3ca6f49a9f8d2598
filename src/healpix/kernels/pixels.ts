// Pixel indices in every order, to and from places on the faces. It all works on scalars and vectors alike.
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import { divideByPositive } from "../../engine/language/operators.ts";
import { constant, convert, convertInRange, type Operand } from "../../engine/language/values.ts";
import { isXy, ORIENTATIONS, type Order, pixelsOf } from "../grid.ts";

/** A pixel of a face: x grows from its south corner toward the east one, and y toward the west one. All are int32. */
export interface Place {
  readonly face: Value;
  readonly x: Value;
  readonly y: Value;
}

/** A pixel as its ring, from 1 in the north, and its place along that ring, from 0. Both are int32. */
export interface RingPlace {
  readonly ring: Value;
  readonly along: Value;
}

/** Whether indices need 64 bits. */
export function isWide(nside: number): boolean {
  return pixelsOf(nside) >= 2 ** 32;
}

/** A grid as a kernel sees it. Indices are unsigned, and only they can pass 31 bits: 4 × nside is never formed. */
export class Pixels {
  readonly n: Value;
  readonly #level: Value;
  readonly #type: "uint32" | "uint64";

  constructor(
    nside: Value,
    readonly order: Order,
    wide = false,
  ) {
    this.n = f`int32(${nside})`;
    this.#level = f`31 - clz(${this.n})`;
    this.#type = wide ? "uint64" : "uint32";
  }

  get count(): Value {
    return f`12 * ${this.#widen(this.n)} * ${this.#widen(this.n)}`;
  }

  indexOf(place: Place): Value {
    const { n, order } = this;
    const { face, x, y } = place;
    if (order === "RING") return this.#ringIndex(this.ringPlaceOf(place));
    if (!isXy(order))
      return f`(${this.#widen(face)} << 2 * ${this.#level}) | ${this.#spread(x)} | (${this.#spread(y)} << 1)`;
    const { swaps, flipsX, flipsY } = ORIENTATIONS[order];
    const [column, row] = swaps ? [y, x] : [x, y];
    const side = this.#widen(n);
    const rows = f`${this.#widen(face)} * ${side} + ${this.#widen(this.#flip(flipsY, row))}`;
    return f`${rows} * ${side} + ${this.#widen(this.#flip(flipsX, column))}`;
  }

  placeOf(given: Value): Place {
    const { order } = this;
    const index = convert(given, this.#type);
    if (order === "RING") return this.placeOnRing(this.#ringPlace(index));
    if (!isXy(order)) {
      const face = f`${index} >> 2 * ${this.#level}`;
      const bits = f`${index} - (${face} << 2 * ${this.#level})`;
      return { face: f`int32(${face})`, x: this.#squeeze(bits), y: this.#squeeze(f`${bits} >> 1`) };
    }
    const { swaps, flipsX, flipsY } = ORIENTATIONS[order];
    const [rows, column] = divideByPositive(index, this.#widen(this.n));
    const [face, row] = divideByPositive(rows, this.#widen(this.n));
    const [a, b] = [this.#flip(flipsX, f`int32(${column})`), this.#flip(flipsY, f`int32(${row})`)];
    return { face: f`int32(${face})`, x: swaps ? b : a, y: swaps ? a : b };
  }

  indexOnRing(at: RingPlace): Value {
    return this.order === "RING" ? this.#ringIndex(at) : this.indexOf(this.placeOnRing(at));
  }

  ringPlaceOfIndex(index: Value): RingPlace {
    return this.order === "RING"
      ? this.#ringPlace(convert(index, this.#type))
      : this.ringPlaceOf(this.placeOf(index));
  }

  /** The ring's number from the nearer pole. */
  fromPole(ring: Value): Value {
    const { n } = this;
    return f`2 * ${n} - abs(${ring} - 2 * ${n})`;
  }

  /** A quarter of the pixels in a ring. */
  quarter(ring: Value): Value {
    return f`min(${this.fromPole(ring)}, ${this.n})`;
  }

  /** 1 where a ring's first pixel is half a step east of longitude 0, and 0 where it is on it. */
  stagger(ring: Value): Value {
    return f`${this.fromPole(ring)} < ${this.n} ? 1 : (${ring} - ${this.n} + 1) & 1`;
  }

  ringPlaceOf({ face, x, y }: Place): RingPlace {
    const ring = f`(2 + (${face} >> 2)) * ${this.n} - ${x} - ${y} - 1`;
    const m = this.quarter(ring);
    const along = f`(${face} & 3) * ${m} + ((((${face} >> 2) == 1 ? 0 : ${m}) + ${x} - ${y}) >> 1)`;
    return { ring, along: f`${along} < 0 ? ${along} + 2 * ${m} + 2 * ${m} : ${along}` };
  }

  placeOnRing({ ring, along }: RingPlace): Place {
    const { n } = this;
    const m = this.quarter(ring);
    const quadrant = f`(${along} >= ${m} ? 1 : 0) + (${along} >= 2 * ${m} ? 1 : 0) + (${along} >= 3 * ${m} ? 1 : 0)`;
    const step = f`${along} - int32(${quadrant}) * ${m}`;
    // In the belt, a pixel lies on one rising and one falling line, which are counted from the quadrant's start.
    const below = f`${ring} - ${n}`;
    const rising = f`${step} + (${below} >> 1)`;
    const falling = f`${rising} + ${n} - ${below}`;
    const belt = this.crossing(f`int32(${quadrant})`, rising, falling);
    const [isNorth, isSouth] = [f`${ring} < ${n}`, f`${ring} > 3 * ${n}`];
    const choose = (north: Operand, middle: Value, south: Operand): Value =>
      f`${isNorth} ? ${north} : ${isSouth} ? ${south} : ${middle}`;
    return {
      face: choose(f`int32(${quadrant})`, belt.face, f`8 + int32(${quadrant})`),
      x: choose(f`${n} - ${m} + ${step}`, belt.x, step),
      y: choose(f`${n} - 1 - ${step}`, belt.y, f`${m} - 1 - ${step}`),
    };
  }

  /** The pixel of the belt between these lines, each from -1 to 2 × nside within a quadrant. */
  crossing(quadrant: Value, rising: Value, falling: Value): Place {
    const { n } = this;
    // Lines count from the middle of the equatorial face on the quadrant's west side.
    const [a, d] = [rising, falling].map((line) => f`int32(${line} >= ${n})`);
    const face = f`${a} == ${d} ? 4 + ((${quadrant} + ${a}) & 3) : ${a} < ${d} ? ${quadrant} : 8 + ${quadrant}`;
    return { face, x: f`${falling} - ${d} * ${n}`, y: f`${n} - 1 - (${rising} - ${a} * ${n})` };
  }

  #ringIndex({ ring, along }: RingPlace): Value {
    const { n } = this;
    const [m, side] = [this.#widen(this.quarter(ring)), this.#widen(n)];
    const north = f`2 * ${m} * (${m} - 1) + 4 * ${side} * (${this.#widen(ring)} - ${m})`;
    return f`(${ring} > 3 * ${n} ? ${this.count} - 2 * ${m} * (${m} + 1) : ${north}) + ${this.#widen(along)}`;
  }

  #ringPlace(index: Value): RingPlace {
    const { n } = this;
    const side = this.#widen(n);
    const cap = f`2 * ${side} * (${side} - 1)`;
    const isSouth = f`${index} >= ${this.count} - ${cap}`;
    const inCap = f`${index} < ${cap} || ${isSouth}`;
    // The south mirrors the north. A cap's ring m starts at 2m(m - 1); the rounded root is at most one off.
    const mirrored = f`${inCap} ? (${isSouth} ? ${this.count} - 1 - ${index} : ${index}) : 0`;
    const real = this.#type === "uint64" ? f`float64(int64(${mirrored}))` : f`float32(int32(${mirrored}))`;
    const guess = this.#widen(convertInRange(f`0.5 + sqrt(0.25 + 0.5 * ${real})`, "int32"));
    const startOf = (m: Value): Value => f`2 * ${m} * (${m} - 1)`;
    const m = f`${startOf(guess)} > ${mirrored} ? ${guess} - 1 : ${startOf(f`${guess} + 1`)} <= ${mirrored} ? ${guess} + 1 : ${guess}`;
    const step = f`${mirrored} - ${startOf(m)}`;
    const [beltRing, beltStep] = divideByPositive(f`${index} - ${cap}`, f`4 * ${side}`);
    return {
      ring: f`int32(${inCap} ? (${isSouth} ? 4 * ${side} - ${m} : ${m}) : ${side} + ${beltRing})`,
      along: f`int32(${inCap} ? (${isSouth} ? 4 * ${m} - 1 - ${step} : ${step}) : ${beltStep})`,
    };
  }

  #widen(value: Value): Value {
    return convert(f`uint32(${value})`, this.#type);
  }

  #flip(flips: boolean, coordinate: Value): Value {
    return flips ? f`${this.n} - 1 - ${coordinate}` : coordinate;
  }

  /** Runs of `width` ones, with as many zeros between them. */
  #stripes(width: number): Value {
    return constant((2n ** 64n - 1n) / (2n ** BigInt(width) + 1n), this.#type);
  }

  get #widths(): number[] {
    return this.#type === "uint64" ? [1, 2, 4, 8, 16] : [1, 2, 4, 8];
  }

  /** Puts a 0 before every bit. */
  #spread(coordinate: Value): Value {
    return this.#widths.reduceRight(
      (bits, width) => f`(${bits} | (${bits} << ${width})) & ${this.#stripes(width)}`,
      this.#widen(coordinate),
    );
  }

  #squeeze(interleaved: Value): Value {
    const squeezed = this.#widths.reduce(
      (bits, width) => f`(${bits} | (${bits} >> ${width})) & ${this.#stripes(2 * width)}`,
      f`${interleaved} & ${this.#stripes(1)}`,
    );
    return f`int32(${squeezed})`;
  }
}
