// A .npy file, or an array in memory, as a Zarr array, so that anything that takes a view takes it. A file is read in parts.
import { fstatSync, openSync } from "node:fs";
import { bytesOfData } from "../core/bytes.ts";
import { fail } from "../core/errors.ts";
import { locating } from "../core/eventually.ts";
import { showPath } from "../core/paths.ts";
import { type Shape, sizeOf, stridesOf } from "../core/shapes.ts";
import { explaining, readInto } from "../io/stores/files.node.ts";
import { dataTypeNamed, formatTypeString, type ZarrDType } from "../zarr/metadata/data-types.ts";
import { formatDocument } from "../zarr/metadata/json.ts";
import { open } from "../zarr/open.ts";
import type { ZarrView } from "../zarr/view.ts";
import type { FileArray } from "./dataset.ts";
import { parseHeader } from "./numpy/header.ts";

const SLAB_BYTES = 2 ** 20;
const MOST_HEADER_BYTES = 2 ** 20 + 12;

/** Bytes in one run, as an array whose chunks are slabs of that run. */
async function overBytes(
  shape: Shape,
  dtype: string,
  isFortran: boolean,
  read: (offset: number, room: Uint8Array) => void,
): Promise<ZarrView<ZarrDType>> {
  const width = Number(dtype.slice(2));
  const inOrder = <T>(list: readonly T[]): T[] => (isFortran ? list.toReversed() : [...list]);
  const strides = inOrder(stridesOf(inOrder(shape)));
  const chunks = shape.map((extent, axis) =>
    Math.max(1, Math.min(extent, Math.floor(SLAB_BYTES / width / strides[axis])) || 0),
  );
  const metadata = formatDocument({
    zarr_format: 2,
    shape,
    chunks,
    dtype,
    order: isFortran ? "F" : "C",
    fill_value: null,
  });
  const get = (key: string): Uint8Array | undefined => {
    if (!/^\/[\d.]+$/.test(key)) return key === "/.zarray" ? metadata : undefined;
    const places = key.slice(1).split(".").map(Number);
    const room = new Uint8Array(sizeOf(chunks) * width);
    read(width * chunks.reduce((sum, extent, axis) => sum + places[axis] * extent * strides[axis], 0), room);
    return room;
  };
  const array = await open({ get });
  array.stored.hasOwnChunks = false;
  return array;
}

export function overMemory({ data, shape, dtype }: FileArray): Promise<ZarrView<ZarrDType>> {
  const bytes = bytesOfData(data);
  return overBytes(shape, formatTypeString(dataTypeNamed(dtype)), false, (offset, room) =>
    room.set(bytes.subarray(offset, offset + room.length)),
  );
}

/** The file stays open until the command ends. */
export function overNpyFile(path: string): Promise<ZarrView<ZarrDType>> {
  const descriptor = explaining("read", path, () => openSync(path, "r"));
  const read = (offset: number, room: Uint8Array): Uint8Array =>
    explaining("read", path, () => readInto(descriptor, room, offset));
  const { type, bigEndian, fortranOrder, shape, offset } = locating(showPath(path), () =>
    parseHeader(read(0, new Uint8Array(MOST_HEADER_BYTES))),
  );
  const dataType = dataTypeNamed(type);
  if (fstatSync(descriptor).size < offset + sizeOf(shape) * dataType.storedBytes)
    fail("INVALID_FILE", `${showPath(path)}: The file is cut short.`);
  return overBytes(
    shape,
    formatTypeString(dataType).replace("<", bigEndian ? ">" : "<"),
    fortranOrder,
    (at, room) => read(offset + at, room),
  );
}
