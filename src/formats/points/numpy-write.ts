// Writes points for NumPy: the coordinates as .npy, or as the array `points` of a .npz beside one for each attribute.

import { bytesOfData, concatenate, piecesOfData } from "../../core/bytes.ts";
import { dtypeOf, type TypedArray } from "../../core/dtypes.ts";
import { describe } from "../../core/text.ts";
import { writeZip } from "../../io/compression/zip.ts";
import type { Layout } from "../dataset.ts";
import { nameGiver } from "../names.ts";
import { formatHeader } from "../numpy/header.ts";
import { checkEncodable } from "../registry.ts";
import { noteUnplaced, type Writing } from "./writing.ts";

export function writePoints(writing: Writing): Promise<number> {
  noteUnplaced(writing);
  return writing.format === "npy" ? writeCoordinates(writing) : writeArchive(writing);
}

async function writeCoordinates({ first, batches, write, notes }: Writing): Promise<number> {
  const names = Object.keys(first.attributes);
  if (names.length > 0)
    notes.push(
      `A .npy file holds only the coordinates, and not ${names.join(", ")}. A .npz file holds them all.`,
    );
  // Its padding leaves room for any count.
  const headerFor = (count: number): Uint8Array =>
    formatHeader({ shape: [count, first.shape[1]], dtype: first.dtype });
  let [at, total] = [headerFor(0).length, 0];
  for await (const { data, shape } of batches) {
    for (const [bytes, place] of piecesOfData(data)) write(bytes, at + place);
    [at, total] = [at + data.byteLength, total + shape[0]];
  }
  write(headerFor(total), 0);
  return total;
}

async function writeArchive({ first, isWhole, batches, write, notes }: Writing): Promise<number> {
  const give = nameGiver();
  const attributes = Object.keys(first.attributes);
  const names = ["points", ...attributes].map(give);
  if (attributes.includes("points"))
    notes.push(
      `The attribute "points" is named ${describe(names[attributes.indexOf("points") + 1])}, since the coordinates have that name.`,
    );
  const layoutsFor = (count: number): Layout[] => [
    { shape: [count, first.shape[1]], dtype: first.dtype },
    ...attributes.map((name) => ({ shape: [count], dtype: dtypeOf(first.attributes[name]) })),
  ];
  const pieces: Uint8Array[][] = names.map(() => []);
  let total = 0;
  for await (const batch of batches) {
    total += batch.shape[0];
    checkEncodable("npz", Object.fromEntries(layoutsFor(total).map((layout, n) => [names[n], layout])));
    const arrays: TypedArray[] = [batch.data, ...attributes.map((name) => batch.attributes[name])];
    for (const [n, values] of arrays.entries())
      pieces[n].push(bytesOfData(isWhole ? values : values.slice()));
  }
  write(
    writeZip(
      layoutsFor(total).map((layout, n) => [
        `${names[n]}.npy`,
        concatenate([formatHeader(layout), ...pieces[n]]),
      ]),
    ),
    0,
  );
  return total;
}
