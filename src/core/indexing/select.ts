// Each kind of selection as a transform from the new view to the one that it selects from.
import { refuse } from "../checks.ts";
import { fail } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { refuseAsMask } from "../masks.ts";
import {
  broadcastShapes,
  broadcastStrides,
  checkAxes,
  formatShape,
  type Shape,
  sameShape,
  stridesOf,
} from "../shapes.ts";
import type { Region } from "../source.ts";
import { countUnnamedAxes, runOf, wrapIndex } from "./axes.ts";
import type { GridAxis } from "./grid.ts";
import { type AxisNames, axisNamed } from "./parse.ts";
import { type CheckedTerm, ELLIPSIS, Mask, NEW_AXIS, Positions, Range, WHOLE } from "./terms.ts";
import { constant, type OutputMap, strided, type Transform, tabled } from "./transform.ts";

/** A term for exactly one old axis, within its bounds; or a new axis. */
type Step = { readonly term: number | Range | Positions; readonly axis: number } | typeof NEW_AXIS;

function positionsOfMask({ chosen, shape }: Mask, whole: Shape, axis: number): Positions[] {
  const expected = whole.slice(axis, axis + shape.length);
  if (shape.length === 0 || !sameShape(shape, expected)) {
    fail(
      "SHAPE_MISMATCH",
      `A mask of shape ${formatShape(shape)} does not match the ${formatShape(expected)} that it selects from.`,
    );
  }
  return stridesOf(shape).map(
    (stride, n) =>
      new Positions(
        chosen.map((flat) => Math.floor(flat / stride) % shape[n]),
        [chosen.length],
      ),
  );
}

function stepsOf(terms: readonly CheckedTerm[], shape: Shape): Step[] {
  const unnamed = countUnnamedAxes(terms, shape);
  const steps: Step[] = [];
  let axis = 0;
  const take = (term: number | Range | Positions): number => steps.push({ term, axis: axis++ });
  const wrap = (index: number): number => wrapIndex(index, shape[axis], axis);
  for (const term of terms) {
    if (
      term instanceof Positions &&
      term.mayBeMask &&
      term.shape.every((extent, n) => extent === shape[axis + n])
    )
      refuseAsMask("A typed array in a selection", "To select with it, write mask(array).");
    if (term === NEW_AXIS) steps.push(term);
    else if (term === ELLIPSIS) for (let n = 0; n < unnamed; n++) take(WHOLE);
    else if (term instanceof Mask) positionsOfMask(term, shape, axis).forEach(take);
    else if (term instanceof Positions) take(new Positions(term.values.map(wrap), term.shape));
    else take(typeof term === "number" ? wrap(term) : term);
  }
  while (axis < shape.length) take(WHOLE);
  return steps;
}

/** Gathers a transform's axes. A table needs the whole domain, so tables are made last. */
class Draft {
  readonly shape: number[] = [];
  readonly origins: number[] = [];
  readonly #maps: OutputMap[] = [];
  readonly #tables: { axis: number; positions: Positions; end: number }[] = [];

  constructor(readonly old: Shape) {}

  addAxis(extent: number, origin: number): number {
    this.origins.push(origin);
    return this.shape.push(extent) - 1;
  }

  /** The axes of an array of positions are the view's last before `end`. */
  add(step: Step, end: number): void {
    if (step === NEW_AXIS) return void this.addAxis(1, -1);
    const { term, axis } = step;
    if (typeof term === "number") this.#maps[axis] = constant(term);
    else if (term instanceof Positions) this.#tables.push({ axis, positions: term, end });
    else {
      const run = runOf(term, this.old[axis]);
      this.#maps[axis] = strided(run.start, run.step, this.addAxis(run.count, axis));
    }
  }

  finish(): Transform {
    const { shape, origins } = this;
    if (shape.length > LIMITS.rank)
      fail("LIMIT_EXCEEDED", `The selection has ${shape.length} axes; the limit is ${LIMITS.rank}.`);
    for (const { axis, positions, end } of this.#tables) {
      const strides = [...broadcastStrides(positions.shape, end), ...shape.slice(end).fill(0)];
      this.#maps[axis] = tabled(0, 1, { values: positions.values, start: 0, strides }, shape);
    }
    return { shape, maps: this.#maps, origins };
  }
}

function positionsIn(step: Step): Positions | undefined {
  return step !== NEW_AXIS && step.term instanceof Positions ? step.term : undefined;
}

/** Each list or mask acts on its own axis: `[0, 2], [1, 3]` selects four cells. */
export function selectOrthogonal(terms: readonly CheckedTerm[], shape: Shape): Transform {
  for (const term of terms) {
    if (!(term instanceof Positions || term instanceof Mask) || term.shape.length === 1) continue;
    fail(
      "INVALID_ARGUMENT",
      `An orthogonal selection takes flat lists, but got one of shape ${formatShape(term.shape)}. Use vindex.`,
    );
  }
  const draft = new Draft(shape);
  for (const step of stepsOf(terms, shape)) {
    const positions = positionsIn(step);
    if (positions && step !== NEW_AXIS) draft.addAxis(positions.shape[0], step.axis);
    draft.add(step, draft.shape.length);
  }
  return draft.finish();
}

/** NumPy's `a[...]`. Arrays of positions broadcast together: `[0, 2], [1, 3]` selects two cells. */
export function selectVectorised(terms: readonly CheckedTerm[], shape: Shape): Transform {
  const steps = stepsOf(terms, shape);
  const draft = new Draft(shape);
  const listed = steps.flatMap((step) => (step !== NEW_AXIS && step.term instanceof Positions ? [step] : []));
  const shapes = listed.map(({ term }) => (term as Positions).shape);
  const common =
    broadcastShapes(shapes) ??
    fail(
      "SHAPE_MISMATCH",
      `Arrays of indices of shapes ${shapes.map(formatShape).join(" and ")} do not broadcast together.`,
    );

  // The common axes stand where the arrays and integers do if those are adjacent, and otherwise first.
  const joins = terms.map((term) => typeof term !== "string" && !(term instanceof Range));
  const areAdjacent = !joins.slice(joins.indexOf(true), joins.lastIndexOf(true)).includes(false);
  const place = areAdjacent ? steps.findIndex(positionsIn) : 0;
  const origin = listed.length === 1 && common.length === 1 ? listed[0].axis : -1;
  let end = 0;
  steps.forEach((step, n) => {
    if (n === place) {
      for (const extent of common) draft.addAxis(extent, origin);
      end = draft.shape.length;
    }
    draft.add(step, end);
  });
  return draft.finish();
}

/** Integers and slices count chunks, and no axis is dropped. */
export function selectBlocks(terms: readonly CheckedTerm[], grid: readonly GridAxis[]): Transform {
  for (const term of terms) {
    if (typeof term === "number" || term === ELLIPSIS || (term instanceof Range && (term.step ?? 1) === 1))
      continue;
    fail("INVALID_ARGUMENT", "A selection of blocks takes only whole numbers and slices with a step of 1.");
  }
  const { shape, maps } = selectVectorised(
    terms,
    grid.map(({ count }) => count),
  );
  const start = maps.map(({ offset }, axis) => grid[axis].startOf(offset));
  const extents = maps.map((map, axis) => {
    const end = grid[axis].startOf(map.offset + (map.kind === "strided" ? shape[map.axis] : 1));
    return Math.min(end, grid[axis].length) - start[axis];
  });
  return selectRegion({ start, shape: extents });
}

export function selectRegion({ start, shape }: Region): Transform {
  return {
    shape,
    maps: start.map((first, axis) => strided(first, 1, axis)),
    origins: shape.map((_, axis) => axis),
  };
}

/** New axis `j` is old axis `order[j]`. Without an order the axes are reversed. */
export function permute(order: unknown, shape: Shape, names: AxisNames): Transform {
  const given = order ?? shape.map((_, axis) => -1 - axis);
  if (!Array.isArray(given) || given.length !== shape.length)
    refuse("The order of axes", `a list of all ${shape.length}`, order);
  const origins = checkAxes(
    given.map((axis) => (typeof axis === "string" ? axisNamed(axis, names) : axis)),
    shape.length,
  );
  return {
    shape: origins.map((axis) => shape[axis]),
    maps: shape.map((_, axis) => strided(0, 1, origins.indexOf(axis))),
    origins,
  };
}
