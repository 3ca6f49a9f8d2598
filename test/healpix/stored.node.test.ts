// Files as the first release wrote them, with our own additions to FITS and Zarr. Every later one must read them.
import { readFileSync } from "node:fs";
import { encodeFits, loadMap, saveMap } from "nearfield/healpix";
import * as zarr from "nearfield/zarr";
import { expect, test } from "vitest";
import { expectError, filled } from "../support/arrays.ts";
import { inProject, scratchFolder } from "../support/processes.ts";

const fields = { t: filled([48], (n) => n) };
const stored = (name) => inProject(`test/healpix/stored/${name}`);

test.each([
  ["earth.fits.gz", { order: "RING", frame: "geographic" }],
  ["galactic-xy.zarr.zip", { order: "XY_N_CW", frame: "galactic" }],
])("%s opens from its path, its bytes and a Blob", async (name, grid) => {
  const bytes = readFileSync(stored(name));
  for (const source of [stored(name), bytes, new Blob([bytes])])
    expect(await loadMap(source)).toMatchObject({ nside: 2, fields, ...grid });
});

test("our additions are written only where no convention has a word", async () => {
  const crsOf = async (grid) => {
    const store = new Map();
    await saveMap(store, { nside: 2, fields, ...grid });
    const group = await zarr.openGroup(store);
    expect(await loadMap(group)).toMatchObject(grid);
    return Object.keys((await group.open("crs")).attributes).join(" ");
  };
  expect(await crsOf({ order: "NEST", frame: "geographic" })).toBe(
    "grid_mapping_name healpix_nside healpix_order indexing_scheme refinement_level",
  );
  expect(await crsOf({ order: "XY_S_CCW", frame: "sky" })).toBe(
    "grid_mapping_name healpix_nside nearfield_order frame",
  );
  const header = Buffer.from(
    await encodeFits({ nside: 2, order: "RING", fields, frame: "ecliptic" }),
  ).toString("latin1");
  expect([header.includes("COORDSYS= 'E"), header.includes("EARTH")]).toEqual([true, false]);
});

test("a FITS file is kept with overwrite: false", async () => {
  const [path, map] = [`${scratchFolder()}/map.fits`, { nside: 2, order: "RING", fields }];
  await saveMap(path, map, { overwrite: false });
  await expectError(
    saveMap(path, { ...map, order: "NEST" }, { overwrite: false }),
    "FILE_ACCESS",
    /exists already/,
  );
  expect((await loadMap(path)).order).toBe("RING");
});

// Both are simulated: five values, in the two layouts that healpy's read_cl takes.
test.each([
  ["spectrum-text.fits", /holds an ASCII table/],
  ["spectrum-binary.fits", /5 values in each column are no HEALPix map/],
])("%s is refused as no map, whatever the order", async (name, message) => {
  for (const options of [{}, { order: "RING" }])
    await expectError(loadMap(inProject(`test/healpix/spectra/${name}`), options), "INVALID_FILE", message);
});
