// Chunks of text: of any length in UTF-8, or of a fixed width in UTF-32 or bytes, padded with zeros.

import { concatenate, dataViewOf, uint32At } from "../../core/bytes.ts";
import { fail } from "../../core/errors.ts";
import { times } from "../../core/numbers.ts";
import { describe } from "../../core/text.ts";
import { damaged } from "../../io/compression/contract.ts";
import type { DataType, Encoded } from "../metadata/data-types.ts";

/** A byte order mark in a cell is part of its text. */
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const encoder = new TextEncoder();

function decodeVariable(bytes: Uint8Array, count: number): string[] {
  if (bytes.length < 4 + 4 * count || uint32At(bytes, 0) !== count)
    damaged("text", `it does not hold ${count} items`);
  let end = 4;
  return times(count, () => {
    const start = end + 4;
    end = start + uint32At(bytes, end);
    return end > bytes.length
      ? damaged("text", "it is cut short")
      : decoder.decode(bytes.subarray(start, end));
  });
}

export function decodeTexts(source: Uint8Array, count: number, { type, bigEndian }: Encoded): string[] {
  // A copy, since browsers decode no text in shared memory.
  const bytes = source.slice();
  const { kind, storedBytes } = type;
  if (kind === "O") return decodeVariable(bytes, count);
  const view = dataViewOf(bytes);
  return times(count, (n) => {
    const start = n * storedBytes;
    let end = start + storedBytes;
    while (end > start && bytes[end - 1] === 0) end--;
    if (kind === "S") return decoder.decode(bytes.subarray(start, end));
    let text = "";
    for (let at = start; at < end; at += 4) {
      const point = view.getUint32(at, !bigEndian);
      text += point > 0x10ffff ? damaged("text", `${point} is no character`) : String.fromCodePoint(point);
    }
    return text;
  });
}

export function checkTextFits(text: string, { kind, name, storedBytes }: DataType): void {
  if (kind === "O" || (kind === "U" ? 4 * [...text].length : encoder.encode(text).length) <= storedBytes)
    return;
  fail("INVALID_ARGUMENT", `${describe(text)} is too long for the data type ${name}.`);
}

export function encodeTexts(texts: readonly string[], { type, bigEndian }: Encoded): Uint8Array {
  const count = (value: number): Uint8Array => new Uint8Array(Uint32Array.of(value).buffer);
  if (type.kind === "O") {
    const items = texts.map((text) => encoder.encode(text));
    return concatenate([count(items.length), ...items.flatMap((item) => [count(item.length), item])]);
  }
  const width = type.storedBytes;
  const bytes = new Uint8Array(texts.length * width);
  const view = dataViewOf(bytes);
  texts.forEach((text, n) => {
    if (type.kind === "S") encoder.encodeInto(text, bytes.subarray(n * width, (n + 1) * width));
    else
      for (const [k, character] of [...text].slice(0, width / 4).entries())
        view.setUint32(n * width + 4 * k, character.codePointAt(0) as number, !bigEndian);
  });
  return bytes;
}
