// Writes a .npy file that need not fit in memory.
import { disk } from "#disk";
import { bytesOfData } from "../../core/bytes.ts";
import { byteSize, convertData, type DType, type TypedArray } from "../../core/dtypes.ts";
import { offsetsOf } from "../../core/indexing/transform.ts";
import type { ProgressHandler } from "../../core/progress.ts";
import { sizeOf, stridesOf } from "../../core/shapes.ts";
import { formatHeader } from "../../formats/numpy/header.ts";
import type { NewFile } from "../../io/disk/disk.ts";
import { readInChunks } from "../../zarr/copy.ts";
import type { AnyView } from "../../zarr/variables.ts";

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
  const fill: NewFile["fill"] = async (write) => {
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
  };
  await disk?.replaceFiles([{ path, fill }]);
}
