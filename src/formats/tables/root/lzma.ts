// LZMA's model and range decoder, as the chunks of LZMA2 use them.
import { damaged } from "../../../io/compression/contract.ts";

// Where each kind of probability starts in the one table.
const IS_MATCH = 0;
const IS_REPEAT = IS_MATCH + 12 * 16;
const IS_LONG = IS_REPEAT + 4 * 12;
const SLOTS = IS_LONG + 12 * 16;
const NEAR_BITS = SLOTS + 4 * 64;
const LOW_BITS = NEAR_BITS + 128;
const LENGTH_MODEL = 2 + 2 * 16 * 8 + 256;
const MATCH_LENGTHS = LOW_BITS + 16;
const REPEAT_LENGTHS = MATCH_LENGTHS + LENGTH_MODEL;
const LITERALS = REPEAT_LENGTHS + LENGTH_MODEL;

/** States from this one on follow a match. */
const AFTER_MATCH = 7;
/** Flipping it lets signed integers compare as unsigned ones. */
const SIGN = 1 << 31;

export class LzmaDecoder {
  readonly #probabilities = new Uint16Array(LITERALS + 16 * 0x300);
  /** The last four distances, less 1. */
  readonly #distances = new Int32Array(4);
  /** The range and the code, which V8 would box as fields once they pass 31 bits. */
  readonly #coder = new Int32Array(2);
  #state = 0;
  #source: Uint8Array = new Uint8Array(0);
  #at = 0;
  readonly #contextBits: number;
  readonly #literalMask: number;
  readonly #positionMask: number;

  constructor(readonly properties: number) {
    const [literalBits, positionBits] = [Math.floor(properties / 9) % 5, Math.floor(properties / 45)];
    this.#contextBits = properties % 9;
    if (this.#contextBits + literalBits > 4 || positionBits > 4)
      damaged("LZMA", "its settings are out of range");
    this.#literalMask = (1 << literalBits) - 1;
    this.#positionMask = (1 << positionBits) - 1;
    this.#probabilities.fill(1024);
  }

  /** Fills `target` from `start` to its end. What lies before `start` is the dictionary. */
  decode(source: Uint8Array, target: Uint8Array, start: number): void {
    this.#coder.set([-1, (source[1] << 24) | (source[2] << 16) | (source[3] << 8) | source[4]]);
    [this.#source, this.#at] = [source, 5];
    let to = start;
    while (to < target.length && this.#at <= source.length) {
      const position = to & this.#positionMask;
      if (this.#bit(IS_MATCH + 16 * this.#state + position) === 0) {
        target[to] = this.#literal(target, to);
        to++;
        continue;
      }
      const end = to + this.#match(position);
      const distance = (this.#distances[0] >>> 0) + 1;
      if (distance > to || end > target.length) damaged("LZMA", "a match lies outside it");
      for (; to < end; to++) target[to] = target[to - distance];
    }
    if (this.#at !== source.length || this.#coder[1] !== 0)
      damaged("LZMA", "a chunk does not end where it should");
  }

  #literal(target: Uint8Array, to: number): number {
    const [state, bits] = [this.#state, this.#contextBits];
    const previous = to > 0 ? target[to - 1] : 0;
    const model = LITERALS + 0x300 * (((to & this.#literalMask) << bits) + (previous >> (8 - bits)));
    this.#state = state < 4 ? 0 : state < 10 ? state - 3 : state - 6;
    // After a match, the byte that would have continued it is a guide for as long as the bits agree.
    let guide = state >= AFTER_MATCH ? target[to - this.#distances[0] - 1] : 0;
    let symbol = 1;
    for (let agrees = state >= AFTER_MATCH; agrees && symbol < 256; guide <<= 1) {
      const expected = (guide >> 7) & 1;
      const bit = this.#bit(model + 256 * (1 + expected) + symbol);
      symbol = 2 * symbol + bit;
      agrees = bit === expected;
    }
    while (symbol < 256) symbol = 2 * symbol + this.#bit(model + symbol);
    return symbol - 256;
  }

  /** Gives the length, and puts the distance first among the last four. */
  #match(position: number): number {
    const [state, distances] = [this.#state, this.#distances];
    const followsLiteral = state < AFTER_MATCH;
    let rank = 0;
    while (rank < 4 && this.#bit(IS_REPEAT + 12 * rank + state) === 1) rank++;
    if (rank === 1 && this.#bit(IS_LONG + 16 * state + position) === 0) {
      this.#state = followsLiteral ? 9 : 11;
      return 1;
    }
    const isNew = rank === 0;
    const length = this.#length(isNew ? MATCH_LENGTHS : REPEAT_LENGTHS, position);
    const distance = isNew ? this.#distance(length) : distances[rank - 1];
    for (let n = isNew ? 3 : rank - 1; n > 0; n--) distances[n] = distances[n - 1];
    distances[0] = distance;
    this.#state = isNew ? (followsLiteral ? 7 : 10) : followsLiteral ? 8 : 11;
    return length + 2;
  }

  #length(model: number, position: number): number {
    if (this.#bit(model) === 0) return this.#tree(model + 2 + 8 * position, 3);
    if (this.#bit(model + 1) === 0) return 8 + this.#tree(model + 130 + 8 * position, 3);
    return 16 + this.#tree(model + 258, 8);
  }

  #distance(length: number): number {
    const slot = this.#tree(SLOTS + 64 * Math.min(length, 3), 6);
    if (slot < 4) return slot;
    const bits = (slot >> 1) - 1;
    const base = (2 | (slot & 1)) << bits;
    if (slot < 14) return base + this.#reversedTree(NEAR_BITS + base - slot, bits);
    return base | (this.#evenBits(bits - 4) << 4) | this.#reversedTree(LOW_BITS, 4);
  }

  #tree(model: number, bits: number): number {
    let symbol = 1;
    for (let n = 0; n < bits; n++) symbol = 2 * symbol + this.#bit(model + symbol);
    return symbol - (1 << bits);
  }

  #reversedTree(model: number, bits: number): number {
    let value = 0;
    for (let n = 0, rest = this.#tree(model, bits); n < bits; n++, rest >>= 1) value = 2 * value + (rest & 1);
    return value;
  }

  #evenBits(count: number): number {
    let value = 0;
    for (let n = 0; n < count; n++) {
      const half = this.#coder[0] >>> 1;
      const bit = (this.#coder[1] ^ SIGN) < (half ^ SIGN) ? 0 : 1;
      this.#narrow(half, bit * half);
      value = 2 * value + bit;
    }
    return value;
  }

  #bit(index: number): number {
    const probability = this.#probabilities[index];
    const range = this.#coder[0];
    const bound = Math.imul(range >>> 11, probability);
    if ((this.#coder[1] ^ SIGN) < (bound ^ SIGN)) {
      this.#probabilities[index] = probability + ((2048 - probability) >> 5);
      this.#narrow(bound, 0);
      return 0;
    }
    this.#probabilities[index] = probability - (probability >> 5);
    this.#narrow((range - bound) | 0, bound);
    return 1;
  }

  #narrow(range: number, skipped: number): void {
    const code = (this.#coder[1] - skipped) | 0;
    const needsByte = range >>> 24 === 0;
    this.#coder[0] = needsByte ? range << 8 : range;
    this.#coder[1] = needsByte ? (code << 8) | this.#source[this.#at++] : code;
  }
}
