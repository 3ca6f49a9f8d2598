// Checks of callers' arguments. Each returns the value, narrowed, or says what came and what was expected.
import { fail } from "./errors.ts";
import { describe, suggestion } from "./text.ts";

export function refuse(name: string, expected: string, value: unknown): never {
  return fail("INVALID_ARGUMENT", `${name} must be ${expected}, but got ${describe(value)}.`);
}

export function checkInteger(
  name: string,
  value: unknown,
  least = 0,
  most = Number.MAX_SAFE_INTEGER,
): number {
  if (Number.isInteger(value) && (value as number) >= least && (value as number) <= most)
    return value as number;
  const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
  return refuse(name, `a whole number ${range}`, value);
}

export function checkFinite(name: string, value: unknown): number {
  return Number.isFinite(value) ? (value as number) : refuse(name, "a finite number", value);
}

export function checkPositive(name: string, value: unknown): number {
  return Number.isFinite(value) && (value as number) > 0
    ? (value as number)
    : refuse(name, "a finite number above 0", value);
}

/** An option that is off unless it is given. */
export function checkFlag(name: string, value: unknown): boolean {
  return value === undefined || typeof value === "boolean"
    ? value === true
    : refuse(name, "true or false", value);
}

export function checkChoice<T extends string>(name: string, value: unknown, choices: readonly T[]): T {
  if (choices.includes(value as T)) return value as T;
  const hint = typeof value === "string" ? suggestion(value, choices) : "";
  return fail(
    "INVALID_ARGUMENT",
    `${name} must be one of ${choices.join(", ")}, but got ${describe(value)}.${hint}`,
  );
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
}
