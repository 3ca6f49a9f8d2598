// What LZ4, Snappy and BloscLZ share: each is runs of literal bytes, and copies of earlier output.
import { uint32At } from "../../core/bytes.ts";
import { damaged, overflow } from "./contract.ts";

/** Below this a loop beats a call into the runtime. */
const SHORT_RUN = 40;

export function copyLiterals(
  format: string,
  source: Uint8Array,
  from: number,
  target: Uint8Array,
  to: number,
  count: number,
): void {
  if (!(from + count <= source.length)) damaged(format, "it is cut short");
  if (to + count > target.length) overflow(format, target);
  if (count < SHORT_RUN) for (let n = 0; n < count; n++) target[to + n] = source[from + n];
  else target.set(source.subarray(from, from + count), to);
}

/** A match may overlap its own output, and then repeats it. */
export function copyMatch(
  format: string,
  target: Uint8Array,
  to: number,
  distance: number,
  count: number,
): void {
  if (!(distance > 0 && distance <= to)) damaged(format, "it refers to bytes before its start");
  if (to + count > target.length) overflow(format, target);
  const from = to - distance;
  if (count < SHORT_RUN) {
    for (let n = 0; n < count; n++) target[to + n] = target[from + n];
    return;
  }
  for (let done = 0; done < count; ) {
    const length = Math.min(distance + done, count - done);
    target.copyWithin(to + done, from, from + length);
    done += length;
  }
}

/** Collects a compressor's output. */
export class Output {
  length = 0;
  readonly #bytes: Uint8Array;

  constructor(readonly source: Uint8Array) {
    this.#bytes = new Uint8Array(source.length + Math.ceil(source.length / 6) + 32);
  }

  byte(value: number): void {
    this.#bytes[this.length++] = value;
  }

  /** Bytes of 255, and then one that is less, which add up to `value`. */
  extension(value: number): void {
    let rest = value;
    for (; rest >= 255; rest -= 255) this.byte(255);
    this.byte(rest);
  }

  literals(from: number, count: number): void {
    copyLiterals("compressed", this.source, from, this.#bytes, this.length, count);
    this.length += count;
  }

  finish(): Uint8Array {
    return this.#bytes.subarray(0, this.length);
  }
}

/** `literals` bytes from `start` are followed by a match. The last call has a `length` of 0. */
export type Emit = (start: number, literals: number, distance: number, length: number) => void;

const HASH_BITS = 13;
const lastSeen = new Int32Array(1 << HASH_BITS);

/** Greedy, with matches of 4 bytes or more. As LZ4 demands, none starts in the last 12 bytes or covers the last 5. */
export function findMatches(source: Uint8Array, farthest: number, emit: Emit): void {
  lastSeen.fill(0);
  const end = source.length - 5;
  let start = 0;
  for (let at = 1, misses = 0; at < source.length - 12; ) {
    const word = uint32At(source, at);
    const slot = Math.imul(word, 0x9e3779b1) >>> (32 - HASH_BITS);
    const earlier = lastSeen[slot];
    lastSeen[slot] = at;
    if (at - earlier > farthest || uint32At(source, earlier) !== word) {
      // Hurries through what does not compress.
      at += 1 + (misses++ >> 6);
      continue;
    }
    let length = 4;
    while (at + length < end && source[earlier + length] === source[at + length]) length++;
    emit(start, at - start, at - earlier, length);
    at += length;
    start = at;
    misses = 0;
  }
  emit(start, source.length - start, 0, 0);
}
