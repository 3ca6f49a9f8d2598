import { refuse } from "./checks.ts";

/** Bytes, or text such as `"512MiB"` or `"2GB"`. `M` and `G` alone count in 1024s, as batch systems do. */
export type ByteSize = number | string;

export function checkByteSize(name: string, given: unknown, least = 1): number {
  const [, amount, prefix = "", suffix = ""] =
    /^(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?b|i)?|b)?$/i.exec(String(given).trim()) ?? [];
  const base = suffix.toLowerCase() === "b" ? 1000 : 1024;
  const bytes = Math.floor(Number(amount) * base ** " kmgt".indexOf(prefix.toLowerCase() || " "));
  return bytes >= least && Number.isSafeInteger(bytes)
    ? bytes
    : refuse(name, "a size such as 512MiB or 2GB", given);
}
