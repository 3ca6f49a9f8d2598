import { expect, test } from "vitest";
import { fixturePath } from "../formats/helpers.ts";
import { runNode } from "../support/processes.ts";

const info = (name, ...flags) => runNode(["dist/cli/main.js", "info", fixturePath(name), ...flags]);

test("info lists the columns of events", () => {
  const { stdout } = info("tables/snappy.parquet");
  expect(stdout).toMatch(/^150 rows, \d+ columns \(Parquet, Snappy, 1 row group\)/);
  expect(stdout).toMatch(/^ {2}Muon_tight +list of bool$/m);
  expect(stdout).toMatch(/^ {2}price +decimals, which cannot be read$/m);
  expect(JSON.parse(info("tables/root-several.root:first", "--json").stdout)).toMatchObject({
    rows: 2,
    columns: [{ name: "x", dtype: "float32", jagged: false }],
  });
});

test("info lists the columns of text that is no array", () => {
  expect(info("points/stations.csv").stdout).toMatch(/^24 rows, 6 columns.*Latitude.*Name +text/s);
});

test("info describes a point cloud", () => {
  const { points, coordinates } = JSON.parse(info("points/line.laz", "--json").stdout);
  expect([points, coordinates[1]]).toMatchObject([120_000, { name: "y", min: 0, max: 239_998 }]);
});
