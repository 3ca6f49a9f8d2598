// The kernel that gives each cell of a field its colour, on the field's own device.

import { floatTypeFor } from "../core/dtypes.ts";
import { times } from "../core/numbers.ts";
import { sizeOf } from "../core/shapes.ts";
import type { Argument, Call } from "../engine/arrays/call.ts";
import { load } from "../engine/arrays/elementwise.ts";
import { f } from "../engine/language/functions.ts";
import { forRuns } from "../engine/language/indexing.ts";
import { Constants } from "../engine/memory/constants.ts";
import { run } from "../engine/memory/launch.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { broadcast } from "../engine/memory/strided.ts";
import { finiteRangeOf } from "../engine/primitives/fold/totals.ts";
import { type ColormapName, colorAt } from "./colormaps.ts";
import type { Extremes } from "./frame.ts";
import type { Style } from "./options.ts";
import { scaleFor } from "./scale.ts";

const LEVELS = 256;
const palettes = new Map<ColormapName, Int32Array>();

/** A word of RGBA for each level, and then a transparent one. */
function paletteOf(colormap: ColormapName): Int32Array {
  let palette = palettes.get(colormap);
  if (!palette) {
    const colors = times(LEVELS, (level) => [...colorAt(colormap, level / (LEVELS - 1)), 255]);
    palette = new Int32Array(Uint8Array.of(...colors.flat(), 0, 0, 0, 0).buffer);
    palettes.set(colormap, palette);
  }
  return palette;
}

/** Only these numbers leave the device. */
async function extremesOf(call: Call, values: Resident, isLog: boolean): Promise<Extremes> {
  const [least, most] = await finiteRangeOf(call, values.shape, [broadcast(values)], isLog);
  return { least, leastPositive: least, most };
}

/** A word of RGBA for each cell, in rows that are `pitch` apart. */
export async function colorCells(
  call: Call,
  field: Argument,
  [height, width]: readonly number[],
  pitch: number,
  style: Style,
): Promise<Resident> {
  const real =
    call.backend.target.has64Bit || field.dtype === "float64" ? floatTypeFor([field.dtype]) : "float32";
  const values = await load(call, field, real);
  const { range, isLog } = scaleFor(
    style,
    style.range ? [] : [await extremesOf(call, values, style.scale === "log")],
  );

  // Halves keep the widest ranges from overflowing.
  const [low, high] = range.map((end) => (isLog ? Math.log(end) : end / 2));
  const constants = new Constants(call.backend.target);
  const [start, span] = [constants.number(low, real), constants.number(high - low, real)];
  const palette = constants.table(paletteOf(style.colormap));
  const isFlipped = style.origin === "lower";
  const pixels = await call.allocate([height, pitch], "int32");
  await run(call, {
    name: "colour",
    key: `${isLog} ${isFlipped}`,
    dtype: real,
    inputs: { values, height, width, pitch },
    outputs: { pixels },
    constants,
    size: sizeOf(values.shape),
    cost: isLog ? 4 : 1,
    body: (k, { values, pixels, height, width, pitch }) => {
      const [from, over] = [start(k), span(k)];
      forRuns(k.begin, k.end, [height, width], ([row, column], length) => {
        const line = isFlipped ? f`${height} - 1 - ${row}` : row;
        k.forVectors(column, f`${column} + ${length}`, (at) => {
          const value = values.load(at.plus(f`${row} * ${width}`));
          const place = isLog ? f`${value} > 0 ? log(${value}) : ${from}` : f`${value} / 2`;
          const level = f`int32(clamp((${place} - ${from}) / ${over}, 0, 1) * ${LEVELS - 1} + 0.5)`;
          pixels.store(at.plus(f`${line} * ${pitch}`), palette(k, f`isNaN(${value}) ? ${LEVELS} : ${level}`));
        });
      });
    },
  });
  return pixels;
}
