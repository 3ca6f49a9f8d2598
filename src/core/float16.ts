// IEEE half precision, which Node 20 has no typed array for.

let widened: Float32Array | undefined;

function tabulate(): Float32Array {
  const table = new Float32Array(0x10000);
  for (let bits = 0; bits < 0x8000; bits++) {
    const exponent = bits >> 10;
    const fraction = bits & 0x3ff;
    if (exponent === 31) table[bits] = fraction ? Number.NaN : Number.POSITIVE_INFINITY;
    else table[bits] = (exponent ? (1024 + fraction) * (1 << (exponent - 1)) : fraction) / 0x1000000;
    table[bits + 0x8000] = -table[bits];
  }
  return table;
}

export function widenFloat16(halves: Uint16Array): Float32Array {
  widened ??= tabulate();
  const values = new Float32Array(halves.length);
  for (let n = 0; n < halves.length; n++) values[n] = widened[halves[n]];
  return values;
}

/** The bits of the nearest half to each value; ties go to the even one. */
export function narrowToFloat16(values: ArrayLike<number>): Uint16Array {
  const halves = new Uint16Array(values.length);
  for (let n = 0; n < values.length; n++) {
    const value = values[n];
    const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
    halves[n] = Number.isNaN(value) ? 0x7e00 : sign | magnitudeBits(Math.abs(value));
  }
  return halves;
}

function magnitudeBits(size: number): number {
  if (size >= 65520) return 0x7c00;
  // Subnormals have the spacing of the first binade, and rounding up to the next one carries into the exponent.
  const binade = Math.max(0, 31 - Math.clz32(size * 0x4000));
  const steps = (size * 0x1000000) / (1 << binade);
  const nearest = Math.round(steps);
  return 1024 * binade + (nearest - steps === 0.5 ? nearest & ~1 : nearest);
}
