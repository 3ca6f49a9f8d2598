// The wave equation with a source that depends on place and time, and a wall with two slits as holes.
//   node examples/wave.mjs
import { writeFile } from "node:fs/promises";
import { map, zeros } from "nearfield";
import { heatmap, toPng } from "nearfield/plot";
import { stencil } from "nearfield/stencil";

const shape = [400, 600];
const [rows, columns] = shape.map((length) => Float32Array.from({ length }, (_, i) => i));
const grid = { i: { data: rows, shape: [400, 1] }, j: columns };
const wall = await map(grid, "abs(j - 120) < 2 && abs(abs(i - 200) - 35) > 5", { dtype: "uint8" });

const laplacian = "(u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1] - 4 * u)";
const { u } = await stencil(
  { u: await zeros(shape), before: await zeros(shape) },
  {
    update: { u: `index[1] == 0 ? sin(omega * step) : 2 * u - before + c * c * ${laplacian}`, before: "u" },
    params: { c: 0.5, omega: 0.15 },
    mask: wall,
    steps: 850,
  },
);
const picture = await heatmap(u, { colormap: "blue-red", range: [-0.6, 0.6], title: "Two slits" });
await writeFile("wave.png", toPng(picture));
console.log("Wrote wave.png.");
