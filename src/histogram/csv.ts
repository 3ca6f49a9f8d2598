import { cellCount } from "./cells.ts";
import type { Contents } from "./uhi.ts";

/** A line for each cell, flow cells included. No label goes in, so nothing in it can be read as a formula. */
export function toCsv({ axes, values, variances = values }: Contents): string {
  const bounds = axes.length === 1 ? "low,high" : "x_low,x_high,y_low,y_high";
  const edges = axes.map((axis) => [-Infinity, ...axis.edges, Infinity].map(spell));
  const strides = axes.map((_, n) => cellCount(axes.slice(n + 1)));
  const lines = Array.from(values, (value, cell) => {
    const ends = axes.map(({ bins }, n) => {
      const place = Math.floor(cell / strides[n]) % (bins + 2);
      return edges[n].slice(place, place + 2);
    });
    return `${[...ends, ...[value, variances[cell], Math.sqrt(variances[cell])].map(spell)]}\n`;
  });
  return `${bounds},value,variance,error\n${lines.join("")}`;
}

function spell(value: number): string {
  return Number.isNaN(value) ? "nan" : String(value).replace("Infinity", "inf");
}
