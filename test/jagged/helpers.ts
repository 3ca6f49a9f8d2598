import fc from "fast-check";
import { toLists } from "nearfield/jagged";

export function random(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

const SPECIAL = [Number.NaN, Infinity, -Infinity, 0];

/** Rows of these lengths, with unused elements on both sides. Values are eighths, so sums are exact in any order. */
export function sample(lengths, seed = 0, specials = 0.02) {
  const next = random(seed);
  const offsets = new Int32Array(lengths.length + 1).fill(seed % 3);
  for (const [row, length] of lengths.entries()) offsets[row + 1] = offsets[row] + length;
  const size = offsets[lengths.length] + (seed % 2);
  const draw = () =>
    next() < specials ? SPECIAL[Math.floor(4 * next())] : Math.floor(400 * next() - 200) / 8;
  const flags = (length) =>
    Uint8Array.from({ length }, () => (next() < 0.7 ? 1 + Math.floor(255 * next()) : 0));
  return {
    jagged: { offsets, content: Float32Array.from({ length: size }, draw) },
    masks: { rowMask: flags(lengths.length), contentMask: flags(size) },
  };
}

/** Counts of rows around a vector, a tile and a task; mostly short, with a tail. */
export const rowLengths = fc
  .tuple(fc.constantFrom(0, 1, 3, 4, 7, 8, 9, 17, 255, 511, 512, 513, 1031, 4100), fc.nat())
  .map(([rows, seed]) => uneven(rows, seed));

export function uneven(rows, seed = 0) {
  const next = random(seed);
  return Array.from({ length: rows }, () => Math.floor(-4 * Math.log(next())));
}

/** Each row's live elements, as `{ value, local, at }`. */
export function live({ offsets, content }, { rowMask, contentMask } = {}) {
  return Array.from({ length: offsets.length - 1 }, (_, row) =>
    Array.from(content.subarray(offsets[row], offsets[row + 1]), (value, local) => ({
      value,
      local,
      at: offsets[row] + local,
    })).filter(({ at }) => rowMask?.[row] !== 0 && contentMask?.[at] !== 0),
  );
}

/** A result as plain lists, after which it is disposed. */
export async function plain(pending) {
  using result = await pending;
  if (result.read) return Array.from((await result.read()).data);
  if (result.offsets && !result.valid) return await toLists(result);
  const parts = {};
  for (const [name, part] of Object.entries(result)) parts[name] = await plain(part);
  return parts;
}

export const holds = (arbitrary, body, numRuns = 12) =>
  fc.assert(fc.asyncProperty(arbitrary, fc.nat(1000), body), { numRuns, seed: 4, endOnFailure: true });
