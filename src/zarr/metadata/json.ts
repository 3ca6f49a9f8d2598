// JSON as Python writes it: with 64-bit integers, which JSON.parse would round, and with bare NaN and Infinity.
import { decodeText } from "../../core/bytes.ts";
import { isRecord, refuse } from "../../core/checks.ts";
import { isTypedArray } from "../../core/dtypes.ts";
import { fail, messageOf } from "../../core/errors.ts";
import { describe } from "../../core/text.ts";

export type Document = Record<string, unknown>;

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|NaN|-?Infinity/g;
const DEEPEST = 64;

/** For a field of a document that is not as the format has it. */
export function invalid(field: string, expected: string, value: unknown): never {
  return fail(
    "INVALID_FILE",
    `${field} must be ${expected}, but is ${value === undefined ? "missing" : describe(value)}.`,
  );
}

export function unsupported(what: string, advice = ""): never {
  return fail("INVALID_FILE", `${what} is not supported.${advice && ` ${advice}`}`);
}

export function objectIn(field: string, value: unknown): Document {
  return isRecord(value) ? value : invalid(field, "an object", value);
}

export function integerIn(
  field: string,
  value: unknown,
  least: number,
  most = Number.MAX_SAFE_INTEGER,
): number {
  const fits = Number.isInteger(value) && (value as number) >= least && (value as number) <= most;
  const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
  return fits ? (value as number) : invalid(field, `a whole number ${range}`, value);
}

export function listIn(field: string, value: unknown, length?: number): unknown[] {
  if (Array.isArray(value) && (length === undefined || value.length === length)) return value;
  return invalid(field, length === undefined ? "a list" : `a list of ${length}`, value);
}

export function extentsIn(field: string, value: unknown, least: number, length?: number): number[] {
  return listIn(field, value, length).map((extent) => integerIn(`Each entry of ${field}`, extent, least));
}

export function choiceIn<T>(field: string, value: unknown, choices: readonly T[]): T {
  return choices.includes(value as T)
    ? (value as T)
    : invalid(field, `one of ${choices.map((each) => describe(each)).join(", ")}`, value);
}

function isBeyondJson(token: string): boolean {
  if (token.startsWith('"')) return false;
  if (/^-?\d{16,20}$/.test(token))
    return !Number.isSafeInteger(Number(token)) && Math.abs(Number(token)) <= 2 ** 64;
  return /[NI]/.test(token);
}

/** Whole numbers past 2^53 become bigints. */
export function parseDocument(bytes: Uint8Array): Document {
  const marker = `#${Math.random()}#`;
  let value: unknown;
  try {
    const text = decodeText(bytes, "utf-8");
    const marked = /\d{16}|NaN|Infinity/.test(text)
      ? text.replace(TOKEN, (token) => (isBeyondJson(token) ? `"${marker}${token}"` : token))
      : text;
    const revive = (_: string, each: unknown): unknown => {
      if (typeof each !== "string" || !each.startsWith(marker)) return each;
      const token = each.slice(marker.length);
      return /\d/.test(token) ? BigInt(token) : Number(token);
    };
    value = JSON.parse(marked, marked === text ? undefined : revive);
  } catch (error) {
    fail("INVALID_FILE", `It is not JSON: ${messageOf(error).replace(/\s+/g, " ")}.`, error);
  }
  return objectIn("The document", value);
}

function formatNumber(value: number): string {
  if (Object.is(value, -0)) return "-0.0";
  // Written in full, a large float would be read as an integer.
  return Number.isFinite(value) && Math.abs(value) > Number.MAX_SAFE_INTEGER
    ? value.toExponential()
    : String(value);
}

const keptTexts = new WeakMap<object, { indent?: string; text: string }>();

/** Promises that a part of a document will not change, so that it is formatted only once. */
export function keepText(part: Document): void {
  if (!keptTexts.has(part)) keptTexts.set(part, { text: "" });
}

function format(value: unknown, indent: string): string {
  const kept = keptTexts.get(value as object);
  if (!kept) return formatAfresh(value, indent);
  if (kept.indent !== indent) Object.assign(kept, { indent, text: formatAfresh(value, indent) });
  return kept.text;
}

function formatAfresh(value: unknown, indent: string): string {
  if (indent.length > 2 * DEEPEST)
    fail("LIMIT_EXCEEDED", `Attributes may nest ${DEEPEST} deep, and not contain themselves.`);
  if (typeof value === "number") return formatNumber(value);
  if (typeof value === "bigint" || typeof value === "boolean" || value === null) return String(value);
  if (typeof value === "string" || value instanceof Date) return JSON.stringify(value);
  const inner = `${indent}  `;
  if (Array.isArray(value) || isTypedArray(value))
    return `[${Array.from(value as unknown[], (item) => format(item, inner)).join(", ")}]`;
  if (!isRecord(value) || Symbol.iterator in value)
    refuse("An attribute", "something that JSON can hold", value);
  const fields = Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([name, item]) => `${inner}${JSON.stringify(name)}: ${format(item, inner)}`);
  return fields.length === 0 ? "{}" : `{\n${fields.join(",\n")}\n${indent}}`;
}

export function textOfDocument(document: Document): string {
  return `${format(document, "")}\n`;
}

export function formatDocument(document: Document): Uint8Array {
  return new TextEncoder().encode(textOfDocument(document));
}
