// Plain loops that every method is held to, and clouds of the kinds that break trees.
import fc from "fast-check";
import { filled, random, valuesOf } from "../support/arrays.ts";

/** The measure that searches compare, rounded as they round it: for p = 2, the squared distance. */
export function measure(a, b, { p = 2, box, dtype = "float32" } = {}) {
  const round = dtype === "float32" ? Math.fround : Number;
  const gaps = a.map((x, axis) => {
    const gap = Math.abs(round(x - b[axis]));
    return box ? Math.min(gap, round((box[axis] ?? box) - gap)) : gap;
  });
  if (p === Infinity) return Math.max(...gaps);
  if (p > 2 || p % 1) return gaps.reduce((sum, gap) => sum + gap ** p, 0) ** (1 / p);
  return gaps.reduce((sum, gap) => round(sum + round(p === 2 ? gap * gap : gap)), 0);
}

/** A list of clouds, each a list of points. */
export function cloudsOf({ data, shape }) {
  const [axes, size, clouds = 1] = shape.toReversed();
  const point = (row) => [...data.subarray(row * axes, (row + 1) * axes)];
  return Array.from({ length: clouds }, (_, n) =>
    Array.from({ length: size }, (_, row) => point(n * size + row)),
  );
}

/** For each query of the batch, every target that counts as `{ row, measure }`, in order of rows. */
export function candidates(queries, targets, options = {}) {
  const others = cloudsOf(targets);
  const counts = (point, row, length) => row < (length ?? Infinity) && point.every(Number.isFinite);
  return cloudsOf(queries).flatMap((cloud, n) =>
    cloud.map((query, own) =>
      counts(query, own, options.queryLengths?.[n])
        ? others[n].flatMap((target, row) =>
            counts(target, row, options.targetLengths?.[n]) && !(options.excludeSelf && row === own)
              ? [{ row, measure: measure(query, target, options) }]
              : [],
          )
        : [],
    ),
  );
}

export const byMeasure = (list) => list.toSorted((a, b) => a.measure - b.measure || a.row - b.row);

/** The first `k` of each list, padded. */
export function padded(lists, k) {
  const entries = lists.flatMap((list) =>
    Array.from({ length: k }, (_, n) => list[n] ?? { row: -1, measure: Infinity }),
  );
  return { indices: entries.map(({ row }) => row), distances: entries.map((entry) => entry.measure) };
}

export const plainKnn = (queries, targets, options) =>
  padded(candidates(queries, targets, options).map(byMeasure), options.k);

/** A bundle's parts as lists. */
export async function listsOf(pending) {
  const parts = Object.entries(await pending);
  return Object.fromEntries(
    await Promise.all(parts.map(async ([name, part]) => [name, [...(await valuesOf(part))]])),
  );
}

const KINDS = {
  uniform: (next) => () => next(),
  lattice: (next) => () => Math.floor(4 * next()) / 4,
  identical: () => () => 0.5,
  plane: (next, axes) => (n) => (n % axes === 0 ? 0.25 : next()),
  sorted: (_, axes) => (n) => Math.floor(n / axes) / 4096,
  magnitudes: (next) => () => 2 ** (-40 * next()),
  clusters: (next) => () => Math.floor(2 * next()) * 0.9 + next() / 1024,
};

/** Coordinates lie from 0 up to 1. */
export function cloud(shape, kind = "uniform", seed = 0, dtype = "float32") {
  return filled(shape, KINDS[kind](random(seed), shape.at(-1)), dtype);
}

/** Sizes around vectors, leaves, levels and tiles. */
const size = fc.constantFrom(0, 1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 65, 127, 129, 200, 257);

export function problems(axes, dtype = "float32") {
  const kind = fc.constantFrom(...Object.keys(KINDS));
  return fc
    .record({
      clouds: fc.integer({ min: 1, max: 3 }),
      sizes: fc.tuple(size, size),
      kinds: fc.tuple(kind, kind),
      seed: fc.nat(999),
      ragged: fc.boolean(),
    })
    .map(({ clouds, sizes, kinds, seed, ragged }) => {
      const next = random(seed);
      const [queries, targets] = sizes.map((count, n) =>
        cloud([clouds, count, axes], kinds[n], seed + n, dtype),
      );
      const [queryLengths, targetLengths] = sizes.map((count) =>
        Array.from({ length: clouds }, () => Math.round(next() * count)),
      );
      return { queries, targets, lengths: ragged ? { queryLengths, targetLengths } : {} };
    });
}

export const forAll = (arbitrary, check, numRuns = 12) =>
  fc.assert(fc.asyncProperty(arbitrary, check), { seed: 1, numRuns, endOnFailure: true });
