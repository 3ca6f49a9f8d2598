import {
  ang2pix,
  convertPixels,
  interpolate,
  interpolationWeights,
  neighbours,
  pad,
  padAdjoint,
  pix2ang,
  regridder,
  reorder,
  udGrade,
} from "nearfield/healpix";

const METHODS = ["direct", "indexed"];
const layoutOf = (name) => (name === "channels_last" ? "channels-last" : "channels-first");
const byBothMethods = (call) => Promise.all(METHODS.map(call));

async function regrid(from, to, x, options) {
  const table = await regridder(from, to, options);
  return { y: await table.apply(x), index: table.indices, weights: table.weights };
}

/** An operation that gives a list has several ways to the same answer. */
export const operations = {
  pad: ({ x }, { padding, layout }, device) =>
    byBothMethods(async (method) => ({
      y: await pad(x, { padding, layout: layoutOf(layout), method, device }),
    })),
  pad_with_dim: ({ x }, { padding, dim, order }, device) =>
    byBothMethods(async (method) => ({ y: await pad(x, { padding, axis: dim, order, method, device }) })),
  pad_backward: ({ grad_y }, { padding, layout }, device) =>
    byBothMethods(async (method) => ({
      grad_x: await padAdjoint(grad_y, { padding, layout: layoutOf(layout), method, device }),
    })),
  reorder: async ({ x }, { from, to }, device) => ({ y: await reorder(x, { from, to, device }) }),
  async nest2ring({ nest }, { nside }, device) {
    const ring = await convertPixels(nest, { nside, from: "NEST", to: "RING", device });
    return { ring, nest: await convertPixels(ring, { nside, from: "RING", to: "NEST" }) };
  },
  pix2ang: ({ pix }, { nside, order }, device) => pix2ang(pix, { nside, order, device }),
  ang2pix: async (angles, { nside, order }, device) => ({
    pix: await ang2pix(angles, { nside, order, device }),
  }),
  neighbours: async ({ pix }, { nside, order }, device) => ({
    neighbours: await neighbours(pix, { nside, order, device }),
  }),
  async ud_grade({ x }, { nside_out: nside, order_in: order, order_out: to, pess, power }, device) {
    return {
      y: await udGrade(x, { nside, order, to, pessimistic: pess, power: power ?? undefined, device }),
    };
  },
  async interp_weights(angles, { nside, order }, device) {
    const { indices, weights } = await interpolationWeights(angles, { nside, order, device });
    return { pix: indices, weights };
  },
  interp: async ({ x, ...points }, { nside, order }, device) => [
    { y: await interpolate(x, points, { order, device }) },
    await regrid({ nside, order }, { points }, x, { device }),
  ],
  latlon_to_healpix: ({ x, lat, lon }, { nside, order, periodic }, device) =>
    Promise.all(
      [periodic, undefined].map((given) =>
        regrid({ lat, lon, periodic: given }, { nside, order }, x, { device }),
      ),
    ),
  healpix_to_latlon: ({ x, lat, lon }, { nside, order }, device) =>
    regrid({ nside, order }, { lat, lon }, x, { device }),
  knn_regrid({ x, src_lon, src_lat, dst_lon, dst_lat }, { k, eps }, device) {
    const [from, to] = [
      { lon: src_lon, lat: src_lat },
      { lon: dst_lon, lat: dst_lat },
    ];
    return regrid({ points: from }, { points: to }, x, { k, eps, device });
  },
};

/** A regridder's coordinates only go into its weights, and indices count only if the grid's pass 32 bits. */
export function needs64Bits({ x, grad_y, lon, pix, nest }) {
  const data = x ?? grad_y ?? lon;
  return data ? data.dtype.endsWith("64") : (pix ?? nest).data.some((index) => index >= 2 ** 32);
}

/** Where a GPU gives float32 for a reference in float64: of angles up to 2π. */
const FLOAT32_BOUND = 1e-6;

export async function check(operation, { params, inputs, expected, device }) {
  const { acceptable, ...outputs } = expected;
  if (Object.keys(outputs).length === 0) throw new Error("it has no outputs to compare");
  for (const results of [await operation(inputs, params, device)].flat()) {
    const roundTrip = results.nest ? { nest: inputs.nest } : {};
    for (const [name, wanted] of Object.entries({ ...outputs, ...roundTrip })) {
      if (!results[name]) throw new Error(`unknown output "${name}"`);
      const { data, shape } = await results[name].read();
      if (`${shape}` !== `${wanted.shape}`)
        throw new Error(`${name} has shape [${shape}], not [${wanted.shape}]`);
      const agrees = comparison(results[name].dtype, wanted, params.atol, acceptable, device);
      const at = data.findIndex((value, n) => !agrees(value, n));
      if (at >= 0) throw new Error(`${name}[${at}] is ${data[at]}, not ${wanted.data[at]}`);
    }
    for (const result of Object.values(results)) result.dispose();
  }
}

function comparison(dtype, wanted, atol, acceptable, device) {
  if (acceptable)
    return (pixel, n) => pixel >= 0 && acceptable.data.subarray(4 * n, 4 * n + 4).includes(BigInt(pixel));
  // Indices that need all of a GPU's 32 bits are unsigned, so -1 wraps.
  const wrap = (index) => (dtype === "uint32" ? BigInt.asUintN(32, index) : index);
  if (wanted.dtype === "int64") return (index, n) => BigInt(index) === wrap(wanted.data[n]);
  const narrowed = wanted.dtype === "float64" && !device.info.float64;
  const bound = narrowed ? Math.max(atol ?? 0, FLOAT32_BOUND) : atol;
  return (value, n) => Object.is(value, wanted.data[n]) || Math.abs(value - wanted.data[n]) <= bound;
}
