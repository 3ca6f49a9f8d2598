// Which chunks a selection touches, and which part of each. Neither the grid nor a bounding box is ever scanned.
import { fail } from "../errors.ts";
import { type Shape, sizeOf } from "../shapes.ts";
import { countUnnamedAxes, type Run, runOf, wrapIndex } from "./axes.ts";
import type { GridAxis } from "./grid.ts";
import { type CheckedTerm, ELLIPSIS, Range, WHOLE } from "./terms.ts";
import { axesOf, axesOfAll, evaluate, type Transform } from "./transform.ts";

/** A chunk's place along one stored axis. */
export interface Span {
  readonly chunk: number;
  readonly low: number;
  /** As stored. */
  readonly extent: number;
  /** The part of the extent that lies within the array. */
  readonly inside: number;
}

/** The `count` positions of a group, from `first` on, that fall into one chunk. */
export interface Piece {
  /** One for each of the group's stored axes. */
  readonly spans: readonly Span[];
  readonly first: number;
  readonly count: number;
}

/** Positions, ordered by chunk and within a chunk as the view has them. */
export interface Points {
  /** For each of the group's stored axes. */
  readonly coordinates: readonly Float64Array[];
  /** Where each is, counted in C order over the group's view axes. */
  readonly places: Uint32Array;
}

/** An array, or a list that makes its items as they are wanted. */
export interface Listed<T> {
  readonly length: number;
  at(index: number): T | undefined;
}

/** Stored axes that depend on common view axes. A group with none repeats the data along its view axis. */
export interface Group {
  readonly axes: readonly number[];
  readonly viewAxes: readonly number[];
  readonly positions: Run | Points;
  readonly pieces: Listed<Piece>;
}

/** The touched chunks are every choice of one piece from each group. */
export interface Plan {
  readonly shape: Shape;
  /** In the order of their view axes, so that the last varies fastest. */
  readonly groups: readonly Group[];
  readonly chunkCount: number;
}

/** Along one axis, or among one list of points. */
const MOST_PIECES = 2 ** 22;
/** A piece takes some 200 bytes, so a longer run keeps only where each begins. */
const MOST_KEPT_PIECES = 2 ** 12;

function planOf(shape: Shape, groups: readonly Group[]): Plan {
  let chunkCount = shape.includes(0) ? 0 : 1;
  for (const { pieces } of groups) chunkCount *= pieces.length;
  return { shape, groups, chunkCount };
}

function spanAt(axis: GridAxis, coordinate: number): Span {
  const chunk = axis.chunkAt(coordinate);
  const low = axis.startOf(chunk);
  const extent = axis.extentOf(chunk);
  return { chunk, low, extent, inside: Math.min(extent, axis.length - low) };
}

function checkStillInside(axis: GridAxis, coordinate: number): void {
  if (coordinate < axis.length) return;
  fail(
    "OUT_OF_BOUNDS",
    `The view reaches index ${coordinate} of an axis that has since shrunk to ${axis.length}.`,
  );
}

function refuseSoManyPieces(): never {
  return fail(
    "LIMIT_EXCEEDED",
    `The selection crosses more than ${MOST_PIECES} chunks in a row. Take it in parts.`,
  );
}

/** A large step skips chunks. */
function splitRun(grid: readonly GridAxis[], axis: number, viewAxes: readonly number[], run: Run): Group {
  const { start, step, count } = run;
  const reach = (count - 1) * step;
  checkStillInside(grid[axis], Math.max(start, start + reach));
  if (
    count > MOST_PIECES &&
    Math.abs(grid[axis].chunkAt(start + reach) - grid[axis].chunkAt(start)) > MOST_PIECES
  )
    refuseSoManyPieces();
  const kept: Piece[] = [];
  const laterFirsts: number[] = [];
  for (let first = 0; first < count; ) {
    const span = spanAt(grid[axis], start + step * first);
    const beyond =
      step > 0
        ? Math.ceil((span.low + span.extent - start) / step)
        : Math.floor((start - span.low) / -step) + 1;
    const end = Math.min(count, beyond);
    if (kept.length < MOST_KEPT_PIECES) kept.push({ spans: [span], first, count: end - first });
    else laterFirsts.push(first);
    first = end;
  }
  if (laterFirsts.length === 0) return { axes: [axis], viewAxes, positions: run, pieces: kept };
  const later = (n: number): Piece => ({
    spans: [spanAt(grid[axis], start + step * laterFirsts[n])],
    first: laterFirsts[n],
    count: (laterFirsts[n + 1] ?? count) - laterFirsts[n],
  });
  const pieces = {
    length: kept.length + laterFirsts.length,
    at: (n: number) => (n < kept.length ? kept[n] : later(n - kept.length)),
  };
  return { axes: [axis], viewAxes, positions: run, pieces };
}

/** The number of each point's chunk, in the order that the chunks are first met, and the first point of each. */
function numberChunks(
  axes: readonly GridAxis[],
  coordinates: readonly Float64Array[],
): [Uint32Array, number[]] {
  const numbers = new Uint32Array(coordinates[0].length);
  const firstPoints: number[] = [];
  const known = new Map<number | string, number>();
  const fitsOneNumber = sizeOf(axes.map(({ count }) => count)) <= Number.MAX_SAFE_INTEGER;
  let previous: number | string = -1;
  for (let point = 0, number = 0; point < numbers.length; point++) {
    let key: number | string = fitsOneNumber ? 0 : "";
    for (let n = 0; n < axes.length; n++) {
      checkStillInside(axes[n], coordinates[n][point]);
      const chunk = axes[n].chunkAt(coordinates[n][point]);
      key = typeof key === "number" ? key * axes[n].count + chunk : `${key} ${chunk}`;
    }
    if (key !== previous) {
      number = known.get(key) ?? firstPoints.push(point) - 1;
      if (number > MOST_PIECES) refuseSoManyPieces();
      known.set(key, number);
      previous = key;
    }
    numbers[point] = number;
  }
  return [numbers, firstPoints];
}

/** Buckets the points by chunk with a stable counting sort, so that the last of a repeated cell stays last. */
function splitPoints(grid: readonly GridAxis[], axes: readonly number[], { maps, shape }: Transform): Group {
  const viewAxes = axesOfAll(axes.map((axis) => maps[axis]));
  const unsorted = axes.map((axis) => evaluate(maps[axis], shape, viewAxes));
  const [numbers, firstPoints] = numberChunks(
    axes.map((axis) => grid[axis]),
    unsorted,
  );
  const next = new Uint32Array(firstPoints.length);
  for (let point = 0; point < numbers.length; point++) next[numbers[point]]++;
  let first = 0;
  const pieces = firstPoints.map((point, number): Piece => {
    const piece = {
      spans: axes.map((axis, n) => spanAt(grid[axis], unsorted[n][point])),
      first,
      count: next[number],
    };
    next[number] = first;
    first += piece.count;
    return piece;
  });
  const places = new Uint32Array(numbers.length);
  for (let point = 0; point < numbers.length; point++) places[next[numbers[point]]++] = point;
  const coordinates = unsorted.map((values) => values.map((_, n) => values[places[n]]));
  return { axes, viewAxes, positions: { coordinates, places }, pieces };
}

/** Stored axes, in sets that depend on common view axes, directly or through others. */
function connectedAxes({ maps }: Transform): number[][] {
  let sets: { axes: number[]; viewAxes: number[] }[] = [];
  maps.forEach((map, axis) => {
    const own = { axes: [axis], viewAxes: axesOf(map) };
    const linked = [
      ...sets.filter(({ viewAxes }) => viewAxes.some((each) => own.viewAxes.includes(each))),
      own,
    ];
    sets = sets.filter((set) => !linked.includes(set));
    sets.push({ axes: linked.flatMap((set) => set.axes), viewAxes: linked.flatMap((set) => set.viewAxes) });
  });
  return sets.map(({ axes }) => axes);
}

/** The resolver: intersects any transform with the chunks of a grid. */
export function planTransform(transform: Transform, grid: readonly GridAxis[]): Plan {
  const { shape, maps } = transform;
  if (shape.includes(0)) return planOf(shape, []);
  const groups = connectedAxes(transform).map((axes) => {
    const map = maps[axes[0]];
    if (axes.length > 1 || map.kind === "table") return splitPoints(grid, axes, transform);
    if (map.kind === "constant") return splitRun(grid, axes[0], [], { start: map.offset, step: 1, count: 1 });
    return splitRun(grid, axes[0], [map.axis], {
      start: map.offset,
      step: map.stride,
      count: shape[map.axis],
    });
  });
  shape.forEach((count, axis) => {
    if (count === 1 || groups.some(({ viewAxes }) => viewAxes.includes(axis))) return;
    groups.push({
      axes: [],
      viewAxes: [axis],
      positions: { start: 0, step: 0, count },
      pieces: [{ spans: [], first: 0, count }],
    });
  });
  return planOf(
    shape,
    groups.sort((a, b) => (a.viewAxes.at(-1) ?? -1) - (b.viewAxes.at(-1) ?? -1)),
  );
}

/** A selection whose shape is known, and whose chunks are found only once that has been checked. */
export interface Target {
  readonly shape: Shape;
  plan(grid: readonly GridAxis[]): Plan;
}

/** The fast path for integers and slices on a whole array, which makes no transform. Other terms give undefined. */
export function plainTarget(terms: readonly CheckedTerm[], whole: Shape): Target | undefined {
  for (const term of terms)
    if (typeof term !== "number" && !(term instanceof Range) && term !== ELLIPSIS) return undefined;
  const unnamed = countUnnamedAxes(terms, whole);
  const gap = terms.indexOf(ELLIPSIS);
  const shape: number[] = [];
  const viewAxes: number[][] = [];
  const runs: Run[] = [];
  for (let axis = 0; axis < whole.length; axis++) {
    const term =
      gap < 0 || axis < gap ? terms[axis] : axis < gap + unnamed ? WHOLE : terms[axis - unnamed + 1];
    const isIndex = typeof term === "number";
    viewAxes.push(isIndex ? [] : [shape.length]);
    runs.push(
      isIndex
        ? { start: wrapIndex(term, whole[axis], axis), step: 1, count: 1 }
        : runOf((term ?? WHOLE) as Range, whole[axis]),
    );
    if (!isIndex) shape.push(runs[axis].count);
  }
  const plan = (grid: readonly GridAxis[]): Plan =>
    planOf(
      shape,
      shape.includes(0) ? [] : runs.map((run, axis) => splitRun(grid, axis, viewAxes[axis], run)),
    );
  return { shape, plan };
}

/** Whether a piece selects every cell of its chunk that lies within the array. */
export function covers({ positions }: Group, { spans, first, count }: Piece): boolean {
  const cells = sizeOf(spans.map(({ inside }) => inside));
  if (count < cells || "step" in positions) return count >= cells;
  const seen = new Uint8Array(cells);
  for (let point = first; point < first + count; point++) {
    let cell = 0;
    for (let n = 0; n < spans.length; n++)
      cell = cell * spans[n].inside + positions.coordinates[n][point] - spans[n].low;
    seen[cell] = 1;
  }
  return !seen.includes(0);
}

/** Every choice of one item from each list, made as it is wanted. The last list varies fastest. */
export function* product<T>(lists: readonly Listed<T>[]): Generator<T[]> {
  const counters = lists.map(() => 0);
  for (let moved = 0; moved >= 0; ) {
    yield lists.map((list, n) => list.at(counters[n]) as T);
    for (moved = lists.length - 1; moved >= 0 && ++counters[moved] === lists[moved].length; moved--)
      counters[moved] = 0;
  }
}
