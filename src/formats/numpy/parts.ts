// A long .npy file, some rows at a time.

import { byteSize } from "../../core/dtypes.ts";
import { sizeOf } from "../../core/shapes.ts";
import type { FileArray } from "../dataset.ts";
import type { Input } from "../ranges.ts";
import { parseHeader } from "./header.ts";
import { carrierOf, readValues } from "./npy.ts";

/** Past the longest header. */
const HEAD_BYTES = 2 ** 21;

/** Undefined unless the rows lie one after another, and end where the file does. */
export async function partsOf(
  input: Input,
  mostBytes: number,
): Promise<AsyncGenerator<FileArray> | undefined> {
  const header = parseHeader(await input.read(0, Math.min(HEAD_BYTES, input.size)));
  const [count, ...row] = header.shape;
  const rowBytes = sizeOf(row) * byteSize(carrierOf(header));
  if (header.fortranOrder || !(count * rowBytes > 0) || header.offset + count * rowBytes !== input.size)
    return undefined;
  const step = Math.ceil(mostBytes / rowBytes);
  return (async function* () {
    for (let first = 0; first < count; first += step) {
      const rows = Math.min(step, count - first);
      const body = await input.read(header.offset + first * rowBytes, rows * rowBytes);
      yield readValues({ ...header, shape: [rows, ...row] }, body).array;
    }
  })();
}
