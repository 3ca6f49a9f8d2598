import { publicLocation } from "./secrets.ts";
// Wording shared by error messages and reports.

/** A short, one-line account of any value that a caller passed. */
export function describe(value: unknown, depth = 0): string {
  if (typeof value === "string") {
    // Cutting a URL short first could hide that it has a password.
    const text = publicLocation(value.slice(0, 2 ** 14));
    return JSON.stringify(text.length > 60 ? `${text.slice(0, 57)}...` : text);
  }
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) {
    if (value.length > 8 || depth > 1) return `a list of ${value.length}`;
    return `[${value.map((item) => describe(item, depth + 1)).join(", ")}]`;
  }
  const kind = value.constructor?.name ?? "Object";
  if (kind === "Object") return "an object";
  return `${/^[AEIO]/.test(kind) ? "an" : "a"} ${kind}`;
}

export function formatBytes(bytes: number): string {
  const units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

/** ` Did you mean "x"?` when one of the candidates is close to the word, else nothing. */
export function suggestion(word: string, candidates: Iterable<string>): string {
  let best = "";
  let least = Math.floor(Math.min(word.length, 64) / 3) + 1;
  for (const candidate of candidates) {
    const distance = editDistance(word.slice(0, 64).toLowerCase(), candidate.slice(0, 64).toLowerCase());
    if (distance < least) [best, least] = [candidate, distance];
  }
  return best && ` Did you mean "${best}"?`;
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min(next[j] + 1, row[j + 1] + 1, row[j] + (a[i] === b[j] ? 0 : 1)));
    }
    row = next;
  }
  return row[b.length];
}

export function formatSeconds(seconds: number): string {
  const [scale, unit] = seconds >= 1 ? [1, "s"] : seconds >= 1e-3 ? [1e3, "ms"] : [1e6, "us"];
  return `${Number((seconds * scale).toPrecision(3))} ${unit}`;
}

export function listNames(names: readonly string[]): string {
  const shown = names.slice(0, 20).map((name) => describe(name));
  return shown.join(", ") + (names.length > shown.length ? ` and ${names.length - shown.length} more` : "");
}
