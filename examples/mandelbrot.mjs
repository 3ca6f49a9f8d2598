// A kernel of your own: the Mandelbrot set, a vector of points at a time.
//   node examples/mandelbrot.mjs
import { writeFile } from "node:fs/promises";
import { zeros } from "nearfield";
import { f, kernel } from "nearfield/kernel";
import { heatmap, toPng } from "nearfield/plot";

const mandelbrot = kernel("mandelbrot", (k) => {
  const counts = k.output("counts", "int32");
  const [width, limit] = [k.uniform("width", "int32"), k.uniform("limit", "int32")];
  const pitch = k.uniform("pitch", "float32");

  k.vectors((at) => {
    const a = f`-2.2 + ${pitch} * (${at.indices} % ${width})`;
    const b = f`-1.2 + ${pitch} * div(${at.indices}, ${width})`;
    const [x, y, count] = [k.variable(a), k.variable(b), k.variable(k.splat(1), "int32")];
    k.for(1, limit, () => {
      const inside = f`${x} ** 2 + ${y} ** 2 <= 4`;
      k.if(f`!any(${inside})`, () => k.break());
      const nextX = f`${x} ** 2 - ${y} ** 2 + ${a}`;
      y.set(f`2 * ${x} * ${y} + ${b}`);
      x.set(nextX);
      count.set(f`${count} + ${inside}`);
    });
    counts.store(at, count);
  });
});

const counts = await zeros([800, 1000], { dtype: "int32" });
await mandelbrot.run({ counts, width: 1000, limit: 500, pitch: 0.003 }, { cost: 50 });
await writeFile("mandelbrot.png", toPng(await heatmap(counts, { colormap: "magma", scale: "log" })));

const inside = (await counts.read()).data.filter((count) => count === 500).length;
console.log(`The set's area is about ${(inside * 0.003 ** 2).toFixed(2)}. Wrote mandelbrot.png.`);
