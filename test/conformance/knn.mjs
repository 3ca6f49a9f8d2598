import * as nearest from "nearfield/knn";

const METHODS = ["auto", "tree", "brute", "brute-generic", "naive"];
/** Those that build D or K into their code, with the most that they take. */
const SPECIALISED = {
  "brute-fixed-d": Infinity,
  "brute-fixed-dk": 512,
  "brute-registers": 32,
  "brute-tiled": Infinity,
  "brute-nearest": 1,
};

const likePyTorch = ({ lengths1, lengths2 }, { norm = 2 }) => ({
  p: norm,
  squared: norm === 2,
  queryLengths: lengths1,
  targetLengths: lengths2,
});
const likeSciPy = ({ p, boxsize }) => ({ p: p === "inf" ? Infinity : p, box: boxsize ?? undefined });

/** Each gives the outputs by name, and may have been asked for a `method`. */
export const operations = {
  async knn_points(inputs, params, options) {
    const settings = {
      ...likePyTorch(inputs, params),
      k: params.K,
      fill: { index: 0, distance: 0 },
      ...options,
    };
    const { indices, distances } = await nearest.knn(inputs.p1, inputs.p2, settings);
    return { idx: indices, dists: distances };
  },
  async knn_gather({ x, idx, lengths }, _, { device }) {
    return { out: await nearest.gather(x, idx, { lengths, device }) };
  },
  async knn_backward(inputs, params, { device }) {
    const settings = {
      ...likePyTorch(inputs, params),
      indices: inputs.idx,
      gradient: inputs.grad_dists,
      device,
    };
    const { queries, targets } = await nearest.knnBackward(inputs.p1, inputs.p2, settings);
    return { grad_p1: queries, grad_p2: targets };
  },
  async ball_query(inputs, { K, radius }, options) {
    const settings = { ...likePyTorch(inputs, {}), k: K, radius, fill: { distance: 0 }, ...options };
    const { indices, distances } = await nearest.ballQuery(inputs.p1, inputs.p2, settings);
    return { idx: indices, dists: distances };
  },
  async chamfer({ x, y, ...inputs }, { norm, point_reduction, batch_reduction }, options) {
    const result = await nearest.chamfer(x, y, {
      p: norm,
      squared: norm === 2,
      pointReduction: point_reduction,
      batchReduction: batch_reduction ?? "none",
      xLengths: inputs.x_lengths,
      yLengths: inputs.y_lengths,
      xNormals: inputs.x_normals,
      yNormals: inputs.y_normals,
      weights: inputs.weights,
      gradients: true,
      ...options,
    });
    return {
      loss: result.distance,
      loss_normals: result.normalDistance,
      grad_x: result.xGradient,
      grad_y: result.yGradient,
    };
  },
  async farthest_points({ points, lengths }, { K }, { device }) {
    const result = await nearest.farthestPoints(points, { k: K, lengths, device });
    return { idx: result.indices, selected: result.points };
  },
  async tree_query({ data, queries }, params, options) {
    const maxDistance = params.distance_upper_bound ?? undefined;
    const { indices, distances } = await nearest.knn(queries, data, {
      ...likeSciPy(params),
      k: params.k,
      maxDistance,
      ...options,
    });
    const { data: rows, shape } = await indices.read();
    // SciPy's missing neighbour is the number of points.
    return { idx: { data: rows.map((row) => (row < 0 ? data.shape[0] : row)), shape }, dists: distances };
  },
  async tree_radius({ data, queries }, params, options) {
    const { offsets, content } = await nearest.withinRadius(queries, data, {
      ...likeSciPy(params),
      radius: params.r,
      ...options,
    });
    return { offsets, idx: content };
  },
  tree_pairs: ({ data }, params, options) =>
    nearest.pairsWithin(data, { ...likeSciPy(params), radius: params.r, ...options }),
  async tree_count({ data, queries }, params, options) {
    return {
      counts: await nearest.countPairs(queries, data, { ...likeSciPy(params), radii: params.r, ...options }),
    };
  },
  hausdorff: ({ x, y }, _, options) => nearest.hausdorff(x, y, options),
};

export const needs64Bits = (inputs) => Object.values(inputs).some(({ dtype }) => dtype === "float64");

/** Searches run by the tree and by brute force, and those in three dimensions by every method that takes them. */
function methodsFor(operation, { K }, { p1 }) {
  if ([operations.knn_gather, operations.knn_backward, operations.farthest_points].includes(operation))
    return ["auto"];
  if (operation !== operations.knn_points || p1.shape[2] !== 3 || ![1, 8].includes(K))
    return ["tree", "brute"];
  return [...METHODS, ...Object.keys(SPECIALISED).filter((method) => K <= SPECIALISED[method])];
}

export async function check(operation, { params, inputs, expected, device }) {
  if (Object.keys(expected).length === 0) throw new Error("it has no outputs to compare");
  for (const method of methodsFor(operation, params, inputs)) {
    const results = await operation(inputs, params, { device, method });
    for (const [name, wanted] of Object.entries(expected)) {
      if (!results[name]) throw new Error(`unknown output "${name}"`);
      const { data, shape } = results[name].read ? await results[name].read() : results[name];
      if (`${shape.length > 0 ? shape : 1}` !== `${wanted.shape}`)
        throw new Error(`${name} has shape [${shape}], not [${wanted.shape}]`);
      const tolerance = { float32: 1e-5, float64: 1e-12 }[wanted.dtype] ?? 0;
      const largest =
        name.startsWith("grad") && wanted.data.reduce((most, x) => Math.max(most, Math.abs(x)), 0);
      const agrees = (x, y) =>
        x === y || (Number.isFinite(y) && Math.abs(x - y) <= tolerance * (largest || Math.abs(y)));
      const at = data.findIndex((x, n) => !agrees(x, wanted.data[n]));
      if (at >= 0) throw new Error(`${name}[${at}] is ${data[at]} by ${method}, not ${wanted.data[at]}`);
    }
    for (const result of Object.values(results)) result?.dispose?.();
  }
}
