import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { NearfieldError } from "nearfield";
import { expect } from "vitest";

/** The values of `grid` in make-fixtures.py. */
export const GRID: number[] = [1.5, -2, 3, 4, 5e-7, 6e20];

export function fixturePath(name: string): string {
  return fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
}

export function fixture(name: string): Uint8Array {
  return new Uint8Array(readFileSync(fixturePath(name)));
}

export function utf8(text: string): Uint8Array {
  return new TextEncoder().encode(text);
}

/** The code and message of a rejection, which must be a NearfieldError of one line. */
export async function refusal(attempt: Promise<unknown>): Promise<string> {
  const error = await attempt.then(
    () => "no error",
    (reason: unknown) => reason,
  );
  expect(error).toBeInstanceOf(NearfieldError);
  const { code, message } = error as NearfieldError;
  expect(message).not.toMatch(/[\r\n]/);
  return `${code} ${message}`;
}

/** A repeatable stream of whole numbers below a bound. */
export function seeded(seed: number): (bound: number) => number {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}
