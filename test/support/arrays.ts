import { expect } from "vitest";

export const TYPED = {
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  float32: Float32Array,
  float64: Float64Array,
};

export const sizeOf = (shape) => shape.reduce((a, b) => a * b, 1);

/** A repeatable stream of numbers from 0 up to 1. */
export function random(seed) {
  let state = (Math.imul(seed + 1, 0x9e3779b9) | 1) >>> 0;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

export function filled(shape, value, dtype = "float32") {
  const convert = dtype.endsWith("int64") ? BigInt : Number;
  return { data: new TYPED[dtype](sizeOf(shape)).map((_, n) => convert(value(n))), shape };
}

export const noise = (shape, seed = 0, dtype = "float32") => filled(shape, random(seed), dtype);

export function unravel(position, shape) {
  const coordinates = [];
  for (let axis = shape.length - 1, rest = position; axis >= 0; rest = Math.floor(rest / shape[axis--])) {
    coordinates[axis] = rest % shape[axis];
  }
  return coordinates;
}

/** Axes of extent 1 broadcast. */
export const ravel = (coordinates, shape) =>
  shape.reduce((position, extent, axis) => position * extent + (extent === 1 ? 0 : coordinates[axis]), 0);

/** Reads a result and disposes of it. */
export async function valuesOf(pending) {
  const array = await pending;
  const { data } = await array.read();
  array.dispose();
  return data;
}

export const listOf = async (pending) => [...(await valuesOf(pending))];

/** Within `tolerance` of the largest finite expected magnitude, with NaN and infinities in the same places. */
export function expectClose(actual, expected, tolerance) {
  expect(actual.length).toBe(expected.length);
  let scale = 0;
  for (const value of expected) if (Number.isFinite(value)) scale = Math.max(scale, Math.abs(value));
  const agrees = (a, b) => a === b || Object.is(a, b) || Math.abs(a - b) <= tolerance * scale;
  const at = actual.findIndex((value, n) => !agrees(value, expected[n]));
  expect(at < 0 ? "close" : `${actual[at]} at ${at}, not ${expected[at]}`).toBe("close");
}

export function expectIdentical(actual, expected) {
  expect(actual.length).toBe(expected.length);
  const at = actual.findIndex((value, n) => !Object.is(value, expected[n]));
  expect(at < 0 ? "identical" : `${actual[at]} at ${at}, not ${expected[at]}`).toBe("identical");
}

export async function expectError(work, code, message) {
  const error = await (async () => (typeof work === "function" ? work() : work))().then(
    () => new Error("nothing was thrown"),
    (thrown) => thrown,
  );
  expect(error.message).toMatch(message);
  expect(error).toMatchObject({ name: "NearfieldError", code });
  expect(error.message).not.toContain("\n");
}
