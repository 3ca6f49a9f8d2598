import { platform } from "#compression";
import { concatenate, dataViewOf } from "../core/bytes.ts";
import { checkInteger, isRecord, refuse } from "../core/checks.ts";
import { dtypeOf, isTypedArray } from "../core/dtypes.ts";
import type { Picture } from "./sheet.ts";

const SIGNATURE = Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a);
const EIGHT_BIT_RGBA = [8, 6];

/** The bytes of a PNG file. */
export function toPng(picture: Picture): Uint8Array {
  if (!isRecord(picture) || !isTypedArray(picture.data))
    refuse("The picture", "{ width, height, data }", picture);
  const width = checkInteger("The picture's width", picture.width, 1);
  const height = checkInteger("The picture's height", picture.height, 1);
  const { data } = picture;
  const stride = 4 * width;
  if (dtypeOf(data) !== "uint8") refuse("The picture's data", "a Uint8ClampedArray", data);
  if (data.length !== stride * height)
    refuse("The length of the picture's data", `${stride * height}`, data.length);

  // Each row starts with its filter, which stays 0: pictures of few colours compress best unfiltered.
  const rows = new Uint8Array((stride + 1) * height);
  for (let y = 0; y < height; y++)
    rows.set(data.subarray(y * stride, (y + 1) * stride), y * (stride + 1) + 1);
  const header = concatenate([
    bigEndian(width),
    bigEndian(height),
    Uint8Array.of(...EIGHT_BIT_RGBA, 0, 0, 0),
  ]);
  return concatenate([
    SIGNATURE,
    ...chunk("IHDR", header),
    ...chunk("IDAT", platform.deflate("zlib", rows, 4)),
    ...chunk("IEND", new Uint8Array(0)),
  ]);
}

function chunk(type: string, contents: Uint8Array): Uint8Array[] {
  const body = concatenate([new TextEncoder().encode(type), contents]);
  return [bigEndian(contents.length), body, bigEndian(platform.crc32(body))];
}

function bigEndian(value: number): Uint8Array {
  const bytes = new Uint8Array(4);
  dataViewOf(bytes).setUint32(0, value);
  return bytes;
}
