// NumPy's format for one array.

import { bytesOfData, concatenate, swapBytes } from "../../core/bytes.ts";
import { byteSize, type DType, dtypeOf, type TypedArray, viewAs } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { widenFloat16 } from "../../core/float16.ts";
import { formatShape, sizeOf } from "../../core/shapes.ts";
import { plural } from "../../core/text.ts";
import { type Contents, type FetchedArray, type FileArray, SOLE_NAME } from "../dataset.ts";
import { fromFortranOrder } from "./fortran.ts";
import { formatHeader, type NpyHeader, parseHeader } from "./header.ts";

export function decode(bytes: Uint8Array): Contents {
  const { array, unread } = readNpy(bytes);
  const notes = unread > 0 ? [`Ignored ${plural(unread, "byte")} after the end of the array.`] : [];
  return { arrays: new Map([[SOLE_NAME, array]]), notes };
}

export function encode(arrays: ReadonlyMap<string, FetchedArray>): Uint8Array {
  const [array] = arrays.values();
  return writeNpy(array);
}

export function writeNpy(array: FetchedArray): Uint8Array {
  return concatenate([formatHeader(array), bytesOfData(array.data)]);
}

export function readNpy(bytes: Uint8Array): { array: FileArray; unread: number } {
  const header = parseHeader(bytes);
  return readValues(header, bytes.subarray(header.offset));
}

export function carrierOf({ type }: NpyHeader): DType {
  return type === "bool" ? "uint8" : type === "float16" ? "uint16" : type;
}

export function readValues(header: NpyHeader, body: Uint8Array): { array: FileArray; unread: number } {
  const [{ type, bigEndian, fortranOrder, shape }, carrier] = [header, carrierOf(header)];
  const [needed, present] = [sizeOf(shape) * byteSize(carrier), body.length];
  if (!(needed <= present)) {
    fail(
      "INVALID_FILE",
      `The file is cut short: ${type} of shape ${formatShape(shape)} takes ${needed} bytes, but it holds ${present}.`,
    );
  }
  let data = valuesOf(body.subarray(0, needed), carrier, bigEndian);
  if (fortranOrder) data = fromFortranOrder(data, shape);
  if (type === "float16") data = widenFloat16(data as Uint16Array);
  const stored = `${bigEndian ? "big-endian " : ""}${type}${fortranOrder ? ", Fortran order" : ""}`;
  return { array: { data, shape, dtype: dtypeOf(data), stored }, unread: present - needed };
}

function valuesOf(bytes: Uint8Array, dtype: DType, bigEndian: boolean): TypedArray {
  const width = byteSize(dtype);
  const length = bytes.length / width;
  if (bigEndian) return viewAs(dtype, swapBytes(bytes, width), 0, length);
  const aligned = bytes.byteOffset % width === 0 ? bytes : bytes.slice();
  return viewAs(dtype, aligned.buffer, aligned.byteOffset, length);
}
