// Takes the precipitation sample to HEALPix, smooths it there, and brings it back to its own grid.
// node examples/precipitation-healpix.mjs writes precipitation-healpix.png and precipitation-smooth.npy
import { writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { load, save } from "nearfield/formats";
import { regridder, smooth } from "nearfield/healpix";
import { skyMap, toPng } from "nearfield/plot";

const rain = await load(fileURLToPath(new URL("../samples/precipitation.npy", import.meta.url)));
const [rows, columns] = rain.shape;
const latLon = {
  lat: Array.from({ length: rows }, (_, row) => 87 - row),
  lon: Array.from({ length: columns }, (_, column) => column - 180),
};
const healpix = { nside: 64, order: "NEST" };

// The sample stops short of the poles, so the pixels there are missing. Smoothing leaves them out.
const map = await (await regridder(latLon, healpix)).apply(rain);
const smoothed = await smooth(map, { order: "NEST", fwhm: 5 });
const back = await (await regridder(healpix, latLon)).apply(smoothed, { skipMissing: true });

const title = "Precipitation in 2016, smoothed by 5 degrees";
await writeFile("precipitation-healpix.png", await toPng(await skyMap(smoothed, { order: "NEST", title })));
await save("precipitation-smooth.npy", back);
console.log("Wrote precipitation-healpix.png and precipitation-smooth.npy");
