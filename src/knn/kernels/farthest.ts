// Farthest point sampling. Each pick takes two launches: blocks of points find their farthest, and one of those wins.
import type { FloatType } from "../../core/dtypes.ts";
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import { unravel } from "../../engine/language/indexing.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import type { Operand } from "../../engine/language/values.ts";
import { type Clouds, NO_ROW } from "./layout.ts";
import type { Metric } from "./metric.ts";

/** For each block, the greatest gap and the place of its point. For each cloud, the place of the latest pick. */
type Contest = Record<"widest" | "places" | "latest", KernelArray> & { readonly blocks: Value };

/** Items are blocks. `gaps` holds each point's measure to the nearest pick so far. */
export function narrowGaps(
  k: Builder,
  of: Clouds,
  metric: Metric,
  {
    widest,
    places,
    latest,
    blocks,
    blockSize,
    gaps,
  }: Contest & { blockSize: Value | undefined; gaps: KernelArray },
): void {
  const { axes } = of;
  k.items((item) => {
    const [cloud, block] = unravel(item, [of.clouds, blocks]);
    const [first, count] = [of.firstSlot(cloud), of.count(cloud)];
    const read = (axis: Operand): Value => of.points.load(of.at(axis, f`${first} + ${latest.load(cloud)}`));
    const held = Array.from({ length: axes.fixed ?? 0 }, (_, axis) => read(axis));
    const pick = axes.fixed === undefined ? read : (axis: Operand): Value => held[axis as number];
    const [best, bestPlace] = [k.variable(k.splat(-1), metric.kind.dtype), k.variable(k.splat(0), "int32")];
    const visit = (place: Value): void => {
      const [at, own] = [k.span(f`${first} + ${place}`), k.span(place).indices];
      const [measure] = metric.measures((axis) => of.points.load(at.plus(of.at(axis, 0))), [pick]);
      const gap = f`${own} < int32(${count}) ? least(${gaps.load(at)}, ${measure}) : -1`;
      gaps.store(at, gap);
      bestPlace.set(f`${gap} > ${best} ? ${own} : ${bestPlace}`);
      best.set(f`greatest(${best}, ${gap})`);
    };
    // Blocks without a size are interleaved.
    if (!blockSize) k.for(block, count, visit, { step: blocks });
    else
      k.for(f`${block} * ${blockSize}`, f`min(${count}, (${block} + 1) * ${blockSize})`, visit, {
        step: k.lanes,
      });
    const most = k.reduce(best, (a, b) => f`greatest(${a}, ${b})`);
    widest.store(item, most);
    places.store(
      item,
      k.reduce(f`${best} == ${most} ? ${bestPlace} : ${NO_ROW}`, (a, b) => f`min(${a}, ${b})`),
    );
  });
}

/** Items are clouds. At the first pick, `latest` holds the row to start from. */
export function choosePick(
  k: Builder,
  of: Clouds,
  args: Contest & Record<"wanted" | "indices", KernelArray> & Record<"pick" | "picks", Value>,
): void {
  const { widest, places, latest, blocks, wanted, indices, pick, picks } = args;
  const dtype = widest.dtype as FloatType;
  k.items((cloud) => {
    const [best, place] = [k.variable(-1, dtype), k.variable(0, "int32")];
    const rowAt = (): Value => of.rows.load(f`${of.firstSlot(cloud)} + ${place}`);
    const start = (): void => {
      place.set(f`clamp(${latest.load(cloud)}, 0, max(0, ${of.count(cloud)} - 1))`);
      k.while(
        () => f`${place} > 0 && ${rowAt()} > ${latest.load(cloud)}`,
        () => place.set(f`${place} - 1`),
      );
    };
    const choose = (): void =>
      k.for(f`${cloud} * ${blocks}`, f`(${cloud} + 1) * ${blocks}`, (block) => {
        const [gap, own] = [widest.load(block), places.load(block)];
        place.set(f`${gap} > ${best} || (${gap} == ${best} && ${own} < ${place}) ? ${own} : ${place}`);
        best.set(f`greatest(${best}, ${gap})`);
      });
    k.if(f`${pick} == 0`, start, choose);
    latest.store(cloud, place);
    indices.store(
      f`${cloud} * ${picks} + ${pick}`,
      f`${pick} < min(${wanted.load(cloud)}, ${of.count(cloud)}) ? ${rowAt()} : -1`,
    );
  });
}
