// A few seeded cases of `npm run fuzz`, for every kind of file.
import { expect, test } from "vitest";
import { fuzz } from "./run.mjs";

test.each([
  { codecs: "system", seed: 1, cases: 1760 },
  { codecs: "portable", seed: 2, cases: 560, only: "^(parquet|arrow|ttree|rntuple|zarr-(chunk|shard|zip))/" },
])("damaged files are read or refused, with $codecs codecs", async (settings) => {
  const { counts, faults } = await fuzz(settings);
  expect(faults).toEqual([]);
  expect(Object.values(counts).reduce((sum, { cases }) => sum + cases, 0)).toBe(settings.cases);
  expect(Object.keys(counts).filter((kind) => counts[kind].refused === 0)).toEqual([]);
});
