// Named numbers, which are arguments of a kernel. Only the size of a whole one shapes the graph.
import { isRecord, refuse } from "../../../core/checks.ts";
import { fail } from "../../../core/errors.ts";
import { describe } from "../../../core/text.ts";
import { assemble, carrierOf, LARGEST_WHOLE_FLOAT, partOfNumber } from "./carriers.ts";
import { type Node, node, type Range } from "./graph.ts";

/** Named numbers. A whole number past 2^53 is a `bigint`. */
export type Params = Readonly<Record<string, number | bigint>>;

/** Ranges go up in long strides, so that new values seldom give new code. */
const BITS = [8, 16, 24, 32, 53, 64];

/** JSON has no bigint, so a whole number that a float would round may come as its digits. */
export function isLongDigits(value: unknown): value is string {
  return typeof value === "string" && /^[+-]?\d{16,20}$/.test(value) && !Number.isSafeInteger(Number(value));
}

/** Checks that `params` holds numbers, under names that no array has. */
export function checkParams(params: unknown, arrays: readonly string[]): Params {
  if (params === undefined) return {};
  if (!isRecord(params)) refuse("params", "an object of numbers", params);
  const checked = { ...params };
  for (const name in params) {
    if (isLongDigits(params[name])) checked[name] = BigInt(params[name]);
    const value = checked[name];
    if (typeof value !== "number" && !(typeof value === "bigint" && bitsOfParam(value) > 0))
      refuse(`The param ${describe(name)}`, "a number, or a bigint of at most 64 bits", value);
    if (arrays.includes(name)) fail("INVALID_ARGUMENT", `${describe(name)} names both an array and a param.`);
  }
  return checked as Params;
}

/** The size that a whole number counts as having, or 0 for a float. */
export function bitsOfParam(value: number | bigint): number {
  const size = value < 0 ? -value : value;
  if (size > LARGEST_WHOLE_FLOAT || !Number.isInteger(Number(size))) return 0;
  return BITS.find((bits) => size <= 2 ** bits) as number;
}

export function param(name: string, bits: number): Node {
  const real = node("param", "real", name);
  if (bits === 0) return real;
  const range: Range = [-(2n ** BigInt(bits)), 2n ** BigInt(bits)];
  const carrier = carrierOf(range);
  if (carrier[0] === "real") return assemble([real], range);
  const parts = carrier.map((type, n) => node("param", type, `${n} ${name}`));
  return Object.assign(assemble(parts, range), { rounded: real });
}

/** What to pass for a node that `param` made. */
export function argumentFor({ type, detail }: Node, params: Params): number | bigint {
  if (type === "real") return Number(params[detail]);
  const place = Number.parseInt(String(detail), 10);
  return partOfNumber(BigInt(params[String(detail).slice(`${place} `.length)]), type, place);
}
