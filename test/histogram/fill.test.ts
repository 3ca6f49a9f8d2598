import fc from "fast-check";
import { array, device as open } from "nearfield";
import { Axis, Histogram, histogram, histogram2d, histograms } from "nearfield/histogram";
import { describe, expect, test } from "vitest";
import { holds, live, random, sample, uneven } from "../jagged/helpers.ts";
import { cpus, devices } from "../support/devices.ts";

const cellOf = (edges, x) => (Number.isNaN(x) ? edges.length : edges.filter((edge) => edge <= x).length);
const cells = (filled) => ({
  values: [...filled.values({ flow: true })],
  variances: [...filled.variances({ flow: true })],
});

function tally(length, entries) {
  const [values, variances] = [new Array(length).fill(0), new Array(length).fill(0)];
  for (const [cell, weight = 1] of entries) {
    values[cell] += weight;
    variances[cell] += weight ** 2;
  }
  return { values, variances };
}

/** Every edge as a float32, its neighbours, and what lies far outside. */
function around(edges) {
  const bits = [...new Int32Array(Float32Array.from(edges).buffer)].flatMap((word) => [
    word - 1,
    word,
    word + 1,
  ]);
  // The last is the NaN that x86 makes, whose sign bit is set.
  const floats = new Float32Array(Int32Array.of(...bits, 0xffc00000).buffer);
  const all = new Float32Array(floats.length + 7);
  all.set(floats);
  all.set([0, -0, -1e-45, 3e38, -3e38, Infinity, -Infinity], floats.length);
  return all;
}

const axes = fc
  .record({
    bins: fc.constantFrom(1, 2, 7, 100, 126, 127, 300),
    low: fc.constantFrom(0, 15, -2.4, 0.1, -1e6, 1e6, 1e-20),
    span: fc.constantFrom(1, 45, 200, 4.8, 1e-3, 1e30),
    log: fc.boolean(),
    closedLast: fc.boolean(),
  })
  .map(({ low, span, log, ...rest }) => ({ ...rest, range: [low, low + span], log: log && low > 0 }));

describe.each(devices)("$name", (device) => {
  test("values on and beside every edge go to the cell that searchsorted names", () =>
    holds(
      axes,
      async (options, seed) => {
        const { edges, bins } = new Axis(options);
        const next = random(seed);
        const cell = (x) => (options.closedLast && x === edges[bins] ? bins : cellOf(edges, x));
        const [hard, usual] = [around(edges), Math.fround(edges[0] / 2 + edges[1] / 2)];
        const anywhere = new Float32Array(1000).map(
          () => edges[0] + (1.2 * next() - 0.1) * (edges[bins] - edges[0]),
        );
        // On cores each hard value gets a batch to itself, so that no other forces the careful loop on it.
        const gap = device.name === "webgpu" ? 1 : 512;
        const values = new Float32Array(gap * hard.length + anywhere.length).fill(usual);
        const bits = new Int32Array(values.buffer);
        for (const [n, word] of new Int32Array(hard.buffer).entries())
          bits[gap * n + ((37 * n) % gap)] = word;
        values.set(anywhere, gap * hard.length);
        const expected = new Array(bins + 2).fill(0);
        for (const x of [...hard, ...anywhere]) expected[cell(x)]++;
        expected[cell(usual)] += (gap - 1) * hard.length;
        expect([...(await histogram(values, { ...options, device })).values({ flow: true })]).toEqual(
          expected,
        );
      },
      20,
    ));

  test("counts are exact past 2^24", async () => {
    const filled = await histogram(new Float32Array(2 ** 24 + 3), { bins: 1, range: [-1, 1], device });
    expect([...filled.values({ flow: true })]).toEqual([0, 2 ** 24 + 3, 0]);
  });

  test.each([100, 5000])("weights and masks over several parts and %i bins", async (bins) => {
    const { jagged, masks } = sample([70_001], 0, 0);
    const [weights, mask] = [jagged.content, masks.contentMask];
    const values = weights.map((_, n) => ((n * 7919) % (bins + 2)) - 0.5);
    const kept = [...values.keys()].filter((n) => mask[n]).map((n) => [values[n] + 0.5, weights[n]]);
    expect(cells(await histogram(values, { bins, range: [0, bins], weights, mask, device }))).toEqual(
      tally(bins + 2, kept),
    );
  });

  test("weights of any size add up, and one that is not finite spoils only its cell", async () => {
    const byCell = [
      [3e38, 3e38],
      [1e-45, 1e-45, 1e-30],
      [-3, 2 ** -20, 1],
      [Infinity, 1],
      [Infinity, -Infinity],
      [Number.NaN],
      [-1, 1],
    ];
    const entries = byCell.flatMap((list, cell) => list.map((weight) => [cell, Math.fround(weight)]));
    const [values, weights] = [0, 1].map((n) => Float32Array.from(entries, (entry) => entry[n]));
    const found = cells(await histogram(values, { bins: 5, range: [1, 6], weights, device }));
    const rounded = (sums) => Object.values(sums).map((list) => list.map((sum) => sum.toPrecision(14)));
    expect(rounded(found)).toEqual(rounded(tally(7, entries)));
  });

  test.runIf(device.name === "webgpu")(
    "a GPU's sums are exact, so nothing is lost between large weights",
    async () => {
      const weights = new Float32Array(50_000)
        .fill(2 ** -40)
        .fill(1e30, 0, 1)
        .fill(-1e30, -1);
      const filled = await histogram(new Float32Array(50_000), { bins: 1, range: [0, 1], weights, device });
      expect(filled.sum()).toBe(49_998 * 2 ** -40);
    },
  );

  test("jagged values take the weights and masks of their rows", async () => {
    const { jagged, masks } = sample(uneven(2000), 1);
    const [weights, rowWeights] = [
      jagged.content.map((_, n) => n % 5),
      Float32Array.from(masks.rowMask, (_, r) => (r % 7) - 2),
    ];
    const options = {
      bins: 10,
      range: [-20, 20],
      weights,
      rowWeights,
      mask: masks.contentMask,
      rowMask: masks.rowMask,
      device,
    };
    const filled = await histogram(jagged, options);
    const entries = live(jagged, masks).flatMap((row, r) =>
      row.map(({ value, at }) => [cellOf(filled.axes[0].edges, value), rowWeights[r] * weights[at]]),
    );
    expect(cells(filled)).toEqual(tally(12, entries));
  });

  test("two axes, variations and repeated fills equal their plain sums", async () => {
    const [x, y, up] = [1, 2, 3].map((seed) => sample([1000], 6 * seed, seed < 3 ? 0.02 : 0).jagged.content);
    const [across, down] = [
      new Axis({ bins: 5, range: [-20, 20] }),
      new Axis({ edges: [-Infinity, -3, 0, 11] }),
    ];
    const both = await histogram2d(x, y, { x: across, y: down, weights: up, device });
    expect(cells(both)).toEqual(
      tally(
        35,
        Array.from(x, (value, n) => [5 * cellOf(across.edges, value) + cellOf(down.edges, y[n]), up[n]]),
      ),
    );
    expect(cells(await new Histogram([across, down]).fill({ x, y }, { weights: up, device }))).toEqual(
      cells(both),
    );

    const varied = await histograms(x, {
      bins: 5,
      range: [-20, 20],
      weights: { up, none: up.map(() => 1) },
      device,
    });
    expect(cells(varied.up)).toEqual(cells(both.project(0)));
    const repeated = new Histogram(across);
    await repeated.fill(x, { device });
    expect([repeated.weighted, cells(repeated)]).toEqual([false, cells(varied.none)]);
    await repeated.fill(x, { weights: up, device });
    expect(cells(repeated)).toEqual(cells(varied.none.add(varied.up)));
  });

  test("without a range it picks a round one that holds every finite value", async () => {
    const rangeOf = async (list, options) => {
      const filled = await histogram(Float32Array.from(list), { ...options, device });
      return [filled.axes[0].edges[0], filled.axes[0].edges.at(-1), filled.sum()];
    };
    expect(await rangeOf([3, 97.5, Number.NaN, Infinity])).toEqual([2, 102, 2]);
    expect(await rangeOf([0, 100], { bins: 10 })).toEqual([0, 200, 2]);
    expect(await rangeOf([-1, 0, 0.02, 340], { log: true })).toEqual([0.01, 1000, 2]);
    expect(await rangeOf([])).toEqual([0, 1, 0]);
    for (const list of [[0], [7, 7], [-3, 2], [-9, -8], [1e-30, 2e-30], [-3e38, 3e38]])
      for (const bins of [1, 2, 50]) expect((await rangeOf(list, { bins }))[2]).toBe(list.length);
  });

  test("edges and values may be any kind of array", async () => {
    using edges = await array(Float32Array.of(0, 1, 3), { device });
    const image = { data: Float32Array.of(0, 1, 2, 3), shape: [2, 2] };
    for (const each of [edges, await edges.read()])
      expect([...(await histogram(image, { edges: each, device })).values()]).toEqual([1, 2]);
  });
});

test("weighted sums have the same bits on every CPU device and thread count", async () => {
  const next = random(2);
  const [values, weights] = [0, 1].map(() => new Float32Array(400_003).map(() => Math.exp(9 * next())));
  const results = [];
  for (const { name } of cpus)
    for (const threads of [1, 3])
      results.push(
        cells(
          await histogram(values, {
            bins: 100,
            range: [0, 200],
            weights,
            device: await open(name, { threads }),
          }),
        ),
      );
  for (const result of results) expect(result).toEqual(results[0]);
});

const x = Float32Array.of(1, 2, 3);
const rows = { offsets: [0, 2, 3], content: x };

test.each([
  ["edges[2] is 1, after 2", () => histogram(x, { edges: [0, 2, 1] })],
  ["edges[1] must be a number, but got NaN", () => histogram(x, { edges: [0, Number.NaN] })],
  ["either edges, or bins and range", () => histogram(x, { edges: [0, 1], bins: 3 })],
  ["pass a list of edges as edges", () => histogram(x, { bins: [0, 1, 2] })],
  ["with low below high", () => histogram(x, { range: [1, 1] })],
  ["log axis must be above 0", () => histogram(x, { range: [0, 1], log: true })],
  ["cannot cut the range", () => histogram(x, { bins: 100, range: [1e16, 1e16 + 2] })],
  ["weights has 2 entries, but needs 3", () => histogram(x, { weights: [1, 2] })],
  ["mask has 4 entries, but needs 3", () => histogram(x, { mask: [1, 1, 1, 1] })],
  [
    "use histograms()",
    () =>
      histogram(x, {
        weights: [
          [1, 2, 3],
          [1, 2, 3],
        ],
      }),
  ],
  ["weights.down has 1 entry", () => histograms(x, { weights: { up: x, down: [1] } })],
  ['Did you mean "weights"', () => histogram(x, { weight: x })],
  ["rowWeights needs jagged values", () => histogram(x, { rowWeights: x })],
  ["rowMask has 3 entries, but needs 2", () => histogram(rows, { rowMask: x })],
  ["values.offsets[1] is 4, past the end", () => histogram({ offsets: [0, 4], content: x })],
  ["y has 2 entries, but needs 3", () => histogram2d(x, [1, 2])],
  ["x.offsets[1] is 2 and y.offsets[1] is 1", () => histogram2d(rows, { ...rows, offsets: [0, 1, 3] })],
  ["Only one of x and y is jagged", () => histogram2d(rows, x)],
  ["{ x, y }, since there are two axes", () => new Histogram([{ edges: [0, 1] }, { edges: [0, 1] }]).fill(x)],
  ["the limit is 67108864", () => histogram2d(x, x, { x: { bins: 1e4 }, y: { bins: 1e4 } })],
])("says: %s", async (message, call) => {
  await expect(call()).rejects.toMatchObject({
    name: "NearfieldError",
    message: expect.stringContaining(message),
  });
});
