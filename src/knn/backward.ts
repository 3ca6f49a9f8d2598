import { type Bundle, bundle } from "../arrays/bundle.ts";
import { type Call, operation } from "../arrays/call.ts";
import { load } from "../arrays/elementwise.ts";
import { type NDArray, resultOf } from "../arrays/ndarray.ts";
import { type Bindings, launchOf } from "../arrays/programs.ts";
import { bytesOf, type Resident } from "../arrays/storage.ts";
import { checkChoice } from "../core/checks.ts";
import { type FloatType, floatTypeFor } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { ceilDiv, clamp } from "../core/numbers.ts";
import { formatShape, sameShape, sizeOf } from "../core/shapes.ts";
import type { ArrayInput } from "../core/source.ts";
import type { Launch } from "../devices/backend.ts";
import { offsetsOf } from "../jagged/scan.ts";
import type { Builder } from "../language/builder.ts";
import { acceptCloud, checkMatch, readLengths, shapeOfCloud } from "./cloud.ts";
import { loadIndices } from "./indices.ts";
import {
  fileLinks,
  queryGradients,
  type SlopeSpec,
  targetGradientsByFile,
  targetGradientsByScan,
} from "./kernels/slopes.ts";
import { commonAxes } from "./packed.ts";
import { LENGTH_OPTIONS, type PairOptions } from "./problem.ts";
import { checkGeometry, checkNorm, kindOf, metricBindings, type Space } from "./space.ts";
import { uploadNumbers } from "./totals.ts";

export interface BackwardOptions extends Omit<PairOptions, "sphere" | "skipNonFinite"> {
  /** What `knn` or `ballQuery` found. */
  readonly indices: ArrayInput;
  /** The gradient of the loss with respect to each distance. */
  readonly gradient: ArrayInput;
  readonly squared?: boolean;
}

/** The gradient of a loss with respect to the queries and the targets. It gives the same bits on every run. */
export function knnBackward(
  queries: ArrayInput,
  targets: ArrayInput,
  options: BackwardOptions,
): Promise<Bundle<{ queries: NDArray<FloatType>; targets: NDArray<FloatType> }>> {
  const known = [...LENGTH_OPTIONS, "indices", "gradient", "p", "squared", "box", "dtype"];
  return operation("knnBackward", options, known, async (call, options) => {
    const sides = [
      acceptCloud(call, "queries", queries, "queryLengths", options.queryLengths),
      acceptCloud(call, "targets", targets, "targetLengths", options.targetLengths),
    ];
    const [from, to] = sides;
    checkMatch(from, to);
    const [indices, weights] = [
      call.accept("indices", options.indices),
      call.accept("gradient", options.gradient),
    ];
    const expected = [...from.shape.slice(0, -1), indices.shape.at(-1) ?? 1];
    for (const { name, shape } of [indices, weights]) {
      if (!sameShape(shape, expected))
        fail(
          "SHAPE_MISMATCH",
          `${name} must have shape ${formatShape(expected)}, but has ${formatShape(shape)}.`,
        );
    }
    const geometry = checkGeometry(options, from.columns);
    const dtype = checkChoice(
      "dtype",
      options.dtype ?? floatTypeFor(sides.map(({ points }) => points.dtype)),
      ["float32", "float64"],
    );
    const space = { ...geometry, ...checkNorm(options, geometry), dtype };

    await call.open();
    const ends: End[] = [];
    for (const { points, lengths, clouds, size } of sides)
      ends.push(await endOf(call, await load(call, points, dtype), await readLengths(lengths, clouds, size)));
    await addGradients(
      call,
      space,
      ends,
      await loadIndices(call, indices, to),
      await load(call, weights, dtype),
    );
    return bundle({
      queries: resultOf<FloatType>(call, ends[0].gradient),
      targets: resultOf<FloatType>(call, ends[1].gradient),
    });
  });
}

/** The points at one end of the links. */
export interface End {
  readonly points: Resident;
  readonly lengths: Int32Array;
  readonly gradient: Resident;
}

export async function endOf(call: Call, points: Resident, lengths: Int32Array): Promise<End> {
  return { points, lengths, gradient: await call.allocateZeros(points.shape, points.dtype) };
}

export async function addGradients(
  call: Call,
  space: Space,
  [from, to]: readonly End[],
  indices: Resident,
  weights: Resident,
): Promise<void> {
  const [{ clouds, size, columns }, targets] = [
    shapeOfCloud("", from.points.shape),
    shapeOfCloud("", to.points.shape).size,
  ];
  const links = sizeOf(indices.shape);
  if (links === 0 || targets === 0) return;
  const spec: SlopeSpec = { ...kindOf(space), fixedAxes: commonAxes({ axes: columns }) };
  const lengths = await uploadNumbers(
    call,
    Int32Array.from([...from.lengths, ...to.lengths]),
    [2, clouds],
    "int32",
  );
  const shared: Bindings = {
    ...metricBindings(space),
    queries: from.points.storage,
    targets: to.points.storage,
    indices: indices.storage,
    weights: weights.storage,
    lengths: lengths.storage,
    sizes: [clouds, size, targets, links / (clouds * size)],
    axes: columns,
  };
  const plan = async (
    name: string,
    body: (k: Builder, spec: SlopeSpec) => void,
    items: number,
    own: Bindings,
  ): Promise<Launch> => {
    const define = () => ({ name, dtype: spec.dtype, body: (k: Builder) => body(k, spec) });
    const work = {
      size: items,
      cost: ((3 + columns) * links) / items,
      bytes: bytesOf(indices) + bytesOf(weights),
    };
    return launchOf(
      await call.program(`${name} ${Object.values(spec)}`, define),
      { ...shared, ...own },
      work,
    );
  };

  const ofQueries = await plan("query gradients", queryGradients, clouds * size, {
    gradient: from.gradient.storage,
  });
  const gradient = to.gradient.storage;
  if (call.backend.target.schedule === "cores") {
    const count = clamp(ceilDiv(call.backend.info.threads, clouds), 1, targets);
    const stretches = [count, ceilDiv(targets, count)];
    return call.run([
      ofQueries,
      await plan("target gradients", targetGradientsByScan, clouds * count, { gradient, stretches }),
    ]);
  }
  const counts = await call.allocateZeros([clouds * targets], "int32");
  await call.run([
    ofQueries,
    await plan("count links", (k) => fileLinks(k, false), clouds * size, { counters: counts.storage }),
  ]);
  const { offsets, total } = await offsetsOf(call, counts);
  const files = {
    counters: offsets.storage,
    filed: (await call.allocate([total], "int32")).storage,
    gradient,
  };
  await call.run([
    await plan("file links", (k) => fileLinks(k, true), clouds * size, files),
    await plan("filed gradients", targetGradientsByFile, clouds * targets, files),
  ]);
}
