// Double32_t and Float16_t, which ROOT stores in fewer bits than they have in memory.
import { dataViewOf } from "../../../core/bytes.ts";
import type { TypedArray } from "../../../core/dtypes.ts";

/** A float32; a whole number of steps from the least value; or an exponent's byte, with a sign and `bits` of mantissa. */
export type Packing =
  | { readonly kind: "float" }
  | { readonly kind: "quantised"; readonly least: number; readonly stepsPerUnit: number }
  | { readonly kind: "truncated"; readonly bits: number };

const USUAL_BITS = 12;
const MOST_TRUNCATED_BITS = 14;

/** The title may hold `[least, most]` or `[least, most, bits]`, among the brackets of an array's axes. */
export function packingOf(type: "Double32_t" | "Float16_t", title: string): Packing {
  const [, range = ""] = /\[([^[\],]*,[^[\]]*)\]/.exec(title) ?? [];
  const [from, to = "", precision] = range.split(",");
  const [least, most, given] = [boundOf(from), boundOf(to), Number.parseInt(precision, 10)];
  const bits = given >= 2 && given <= 32 ? given : 32;
  if (least < most)
    return { kind: "quantised", least, stepsPerUnit: Math.min(2 ** bits, 2 ** 32 - 1) / (most - least) };
  if (bits <= MOST_TRUNCATED_BITS) return { kind: "truncated", bits };
  // ROOT keeps the bits in the place of the least value, so an empty range that starts above 0 passes for them.
  if (least >= 1) return { kind: "truncated", bits: Math.trunc(least) };
  return type === "Float16_t" ? { kind: "truncated", bits: USUAL_BITS } : { kind: "float" };
}

/** ROOT knows these few multiples of pi, and takes any other for pi itself. */
function boundOf(text: string): number {
  const plain = text.toLowerCase().replaceAll(" ", "");
  if (!plain.includes("pi")) return Number.parseFloat(plain) || 0;
  const turns = /2\*?pi|twopi/.test(plain) ? 2 : 1 / Number(/pi\/([24])/.exec(plain)?.[1] ?? 1);
  return (plain.includes("-") ? -turns : turns) * Math.PI;
}

/** Fills `target` from the start of `source`. */
export function unpack(source: Uint8Array, target: TypedArray, packing: Packing): void {
  const view = dataViewOf(source);
  if (packing.kind === "float") for (let n = 0; n < target.length; n++) target[n] = view.getFloat32(4 * n);
  else if (packing.kind === "quantised") {
    const { least, stepsPerUnit } = packing;
    for (let n = 0; n < target.length; n++) target[n] = view.getUint32(4 * n) / stepsPerUnit + least;
  } else {
    const [word, sign, shift] = [new Int32Array(1), 2 << packing.bits, 23 - packing.bits];
    const float = new Float32Array(word.buffer);
    for (let n = 0; n < target.length; n++) {
      const mantissa = view.getUint16(3 * n + 1);
      word[0] = (source[3 * n] << 23) | ((mantissa & (sign - 1)) << shift);
      target[n] = mantissa & sign ? -float[0] : float[0];
    }
  }
}
