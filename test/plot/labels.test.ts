import { expect, test } from "vitest";
import { letter } from "../../dist/plot/lettering.js";
import { indexTicks, linearTicks, logTicks, type Tick } from "../../dist/plot/ticks.js";

test.each<[string, Tick[]]>([
  ["0 100 200 300", indexTicks(360, 5)],
  ["0 1", indexTicks(2, 12)],
  ["−0.2 −0.1 0.0 0.1 0.2 0.3", linearTicks([-0.2, 0.3], 5)],
  ["0 5000 10000 15000 20000", linearTicks([0, 20195], 5)],
  ["0 1×10⁻⁷ 2×10⁻⁷", linearTicks([0, 2.5e-7], 3)],
  ["1 1.0000000000000002", linearTicks([1, 1 + 2 ** -52], 5)],
  ["1 2 5 10 20", logTicks([1, 30], 5)],
  ["10⁻²⁰ 10⁻¹⁰ 10⁰", logTicks([1e-25, 1], 4)],
])("ticks read %s", (labels, ticks) => {
  expect(ticks.map(({ label }) => label).join(" ")).toBe(labels);
});

test("a glyph covers its area at any size, with soft edges", () => {
  const area = (size: number): number =>
    letter("O", size).coverage.reduce((sum, each) => sum + each) / size ** 2;
  expect(area(11)).toBeCloseTo(area(60), 3);
  expect(letter("O", 11).coverage.filter((each) => each > 0.1 && each < 0.9).length).toBeGreaterThan(20);
});

test("long text is cut to its room, and unknown characters are stood in for", () => {
  expect(letter("long ".repeat(10_000), 10, 200).width).toBeLessThanOrEqual(210);
  expect(letter("ř雨\n", 11)).toEqual(letter("r? ", 11));
});
