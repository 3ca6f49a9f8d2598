import { histogram, histogram2d, histograms } from "nearfield/histogram";
import * as library from "nearfield/jagged";

const jagged = { ...library };

const masked = ({ rowMask, contentMask }, options) => ({ rowMask, contentMask, ...options });
const renamed = ({ values, valid }) => ({ value: values, valid });
const numbered = (inputs, n, names) => Object.fromEntries(names.map((name) => [name, inputs[name + n]]));
const both = (inputs, ...names) => [1, 2].map((n) => numbered(inputs, n, names));
const members = (tuples) => ({
  offsets: tuples.first.offsets,
  ...Object.fromEntries(Object.values(tuples).map(({ content }, n) => [`i${n}`, content])),
});

const reduction = (name, output) => async (inputs, options) => ({
  [output]: await jagged[name](inputs, masked(inputs, options)),
});
const extreme = (name) => async (inputs, options) =>
  renamed(await jagged[name](inputs, masked(inputs, options)));
const matching = (name, output) => async (inputs, options) => ({
  [output]: await jagged[name](...both(inputs, "offsets", "eta", "phi", "mask"), options),
});

function cells(list, shape) {
  const all = (part) => ({
    data: Float64Array.from(list.flatMap((each) => [...each[part]({ flow: true })])),
    shape,
  });
  return { sumw: all("values"), sumw2: all("variances") };
}

function tiled(array, times) {
  if (!array || times === undefined) return array;
  const data = new array.data.constructor(array.data.length * times);
  for (let n = 0; n < times; n++) data.set(array.data, n * array.data.length);
  return data;
}

/** Each takes the inputs, and the case's parameters along with the device. */
export const operations = {
  ...Object.fromEntries(
    ["count", "sum", "prod", "any", "all"].map((name) => [name, reduction(name, "value")]),
  ),
  argmin: reduction("argmin", "index"),
  argmax: reduction("argmax", "index"),
  min: extreme("min"),
  max: extreme("max"),
  get: async (inputs, options) => renamed(await jagged.get(inputs, inputs.index, masked(inputs, options))),
  set: async (inputs, options) => ({
    content: await jagged.set(inputs, inputs.index, inputs.value, masked(inputs, options)),
  }),
  offsetsFromCounts: async ({ counts }, options) => ({
    offsets: await jagged.offsetsFromCounts(counts, options),
  }),
  localIndex: async (inputs, options) => ({ index: await jagged.localIndex(inputs, options) }),
  broadcast: async (inputs, options) => ({ content: await jagged.broadcast(inputs, inputs.value, options) }),
  filter: (inputs, options) => jagged.filter(inputs, masked(inputs, options)),
  concat: (inputs, options) => jagged.concat(...both(inputs, "offsets", "content"), options),
  take: (inputs, options) =>
    jagged.take(inputs, { offsets: inputs.indexOffsets, content: inputs.index }, options),
  scatter: async ({ target, index, value }, options) => ({
    target: await jagged.scatter(target, index, value, options),
  }),
  async argsort(inputs, options) {
    const { offsets, content } = await jagged.argsort(inputs, options);
    return { offsets, index: content };
  },
  combinations: async (inputs, { k, ...options }) => members(await jagged.combinations(inputs, k, options)),
  cartesian: async (inputs, options) => members(await jagged.cartesian(...both(inputs, "offsets"), options)),
  oppositeSign: (inputs, options) =>
    reduction("oppositeSign", "mask")({ ...inputs, content: inputs.charge }, options),
  lumiMask: async (inputs, options) => ({ mask: await jagged.lumiMask(inputs.ranges, inputs, options) }),
  deltaPhi: async ({ phi1, phi2 }, options) => ({ value: await jagged.deltaPhi(phi1, phi2, options) }),
  deltaRMask: matching("deltaRMask", "mask"),
  deltaRNearest: matching("deltaRNearest", "index"),
  toCartesian: jagged.toCartesian,
  toPolar: jagged.toPolar,
  sumP4: (inputs, options) => jagged.sumP4(inputs, masked(inputs, options)),
  pairMass: async (inputs, options) => ({
    mass: await jagged.pairMass(...both(inputs, "pt", "eta", "phi", "mass"), options),
  }),
  searchsorted: async ({ sorted, values }, options) => ({
    index: await jagged.searchsorted(sorted, values, options),
  }),
  lookup: async ({ edges, contents, values }, { outside, fill = Number.NaN, ...options }) => ({
    value: await jagged.lookup(
      { edges, values: contents, outside: outside === "fill" ? fill : outside },
      values,
      options,
    ),
  }),
  async histogram(
    { x, edges, weight, mask, offsets, rowWeight, rowMask },
    { bins, lo, hi, tile, ...options },
  ) {
    const [content, weights, kept] = [x, weight, mask].map((array) => tiled(array, tile));
    const axis = edges ? { edges: edges.data } : { bins, range: [lo, hi] };
    const varies = weight?.shape.length === 2;
    const result = await (varies ? histograms : histogram)(offsets ? { offsets, content } : content, {
      ...axis,
      weights,
      mask: kept,
      rowWeights: rowWeight,
      rowMask,
      ...options,
    });
    const list = [result].flat();
    return cells(list, [...(varies ? [list.length] : []), list[0].axes[0].bins + 2]);
  },
  async histogram2d({ x, y, edgesX, edgesY, weight, mask }, { closedLast, ...options }) {
    const [first, second] = [edgesX, edgesY].map(({ data }) => ({ edges: data, closedLast }));
    const result = await histogram2d(x, y, { x: first, y: second, weights: weight, mask, ...options });
    return cells(
      [result],
      result.axes.map(({ bins }) => bins + 2),
    );
  },
  adl: async (inputs, { device, ...params }) => (await import("./adl.mjs")).adl(inputs, params, device),
};

/** Tables, and indices that fit 32 bits, are no data. */
const NOT_DATA = /^(edges[XY]?|contents|sorted|ranges|counts|index|run|lumi)$|offsets\d?$|mask\d?$/i;

export const needs64Bits = (inputs) =>
  Object.entries(inputs).some(([name, { dtype }]) => dtype.endsWith("64") && !NOT_DATA.test(name));

const turnsApart = (a, b) => Math.abs(Math.atan2(Math.sin(a - b), Math.cos(a - b)));

/** Whether a GPU's answer is within the bounds in docs/jagged.md and docs/histograms.md. */
function isCloseInFloat32(operation, name, actual, n, expected, inputs) {
  const wanted = expected[name].data[n];
  const error = Math.abs(actual - wanted);
  switch (operation) {
    case operations.deltaPhi:
      return (
        turnsApart(actual, wanted) <= 1e-6 * Math.max(1, Math.abs(inputs.phi1.data[n] - inputs.phi2.data[n]))
      );
    case operations.toCartesian:
      return error <= 2e-6 * Math.max(1, expected.e.data[n]);
    case operations.pairMass:
      return error <= 1e-5 * wanted + 1e-6 * Math.sqrt(inputs.pt1.data[n] * inputs.pt2.data[n]);
    case operations.toPolar:
    case operations.sumP4:
      return isCloseVector(name, actual, n, expected, inputs);
    case operations.histogram:
      // Only the product of two weights is rounded.
      return (
        Boolean(inputs.rowWeight && inputs.weight) && error <= 2.4e-7 * weightScale(name, n, expected, inputs)
      );
    default:
      return false;
  }
}

/** Σ|w| is at most the root of the number of entries times Σw². */
const weightScale = (name, n, { sumw2 }, { x }) =>
  name === "sumw2" ? sumw2.data[n] : Math.sqrt(x.data.length * sumw2.data[n]);

/** Each component is within 2e-6 of the energy, and the polar parts follow from that. */
function isCloseVector(name, actual, n, expected, inputs) {
  const [pt, eta, mass, wanted] = ["pt", "eta", "mass", name].map((part) => expected[part].data[n]);
  const energy = Math.max(1, inputs.e?.data[n] ?? Math.hypot(pt * Math.cosh(eta), mass));
  if (name === "mass") return Math.abs(actual ** 2 - wanted ** 2) <= 4e-6 * energy ** 2;
  const error = name === "phi" ? turnsApart(actual, wanted) : Math.abs(actual - wanted);
  return error * (name === "pt" ? 1 : pt) <= 2e-6 * energy;
}

export async function check(operation, { params, inputs, expected, device }) {
  if (Object.keys(expected).length === 0) throw new Error("it has no outputs to compare");
  const results = await operation(inputs, { ...params, device });
  const selects = [
    operations.min,
    operations.max,
    operations.get,
    operations.set,
    operations.broadcast,
    operations.filter,
    operations.concat,
    operations.take,
    operations.scatter,
    operations.adl,
  ].includes(operation);
  for (const [name, wanted] of Object.entries(expected)) {
    if (!results[name]) throw new Error(`unknown output "${name}"`);
    const { data, shape } = (await results[name].read?.()) ?? results[name];
    if (`${shape}` !== `${wanted.shape}`)
      throw new Error(`${name} has shape [${shape}], not [${wanted.shape}]`);
    const isComputed =
      wanted.dtype === "float64" &&
      !selects &&
      !(name.startsWith("sumw") && !inputs.weight && !inputs.rowWeight);
    const agrees = (actual, n) => {
      const value = Number(wanted.data[n]);
      if (actual === value || Object.is(actual, value)) return true;
      if (!isComputed || !Number.isFinite(value)) return false;
      if (Math.abs(actual - value) <= 1e-10 * Math.max(1, Math.abs(value))) return true;
      return !device.info.float64 && isCloseInFloat32(operation, name, actual, n, expected, inputs);
    };
    const at = data.findIndex((actual, n) => !agrees(Number(actual), n));
    if (at >= 0) throw new Error(`${name}[${at}] is ${data[at]}, not ${wanted.data[at]}`);
  }
  for (const result of Object.values(results)) result.dispose?.();
}
