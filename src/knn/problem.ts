// What every search starts from: queries and targets that match, packed on one device, in one precision.
import type { Argument, Call } from "../arrays/call.ts";
import { load } from "../arrays/elementwise.ts";
import { checkChoice, checkFlag } from "../core/checks.ts";
import { type FloatType, floatTypeFor } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import type { Shape } from "../core/shapes.ts";
import type { ArrayInput } from "../core/source.ts";
import { acceptCloud, type Cloud, type CloudShape, checkMatch, shapeOfCloud } from "./cloud.ts";
import { type Order, type Packed, pack } from "./packed.ts";
import { PointIndex } from "./point-index.ts";
import { checkGeometry, checkNorm, type Geometry, type MetricOptions, type Space } from "./space.ts";
import { type Pending, planTrees } from "./tree.ts";

/** Points, or an index that was built over them. */
export type Targets = ArrayInput | PointIndex;

/** How many rows of each cloud in a batch are points. The rest are never looked at. */
export type Lengths = number | ArrayInput;

export interface PairOptions extends MetricOptions {
  readonly queryLengths?: Lengths;
  readonly targetLengths?: Lengths;
}

export const LENGTH_OPTIONS: readonly string[] = ["queryLengths", "targetLengths"];

interface Indexed extends CloudShape {
  readonly index: PointIndex;
  readonly points: Argument;
  readonly rows: Argument;
}

type Side = Cloud | Indexed;

/** A side's name, its points, and the name and value of the option that gives its lengths. */
export type Given = readonly [name: string, points: unknown, lengthsName?: string, lengths?: unknown];

export interface Prepared extends Pending {
  readonly space: Space;
  readonly queries: Packed;
  readonly targets: Packed;
}

export class Problem {
  readonly queries: Side;
  readonly targets: Side;
  /** Of the distances that the caller gets. */
  readonly dtype: FloatType;
  readonly #space: Omit<Space, "dtype">;
  readonly #skipNonFinite: boolean;

  /** Accepts the arguments, so it must come before the call first awaits. */
  constructor(
    readonly call: Call,
    queries: Given,
    targets: Given,
    options: MetricOptions & { readonly squared?: boolean },
  ) {
    this.targets = acceptSide(call, targets, false);
    const isSame = queries[1] === targets[1] && queries[3] === targets[3];
    this.queries = isSame ? this.targets : acceptSide(call, queries, true);
    checkMatch(this.queries, this.targets);
    const geometry = geometryOf([this.queries, this.targets], options);
    this.#space = Object.assign(checkNorm(options, geometry), geometry);
    this.#skipNonFinite = checkFlag("skipNonFinite", options.skipNonFinite);
    const dtypes = [this.queries, this.targets].map(
      (side) => ("index" in side ? side.index : side.points).dtype,
    );
    this.dtype = checkChoice("dtype", options.dtype ?? floatTypeFor(dtypes), ["float32", "float64"]);
  }

  static of(call: Call, queries: unknown, targets: unknown, options: PairOptions): Problem {
    const { queryLengths, targetLengths } = options;
    return new Problem(
      call,
      ["queries", queries, "queryLengths", queryLengths],
      ["targets", targets, "targetLengths", targetLengths],
      options,
    );
  }

  /** The shape of an answer with one element for each query. */
  get shape(): Shape {
    return this.queries.shape.slice(0, -1);
  }

  get axes(): number {
    return this.#space.sphere === undefined ? this.queries.columns : 3;
  }

  get hasIndex(): boolean {
    return "index" in this.targets;
  }

  /** With `trees`, the targets get one, and so do the queries where packets must be of near neighbours or `both` are searched. */
  async prepare(trees: boolean, both = false): Promise<Prepared> {
    const { has64Bit, schedule } = this.call.backend.target;
    if (this.dtype === "float64" && !has64Bit) {
      const advice = "Narrow them with recenter() or the dtype float32, or use a CPU device.";
      fail(
        "UNSUPPORTED_DTYPE",
        `The points need float64, which ${this.call.device.name} does not have. ${advice}`,
      );
    }
    // Unit vectors in float32 would blur the Earth by half a metre.
    const first = this.#space.sphere !== undefined && has64Bit ? "float64" : this.dtype;
    const sortsQueries = trees && (both || (schedule === "cores" && this.queries.size > 1));
    const prepared = await this.#prepareAs(first, trees, sortsQueries);
    return prepared ?? ((await this.#prepareAs("float64", trees, sortsQueries)) as Prepared);
  }

  async #prepareAs(dtype: FloatType, targetTree: boolean, queryTree: boolean): Promise<Prepared | undefined> {
    const { call } = this;
    const { periods, sphere, p, squared } = this.#space;
    const space = { dtype, periods, sphere, p, squared };
    const sides = this.queries === this.targets ? [this.targets] : [this.targets, this.queries];
    const orders: Order[] = [];
    for (const [n, side] of sides.entries())
      if (!("index" in side)) orders.push({ cloud: side, withTree: n === 0 ? targetTree : queryTree });
    const fresh = orders.length > 0 ? await pack(call, orders, space, this.#skipNonFinite) : [];
    if (fresh === "widen") return undefined;
    const ready: Packed[] = [];
    for (const side of sides) {
      const packed =
        "index" in side ? await loadIndex(call, side, dtype) : fresh[orders[0].cloud === side ? 0 : 1];
      if (packed === "widen") return undefined;
      ready.push(packed);
    }
    const [targets, queries = targets] = ready;
    const { launches, spares } = await planTrees(
      call,
      fresh.filter(({ layout }) => layout.leaves > 0),
    );
    return { space, queries, targets, launches, spares };
  }
}

function acceptSide(call: Call, [name, points, lengthsName = "", lengths]: Given, mayBeOne: boolean): Side {
  if (!(points instanceof PointIndex)) return acceptCloud(call, name, points, lengthsName, lengths, mayBeOne);
  if (lengths !== undefined)
    fail("INVALID_ARGUMENT", `${lengthsName} cannot be given with an index. Give lengths to buildIndex.`);
  const [coordinates, rows] = points.arrays.map((array) => call.accept(name, array));
  return { ...shapeOfCloud(name, points.shape), index: points, points: coordinates, rows };
}

/** An index brings its own, which the options may repeat. */
function geometryOf(sides: readonly Side[], options: MetricOptions): Geometry {
  const asked = checkGeometry(options, sides[0].columns);
  if (!sides.some((side) => "index" in side)) return asked;
  const all = sides.flatMap((side) => ("index" in side ? [side.index.geometry] : []));
  if (options.box !== undefined || options.sphere !== undefined) all.push(asked);
  if (all.some(({ periods, sphere }) => `${periods}` !== `${all[0].periods}` || sphere !== all[0].sphere))
    fail(
      "INVALID_ARGUMENT",
      "An index keeps the box or sphere that it was built with. Build another for a different one.",
    );
  return all[0];
}

async function loadIndex(
  call: Call,
  { index, points, rows, size }: Indexed,
  dtype: FloatType,
): Promise<Packed | "widen"> {
  if (points.dtype === "float64" && dtype === "float32") {
    call.checkDType("The index", "float64");
    return "widen";
  }
  const { layout, counts } = index;
  if (points.dtype === dtype || !call.inPlace(points))
    return { layout, counts, size, points: await load(call, points, dtype), rows: await load(call, rows) };
  // Widening costs a pass, which a loop of small queries should pay only once.
  if (!index.widened) index.keepWidened(call.device, await load(call, points, dtype));
  const widened = index.widened && call.inPlace(call.accept("The index", index.widened));
  return {
    layout,
    counts,
    size,
    points: widened ?? (await load(call, points, dtype)),
    rows: await load(call, rows),
  };
}
