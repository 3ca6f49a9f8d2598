// Other files as Zarr arrays, so that `slice` has one way to select from anything. A .npy file is read in parts.
import {
  closeSync,
  existsSync,
  fstatSync,
  ftruncateSync,
  openSync,
  renameSync,
  rmSync,
  writeSync,
} from "node:fs";
import { bytesOfData } from "../../core/bytes.ts";
import { byteSize, convertData, type DType, type TypedArray } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { explainFileError, showPath } from "../../core/paths.ts";
import type { ProgressHandler } from "../../core/progress.ts";
import { type Shape, sizeOf, stridesOf } from "../../core/shapes.ts";
import type { FileArray } from "../../formats/dataset.ts";
import { formatHeader, parseHeader } from "../../formats/npy-header.ts";
import { offsetsOf } from "../../indexing/transform.ts";
import { readInChunks } from "../../zarr/copy.ts";
import { locating } from "../../zarr/eventually.ts";
import { dataTypeNamed, formatTypeString } from "../../zarr/metadata/data-types.ts";
import { formatDocument } from "../../zarr/metadata/json.ts";
import { open } from "../../zarr/open.ts";
import { explaining, readInto, temporaryBeside } from "../../zarr/stores/files.node.ts";
import type { AnyView } from "./inputs.ts";

const SLAB_BYTES = 2 ** 20;
const MOST_HEADER_BYTES = 2 ** 20 + 12;

/** Bytes in one run, as an array whose chunks are slabs of that run. */
function overBytes(
  shape: Shape,
  dtype: string,
  isFortran: boolean,
  read: (offset: number, room: Uint8Array) => void,
): Promise<AnyView> {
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
  return open({ get });
}

export function overMemory({ data, shape, dtype }: FileArray): Promise<AnyView> {
  const bytes = bytesOfData(data);
  return overBytes(shape, formatTypeString(dataTypeNamed(dtype)), false, (offset, room) =>
    room.set(bytes.subarray(offset, offset + room.length)),
  );
}

/** The file stays open until the command ends. */
export function overNpyFile(path: string): Promise<AnyView> {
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

/** Writes box by box, each run of a box at its own place in the file. */
export async function streamNpy(
  path: string,
  view: AnyView,
  dtype: DType,
  onProgress: ProgressHandler,
): Promise<void> {
  const [header, width, strides] = [
    formatHeader({ shape: view.shape, dtype }),
    byteSize(dtype),
    stridesOf(view.shape),
  ];
  const temporary = temporaryBeside(path);
  const descriptor = explaining("write", path, () => openSync(temporary, "wx"));
  const write = (bytes: Uint8Array, offset: number): void => {
    for (let done = 0; done < bytes.length; )
      done += writeSync(descriptor, bytes, done, bytes.length - done, offset + done);
  };
  try {
    ftruncateSync(descriptor, header.length + view.size * width);
    write(header, 0);
    let done = 0;
    for await (const { start, shape, data } of readInChunks(view)) {
      const axis = Math.max(
        0,
        shape.findLastIndex((extent, n) => extent < view.shape[n]),
      );
      const [values, length] = [convertData(data as TypedArray, dtype), sizeOf(shape.slice(axis))];
      const first = start.reduce((sum, index, n) => sum + index * strides[n], 0);
      for (const [n, cell] of offsetsOf(shape.slice(0, axis), strides, first).entries())
        write(bytesOfData(values.subarray(n * length, (n + 1) * length)), header.length + cell * width);
      done += data.length;
      onProgress({ done, total: view.size });
    }
    renameSync(temporary, path);
  } catch (error) {
    explainFileError("write", path, error);
  } finally {
    closeSync(descriptor);
    if (existsSync(temporary)) rmSync(temporary);
  }
}
