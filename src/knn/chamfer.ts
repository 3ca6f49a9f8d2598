import { type Bundle, bundle } from "../arrays/bundle.ts";
import { type Argument, type Call, operation } from "../arrays/call.ts";
import { broadcast, copyLaunch, load } from "../arrays/elementwise.ts";
import { run } from "../arrays/launch.ts";
import { type NDArray, resultOf } from "../arrays/ndarray.ts";
import type { Resident } from "../arrays/storage.ts";
import { checkChoice, checkFlag, refuse } from "../core/checks.ts";
import { convertData, type FloatType } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { formatShape, sameShape } from "../core/shapes.ts";
import type { ArrayInput } from "../core/source.ts";
import { f } from "../language/functions.ts";
import { addGradients, type End, endOf } from "./backward.ts";
import { acceptLengths, readLengths } from "./cloud.ts";
import {
  COMPARE_OPTIONS,
  type CompareOptions,
  type Direction,
  nearestBothWays,
  problemOf,
} from "./compare.ts";
import { PointIndex } from "./point-index.ts";
import type { Problem, Targets } from "./problem.ts";
import type { Space } from "./space.ts";
import { totalsOf, uploadNumbers } from "./totals.ts";

export interface ChamferOptions extends CompareOptions {
  /** Over the points of a cloud; "mean" by default. */
  readonly pointReduction?: "mean" | "sum";
  /** Over the clouds of a batch; "mean" by default, which divides by the sum of the weights. */
  readonly batchReduction?: "mean" | "sum" | "none";
  /** One for each cloud. */
  readonly weights?: ArrayInput;
  readonly xNormals?: ArrayInput;
  readonly yNormals?: ArrayInput;
  /** Opposite normals differ. Otherwise only their lines are compared. */
  readonly signedNormals?: boolean;
  /** Only from x to y. */
  readonly directed?: boolean;
  readonly gradients?: boolean;
}

export type Chamfer = Bundle<{
  distance: NDArray<FloatType>;
  /** With normals: the same reduction of 1 - |cos| between each normal and its neighbour's. */
  normalDistance?: NDArray<FloatType>;
  /** With `gradients`: those of `distance`, summed over the batch, with respect to the points. */
  xGradient?: NDArray<FloatType>;
  yGradient?: NDArray<FloatType>;
}>;

const OWN_OPTIONS = [
  "pointReduction",
  "batchReduction",
  "weights",
  "xNormals",
  "yNormals",
  "signedNormals",
  "directed",
  "gradients",
];

/** The mean distance from each point of x to its nearest in y, plus that from y to x. An empty cloud gives 0. */
export function chamfer(x: Targets, y: Targets, options: ChamferOptions = {}): Promise<Chamfer> {
  return operation("chamfer", options, [...COMPARE_OPTIONS, ...OWN_OPTIONS], async (call, options) => {
    const problem = problemOf(call, x, y, options);
    const perPoint = checkChoice("pointReduction", options.pointReduction ?? "mean", ["mean", "sum"]);
    const perBatch = checkChoice("batchReduction", options.batchReduction ?? "mean", ["mean", "sum", "none"]);
    const [signed, directed, gradients] = (["signedNormals", "directed", "gradients"] as const).map((name) =>
      checkFlag(name, options[name]),
    );
    if (gradients && (options.sphere !== undefined || x instanceof PointIndex || y instanceof PointIndex))
      fail(
        "INVALID_ARGUMENT",
        "gradients needs the points themselves, not an index, and is not for a sphere.",
      );
    const normals = acceptNormals(problem, options);
    const weights = await readWeights(
      acceptLengths(call, "weights", options.weights, problem.queries),
      problem.queries.clouds,
    );

    const { space, directions } = await nearestBothWays(problem, options.method, directed);
    const divisor = perBatch === "mean" ? weights.reduce((sum, weight) => sum + weight, 0) || 1 : 1;
    const scales = directions.map(({ own }) =>
      weights.map((weight, n) => weight / divisor / (perPoint === "mean" ? own[n] || 1 : 1)),
    );
    const reduce = async (perDirection: readonly Resident[]): Promise<NDArray<FloatType>> => {
      const totals = new Float64Array(perBatch === "none" ? weights.length : 1);
      for (const [side, values] of perDirection.entries()) {
        for (const [cloud, sum] of (await totalsOf(call, values, "sum")).entries())
          totals[perBatch === "none" ? cloud : 0] += scales[side][cloud] * sum;
      }
      return resultOf(
        call,
        await uploadNumbers(
          call,
          totals,
          perBatch === "none" ? problem.shape.slice(0, -1) : [],
          problem.dtype,
        ),
      );
    };

    const misfits = normals && (await normalMisfits(call, normals, directions, problem.dtype, signed));
    const ends =
      gradients && (await gradientsOf(problem, { ...space, dtype: problem.dtype }, directions, scales));
    return bundle({
      distance: await reduce(directions.map(({ distances }) => distances)),
      ...(misfits && { normalDistance: await reduce(misfits) }),
      ...(ends && {
        xGradient: resultOf<FloatType>(call, ends[0].gradient),
        yGradient: resultOf<FloatType>(call, ends[1].gradient),
      }),
    });
  });
}

function acceptNormals(
  { call, queries, targets }: Problem,
  { xNormals, yNormals }: ChamferOptions,
): Argument[] | undefined {
  if (xNormals === undefined && yNormals === undefined) return undefined;
  const normals = [call.accept("xNormals", xNormals), call.accept("yNormals", yNormals)];
  for (const [n, { name, shape }] of normals.entries()) {
    const expected = [queries, targets][n].shape;
    if (!sameShape(shape, expected))
      fail(
        "SHAPE_MISMATCH",
        `${name} must have its points' shape, ${formatShape(expected)}, but has ${formatShape(shape)}.`,
      );
  }
  return normals;
}

async function readWeights(given: Argument | undefined, clouds: number): Promise<Float64Array> {
  if (!given) return new Float64Array(clouds).fill(1);
  const weights = convertData(await given.fetch(), "float64") as Float64Array;
  const bad = weights.findIndex((weight) => !(weight >= 0 && weight < Infinity));
  return bad < 0 ? weights : refuse(`weights[${bad}]`, "a finite number of at least 0", weights[bad]);
}

/** Shorter normals are taken to have this length, as in PyTorch. */
const LEAST_NORMAL = 1e-6;

async function normalMisfits(
  call: Call,
  given: Argument[],
  directions: Direction[],
  dtype: FloatType,
  signed: boolean,
): Promise<Resident[]> {
  const normals = [await load(call, given[0], dtype), await load(call, given[1], dtype)];
  const results = await call.allocateLike(directions.map(({ indices }) => ({ shape: indices.shape, dtype })));
  for (const [side, { indices }] of directions.entries()) {
    const [own, other, [clouds, size]] = [normals[side], normals[1 - side], indices.shape];
    const [axes, otherSize] = other.shape.toReversed();
    await run(call, {
      name: "normalMisfits",
      key: `${signed}`,
      dtype,
      inputs: { own, other, indices, size, otherSize, axes },
      outputs: { misfits: results[side] },
      size: clouds * size,
      cost: 10,
      body: (k, { own, other, indices, size, otherSize, axes, misfits }) =>
        k.items((point) => {
          misfits.store(point, 0);
          k.if(f`${indices.load(point)} >= 0`, () => {
            const neighbour = f`div(${point}, ${size}) * ${otherSize} + ${indices.load(point)}`;
            const [ab, aa, bb] = [0, 0, 0].map((zero) => k.variable(zero, dtype));
            k.for(0, axes, (axis) => {
              const [a, b] = [
                own.load(f`${point} * ${axes} + ${axis}`),
                other.load(f`${neighbour} * ${axes} + ${axis}`),
              ];
              ab.set(f`${ab} + ${a} * ${b}`);
              aa.set(f`${aa} + ${a} * ${a}`);
              bb.set(f`${bb} + ${b} * ${b}`);
            });
            const cosine = f`${ab} / (max(sqrt(${aa}), ${LEAST_NORMAL}) * max(sqrt(${bb}), ${LEAST_NORMAL}))`;
            misfits.store(point, f`1 - ${signed ? cosine : f`abs(${cosine})`}`);
          });
        }),
    });
  }
  return results;
}

async function gradientsOf(
  { call, queries, targets }: Problem,
  space: Space,
  directions: Direction[],
  scales: Float64Array[],
): Promise<End[]> {
  const ends: End[] = [];
  // Rows that are no points have the index -1 already, so lengths would add nothing.
  for (const { points, clouds, size } of [queries, targets])
    ends.push(
      await endOf(call, await load(call, points, space.dtype), await readLengths(undefined, clouds, size)),
    );
  for (const [side, { indices }] of directions.entries()) {
    const perCloud = await uploadNumbers(call, scales[side], [scales[side].length, 1], space.dtype);
    const weights = await call.allocate(indices.shape, space.dtype);
    await call.run([await copyLaunch(call, indices.shape, broadcast(perCloud), broadcast(weights))]);
    await addGradients(call, space, side === 0 ? ends : ends.toReversed(), indices, weights);
  }
  return ends;
}
