// LZF, with which the Point Cloud Library compresses.

/** Three bytes give at most 264. */
export const MOST_LZF_RATIO = 88;

/** Whether `source` is sound and fills `target` exactly. */
export function decompressLzf(source: Uint8Array, target: Uint8Array): boolean {
  let from = 0;
  let to = 0;
  while (from < source.length) {
    const control = source[from++];
    if (control < 32) {
      const end = from + control + 1;
      if (end > source.length || to + control >= target.length) return false;
      while (from < end) target[to++] = source[from++];
    } else {
      const length = (control >> 5) + (control >= 7 << 5 ? source[from++] : 0) + 2;
      const distance = ((control & 31) << 8) + source[from++] + 1;
      if (from > source.length || distance > to || to + length > target.length) return false;
      for (const end = to + length; to < end; to++) target[to] = target[to - distance];
    }
  }
  return to === target.length;
}
