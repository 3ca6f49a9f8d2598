import { buildIndex } from "nearfield/knn";
import { describe, expect, test } from "vitest";
import { devices, floatTypes } from "../support/devices.ts";
import { cloud } from "./plain.ts";

const LEAF = 16;

/** The rows of a node of `size` slots: the lowest half along the widest axis goes left, and ties go by row. */
function plainTree(rows, size, axes, coordinate) {
  if (size === LEAF || rows.length === 0) return rows.toSorted((a, b) => a - b);
  const widths = Array.from({ length: axes }, (_, axis) => {
    const along = rows.map((row) => coordinate(row, axis));
    return Math.max(...along) - Math.min(...along);
  });
  const widest = widths.indexOf(Math.max(...widths));
  const sorted = rows.toSorted((a, b) => coordinate(a, widest) - coordinate(b, widest) || a - b);
  const halves = [sorted.slice(0, size / 2), sorted.slice(size / 2)];
  return halves.flatMap((half) => plainTree(half, size / 2, axes, coordinate));
}

describe.each(devices)("$name", (device) => {
  test.each([
    [3, [5000, 2049, 0, 17]],
    [1, [33]],
    [5, [700, 512]],
  ])("the tree over %i axes is cut at exact medians, with ties by row", async (axes, lengths) => {
    const [size] = lengths;
    const slots = LEAF * 2 ** Math.ceil(Math.log2(size / LEAF));
    const shape = [lengths.length, size, axes];
    // Sixty-fourths, so that there are ties, and widths are exact in either precision.
    const data = cloud(shape, "uniform", axes).data.map((x) => Math.round(64 * x) / 64);
    const expected = lengths.flatMap((length, n) => {
      const rows = Array.from({ length }, (_, row) => row);
      return plainTree(rows, slots, axes, (row, axis) => data[(n * size + row) * axes + axis]);
    });
    for (const dtype of floatTypes(device)) {
      const index = await buildIndex({ data, shape }, { device, lengths, dtype });
      expect(Array.from((await index.export()).rows)).toEqual(expected);
      index.dispose();
    }
  });
});
