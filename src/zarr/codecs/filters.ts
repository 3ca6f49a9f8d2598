// numcodecs' filters, which store numbers as other numbers.

import { bytesOfData, swapBytes } from "../../core/bytes.ts";
import { type DType, type TypedArray, viewAs, wrapData } from "../../core/dtypes.ts";
import { roundToEven } from "../../core/numbers.ts";
import { damaged } from "../../io/compression/contract.ts";
import type { Encoded } from "../metadata/data-types.ts";
import type { Filter } from "../metadata/model.ts";

/** A copy, as `dtype`. */
function valuesIn(bytes: Uint8Array, { type, bigEndian }: Encoded, dtype: DType): TypedArray {
  const width = type.storedBytes;
  if (bytes.length % width !== 0)
    damaged("filtered", `${bytes.length} bytes are no whole number of ${type.name}`);
  const buffer = bigEndian && width > 1 ? swapBytes(bytes, width) : bytes.slice().buffer;
  return wrapData(viewAs(type.carrier as DType, buffer, 0, bytes.length / width), dtype);
}

function bytesFor(values: TypedArray, { type, bigEndian }: Encoded): Uint8Array {
  const bytes = bytesOfData(wrapData(values, type.carrier as DType));
  return bigEndian && type.storedBytes > 1 ? new Uint8Array(swapBytes(bytes, type.storedBytes)) : bytes;
}

function workingType({ name, decoded }: Filter): DType {
  return name === "fixedscaleoffset" ? "float64" : (decoded.type.carrier as DType);
}

// The loops are the same for bigints.
export function undoFilter(filter: Filter, bytes: Uint8Array): Uint8Array {
  const { name, scale, offset } = filter;
  const values = valuesIn(bytes, filter.encoded, workingType(filter)) as Float64Array;
  if (name === "delta") for (let n = 1; n < values.length; n++) values[n] += values[n - 1];
  if (name === "fixedscaleoffset")
    for (let n = 0; n < values.length; n++) values[n] = values[n] / scale + offset;
  return bytesFor(values, filter.decoded);
}

export function applyFilter(filter: Filter, bytes: Uint8Array): Uint8Array {
  const { name, scale, offset } = filter;
  const values = valuesIn(bytes, filter.decoded, workingType(filter)) as Float64Array;
  if (name === "delta") for (let n = values.length - 1; n > 0; n--) values[n] -= values[n - 1];
  if (name === "fixedscaleoffset")
    for (let n = 0; n < values.length; n++) values[n] = roundToEven((values[n] - offset) * scale);
  return bytesFor(values, filter.encoded);
}
