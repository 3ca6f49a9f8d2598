import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { open } from "nearfield/dataset";
import { encodePoints, load, loadPoints, savePoints } from "nearfield/formats";
import { expect, test } from "vitest";
import { sharedFile, workspace } from "../support/workspace.ts";
import {
  displaced,
  errorOf,
  expectWithin,
  listed,
  normalsOf,
  ORIGIN,
  PEERS,
  rowsOf,
  survey,
} from "./support.ts";

const crs = { name: "WGS 84 / UTM zone 10N", horizontal: { kind: "projected", epsg: 32610 } };
const [BEFORE, AFTER] = await Promise.all(
  ["before", "after"].map((name) => encodePoints({ ...survey(name), crs }, { format: "las" })),
);
const before = await loadPoints(BEFORE, { format: "las" });

function surveys() {
  const space = workspace({ "before.las": BEFORE, "after.las": AFTER });
  return { ...space, isPng: (name) => readFileSync(space.at(name)).subarray(1, 4).toString() === "PNG" };
}

test("select, thin and clean keep their points as they were, with the coordinate system", async () => {
  const { at, json, isPng } = surveys();
  const expected = {
    select: [
      ["--where", "row % 3 == 0 && z < 101"],
      rowsOf(before).filter((row) => row % 3 === 0 && before.data[3 * row + 2] < 101),
    ],
    thin: [["--voxel", "2", "--ignore-crs"], [...PEERS.thin_rows.data]],
    clean: [
      ["-k", "30", "--sigma", "0.5"],
      rowsOf(before).filter((row) => !PEERS.outliers_30.data.includes(row)),
    ],
  };
  for (const [step, [flags, rows]] of Object.entries(expected)) {
    const outputs = step === "select" ? ["-o", "kept.las", "-o", "kept.png"] : ["-o", "kept.las"];
    expect(json("points", step, "before.las", ...flags, ...outputs)).toMatchObject({
      points: 1000,
      kept: rows.length,
    });
    const kept = await loadPoints(at("kept.las"));
    expect([rowsOf(kept), kept.crs.horizontal.epsg]).toEqual([rows, 32610]);
    expect(listed(kept)).toEqual(listed(before).filter((_, row) => rows.includes(row)));
  }
  expect(isPng("kept.png")).toBe(true);
});

test("normals, cluster and a signed comparison add their attributes, one after another", async () => {
  const { at, succeed, json } = surveys();
  succeed("points", "normals", "before.las", "-o", "normals.ply");
  const found = json(
    "points",
    "cluster",
    "normals.ply",
    "--radius",
    "1",
    "--min-points",
    "6",
    "-o",
    "both.las",
  );
  const both = await loadPoints(at("both.las"));
  expectWithin(normalsOf(both), PEERS.normals_16.data, 1e-6);
  expect([[...both.attributes.cluster], found.clusters]).toEqual([
    [...PEERS.clusters.data],
    Math.max(...PEERS.clusters.data) + 1,
  ]);

  succeed(
    ..."compare after.las both.las --signed --radius 1 --normal-radius 2 --depth 3 -o change.las".split(" "),
  );
  const { change, uncertainty } = (await loadPoints(at("change.las"))).attributes;
  expectWithin(
    [...change].flatMap((value, row) => [value, uncertainty[row]]),
    PEERS.m3c2.data,
    1e-6,
  );
});

test("a grid goes to every kind of file, and Zarr knows where it lies", async () => {
  const { at, json, isPng } = surveys();
  const outputs = ["npy", "tif", "png", "zarr"].flatMap((kind) => ["-o", `low.${kind}`]);
  const { west, north } = json("points", "grid", "before.las", "--cell", "2", "--value", "min", ...outputs);
  const expected = [...PEERS.grid_min.data].map((z) => z + ORIGIN[2]);
  expectWithin((await load(at("low.npy"))).data, expected, 1e-6);
  const { data, coords } = await (await open(at("low.zarr"))).get("z").read();
  expectWithin(data, expected, 1e-6);
  expect([coords.x.data[0], coords.y.data[0], isPng("low.png"), existsSync(at("low.tif"))]).toEqual([
    west + 1,
    north - 1,
    true,
    true,
  ]);
});

test("an alignment that did not converge fails and writes nothing, until it has a start", async () => {
  const { at, run, json } = surveys();
  const truth = listed(before);
  await savePoints(at("far.ply"), displaced(truth, 2, [0, 1, 3], [500, 0, 0]));
  const { status, stdout, stderr } = run(
    "points",
    "align",
    "far.ply",
    "before.las",
    "-o",
    "moved.ply",
    "--json",
  );
  expect([status, JSON.parse(stdout).converged, existsSync(at("moved.ply"))]).toEqual([1, false, false]);
  expect(stderr).toMatch(/did not converge. The clouds do not overlap/);
  const initial = "1,0,0,-500,0,1,0,0,0,0,1,0,0,0,0,1";
  expect(
    json("points", "align", "far.ply", "before.las", "--initial", initial, "-o", "moved.ply"),
  ).toMatchObject({ converged: true, fitness: 1 });
  expect(errorOf(await loadPoints(at("moved.ply")), truth)).toBeLessThan(1e-4);
  expect(run("points", "align", "far.ply", "before.las", "--initial", initial).stdout).toContain(
    "a turn of 2.00 degrees",
  );
});

test.each([
  ["points clean before.las -o link.las", /holds an input/],
  ["points thin before.las --voxel 1 -o thin.shp", /thin.shp/],
  ["points select before.las --where klassification==2 -o none.las", /Did you mean "classification"/],
  ["compare after.las before.las --radius 1", /--signed/],
])("%s is refused", (command, message) => {
  const { at, run } = surveys();
  symlinkSync(at("before.las"), at("link.las"));
  const { status, stderr } = run(...command.split(" "));
  expect([status, stderr, existsSync(at("none.las"))]).toEqual([2, expect.stringMatching(message), false]);
});

const OPEN = `import json, laspy, pathlib, subprocess, sys
las, source = laspy.read(sys.argv[1]), laspy.read(sys.argv[2])
info = json.loads(subprocess.check_output([pathlib.Path(sys.executable).with_name("pdal"), "info", "--summary", sys.argv[1]]))["summary"]
kept = set(zip(*(source[name] for name in list(source.point_format.dimension_names)[3:])))
same = all(row in kept for row in zip(*(las[name] for name in list(source.point_format.dimension_names)[3:])))
print(json.dumps([same, list(las.point_format.extra_dimension_names), info["num_points"], info["srs"]["compoundwkt"]]))`;

const python = process.env.NEARFIELD_TEST_LIDAR;
test.runIf(python && sharedFile("points"))(
  "two real surveys are cleaned, aligned and compared, and laspy and PDAL open the result",
  () => {
    const { at, succeed, json, isPng } = surveys();
    const [earlier, later] = [2010, 2023].map((year) => sharedFile(`points/autzen-bmx-${year}.las`));
    succeed("points", "clean", earlier, "-o", "2010.las");
    const { kept } = json("points", "clean", later, "-o", "2023.las");
    expect(succeed("points", "align", "2023.las", "2010.las", "-o", "moved.las").stdout).toMatch(
      /turn of 0\.\d+ degrees; 3 of 6 motions were left as surveyed/,
    );
    const { change, measured } = json(
      ..."compare moved.las 2010.las --signed --radius 1.5 --normal-radius 3 -o bmx.laz -o bmx.png".split(
        " ",
      ),
    );
    expect([measured > 0.8 * kept, change.min < -1, change.max > 1, isPng("bmx.png")]).toEqual([
      true,
      true,
      true,
      true,
    ]);
    const opened = JSON.parse(
      execFileSync(python, ["-c", OPEN, at("bmx.laz"), later], { encoding: "utf8", stdio: "pipe" }),
    );
    expect(opened).toEqual([true, ["change", "uncertainty"], kept, expect.stringMatching(/Oregon.*NAVD88/s)]);
  },
);
