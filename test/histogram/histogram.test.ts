// Arithmetic on histograms, and their files.
import { Axis, Histogram, histogram } from "nearfield/histogram";
import { describe, expect, test } from "vitest";
import { cpus } from "../support/devices.ts";

const regular = (bins, lower, upper) => ({
  type: "regular",
  lower,
  upper,
  bins,
  underflow: true,
  overflow: true,
  circular: false,
});
const uhi = (axes, values, variances) => ({
  uhi_schema: 1,
  axes,
  storage: variances ? { type: "weighted", values, variances } : { type: "int", values },
});
const line = () => Histogram.fromJSON(uhi([regular(5, 0, 0.5)], [1, 2, 3, 4, 5, 6, 7]));
const grid = () =>
  Histogram.fromJSON(
    uhi(
      [regular(2, 0, 2), regular(1, 0, 1)],
      [
        [1, 2, 3],
        [4, 5, 6],
        [7, 8, 9],
        [10, 11, 12],
      ],
    ),
  );
const flow = (filled) => [...filled.values({ flow: true })];

test("axes have the edges that they promise", () => {
  expect([...new Axis({ bins: 3, range: [0, 0.3] }).edges]).toEqual([0, 0.3 / 3, 2 * (0.3 / 3), 0.3]);
  expect([...new Axis({ bins: 5, range: [1e-3, 100], log: true }).edges]).toEqual([
    0.001, 0.01, 0.1, 1, 10, 100,
  ]);
  const { centers, widths } = new Axis({ edges: [0, 1, 5] });
  expect([[...centers], [...widths]]).toEqual([
    [0.5, 3],
    [1, 4],
  ]);
});

test("values leave out the flow cells unless asked, and are copies", () => {
  const filled = grid();
  filled.values({ flow: true }).fill(0);
  expect([[...filled.values()], filled.sum(), filled.sum({ flow: true })]).toEqual([[5, 8], 13, 78]);
});

test("add and scale carry the variances, and change neither operand", () => {
  const counts = line();
  const sum = counts.add(counts.scale(-2));
  expect([[...sum.values()], [...sum.variances()]]).toEqual([
    [-2, -3, -4, -5, -6],
    [10, 15, 20, 25, 30],
  ]);
  expect(counts.toJSON()).toEqual(line().toJSON());
  expect(() => counts.add(new Histogram({ bins: 5, range: [0, 1] }))).toThrow(
    "edge 1 is 0.1 in one and 0.2 in the other",
  );
  expect(() => counts.add(grid())).toThrow("the number of axes is 1 in one and 2");
});

test("rebin loses nothing: what is left over joins the flow cells", () => {
  expect(line().rebin(2).toJSON()).toEqual({
    metadata: { _variance_known: true },
    ...uhi([regular(2, 0, 0.4)], [1, 5, 9, 13]),
  });
  expect(flow(line().rebin([0.1, 0.3, 0.4]))).toEqual([3, 7, 5, 13]);
  expect(flow(grid().rebin(2))).toEqual([1, 2, 3, 11, 13, 15, 10, 11, 12]);
  expect(
    flow(new Histogram({ edges: [-Infinity, 0, 1, Infinity] }).rebin([-Infinity, 1, Infinity])),
  ).toHaveLength(4);
  expect(() => line().rebin([0, 0.26])).toThrow(
    "edges[1] is 0.26, which is not an edge of the histogram. The nearest is 0.3",
  );
  expect(() => line().rebin(2, { axis: 1 })).toThrow("axis must be");
});

test("project and foldFlow", () => {
  expect([flow(grid().project(0)), flow(grid().project(1))]).toEqual([
    [6, 15, 24, 33],
    [22, 26, 30],
  ]);
  expect(flow(line().foldFlow())).toEqual([0, 3, 3, 4, 5, 13, 0]);
  expect([...grid().foldFlow().values()]).toEqual([21, 57]);
});

test("JSON keeps labels, log axes and closed ends", () => {
  const axis = { bins: 7, range: [0.3, 200], log: true, closedLast: true, label: "pT" };
  const back = Histogram.fromJSON(JSON.parse(JSON.stringify(new Histogram(axis, { title: "Jets" }))));
  expect([back.metadata, { ...back.axes[0] }]).toEqual([
    { title: "Jets" },
    { kind: "log", bins: 7, closedLast: true, label: "pT" },
  ]);
  expect(back.axes[0].edges).toEqual(new Axis(axis).edges);
});

test("an axis without flow cells reads with empty ones", () => {
  expect(flow(Histogram.fromJSON(uhi([{ ...regular(2, 0, 1), underflow: false }], [1, 2, 3])))).toEqual([
    0, 1, 2, 3,
  ]);
});

test("what JSON cannot hold is refused, and so is what is not UHI", async () => {
  expect(() => JSON.stringify(new Histogram({ edges: [0, Infinity] }))).toThrow("edge 1 is Infinity");
  expect(() => JSON.stringify(line().scale(1e200))).toThrow("Infinity in the cell [-Infinity, 0)");
  const spoilt = await histogram([0.5, 1.5], { edges: [0, 1, 2], weights: [1, Number.NaN], device: cpus[0] });
  expect(() => spoilt.toJSON()).toThrow(/cell \[1, 2\).*weight of an entry there was NaN/);
  const good = line().toJSON();
  expect(() => Histogram.fromJSON({ ...good, uhi_schema: 2 })).toThrow(/version 2.*Upgrade/);
  const failureOf = (axes) => expect(() => Histogram.fromJSON(uhi(axes, [])));
  failureOf([regular(2, 1, 0)]).toThrow(expect.objectContaining({ code: "INVALID_FILE" }));
  failureOf([regular(1e5, 0, 1), regular(1e5, 0, 1)]).toThrow(
    expect.objectContaining({ code: "LIMIT_EXCEEDED" }),
  );
  expect(() => Histogram.fromJSON({ ...good, storage: { type: "mean" } })).toThrow('storage is "mean"');
  expect(() => Histogram.fromJSON({ ...good, storage: { type: "int", values: [1] } })).toThrow(
    "not a list of 7",
  );
  expect(() => Histogram.fromJSON(uhi([regular(1, 0, 1)], [0, null, 0]))).toThrow("values[1] is null");
});

test("CSV has a line for each cell", () => {
  const weighted = Histogram.fromJSON(uhi([regular(1, 0, 0.5)], [0, -1.5, 2], [0, 4, 9]));
  expect(weighted.toCSV()).toBe(
    "low,high,value,variance,error\n-inf,0,0,0,0\n0,0.5,-1.5,4,2\n0.5,inf,2,9,3\n",
  );
  const lines = grid().toCSV().split("\n");
  expect([lines[0], lines[9]]).toEqual(["x_low,x_high,y_low,y_high,value,variance,error", "1,2,1,inf,9,9,3"]);
});

describe("UHI without variances", () => {
  const stored = (values, metadata) => ({
    uhi_schema: 1,
    axes: [
      { type: "regular", lower: 0, upper: 2, bins: 2, underflow: true, overflow: true, circular: false },
    ],
    storage: { type: "double", values: [0, ...values, 0] },
    metadata,
  });

  test.each([
    [[400, 0.25], { _variance_known: false }],
    [[400, 3], { _variance_known: false }],
    [[400, 0.25], undefined],
    [[4, -1], undefined],
  ])("sums of weights %j with %j get none invented", (values, metadata) => {
    const read = Histogram.fromJSON(stored(values, metadata));
    expect([[...read.values()], [...read.variances()]]).toEqual([values, [NaN, NaN]]);
    expect(read.toCSV()).toContain(`0,1,${values[0]},nan,nan`);
    const doubled = values.map((value) => 2 * value);
    for (const result of [read.scale(2), read.add(read), read.foldFlow().scale(2)])
      expect(result.toJSON()).toEqual(stored(doubled, { _variance_known: false }));
    const counts = Histogram.fromJSON(stored([1, 2], { _variance_known: true }));
    expect([...counts.add(read).variances()]).toEqual([NaN, NaN]);
  });

  test.each([{ _variance_known: true }, undefined])("counts with %j keep theirs", (metadata) => {
    const read = Histogram.fromJSON(stored([4, 9], metadata));
    expect([[...read.variances()], read.metadata]).toEqual([[4, 9], {}]);
    expect(read.toJSON().metadata).toEqual({ _variance_known: true });
  });
});
