// Two coupled fields: Gray-Scott reaction and diffusion, as a GIF.
//   node examples/gray-scott.mjs
import { writeFile } from "node:fs/promises";
import { map } from "nearfield";
import { animation } from "nearfield/plot";
import { stencil } from "nearfield/stencil";

const size = 256;
const x = Float32Array.from({ length: size }, (_, i) => i - size / 2);
const grid = { x, y: { data: x, shape: [size, 1] } };
const v = await map(grid, "hypot(x - 20, y) < 9 || hypot(x + 30, y - 25) < 6 ? 0.25 : 0");
const u = await map({ v }, "1 - 2 * v");

const laplacian = (w) => `(${w}[-1, 0] + ${w}[1, 0] + ${w}[0, -1] + ${w}[0, 1] - 4 * ${w})`;
const film = animation({ colormap: "magma", label: "v" });
await stencil(
  { u, v },
  {
    update: {
      u: `u + Du * ${laplacian("u")} - u * v * v + F * (1 - u)`,
      v: `v + Dv * ${laplacian("v")} + u * v * v - (F + k) * v`,
    },
    params: { Du: 0.16, Dv: 0.08, F: 0.035, k: 0.06 },
    boundary: "periodic",
    steps: 10_000,
    every: 250,
    onSnapshot: (fields, step) => film.add(fields.v, { title: `Gray-Scott, step ${step}` }),
  },
);
await writeFile("gray-scott.gif", await film.toGif());
console.log("Wrote gray-scott.gif.");
