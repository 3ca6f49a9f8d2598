/** Copies `count` cells of `width` bytes, which lie `sourceStep` bytes apart in one place and `targetStep` in the other. */
export function copyCells(
  source: Uint8Array,
  sourceStep: number,
  target: Uint8Array,
  targetStep: number,
  count: number,
  width: number,
): void {
  for (let cell = 0, from = 0, to = 0; cell < count; cell++, from += sourceStep, to += targetStep) {
    if (width > 32) target.set(source.subarray(from, from + width), to);
    else for (let n = 0; n < width; n++) target[to + n] = source[from + n];
  }
}
