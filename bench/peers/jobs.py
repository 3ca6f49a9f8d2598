"""Dask's side of the jobs benchmark. Reads one JSON request a line, and answers each with one line."""

import json
import sys
import time

import dask
import dask.array as da
import numpy as np
import zarr
from numba import njit


# Counting from 0 over sliced rows lets Numba use vectors. Dask's threads need the lock released.
@njit(nogil=True, fastmath=True)
def advance(block, steps, rate):
    old, new = block.copy(), block.copy()
    for _ in range(steps):
        for i in range(1, old.shape[0] - 1):
            out, north, south, row = new[i, 1:], old[i - 1, 1:], old[i + 1, 1:], old[i]
            for j in range(old.shape[1] - 2):
                centre = row[j + 1]
                out[j] = centre + rate * (north[j] + south[j] + row[j] + row[j + 2] - np.float32(4) * centre)
        old, new = new, old
    return old


def diffuse(source, target, side, chunk, steps, dt, threads):
    start = time.perf_counter()
    stored = zarr.open_array(source, mode="r")
    field = da.from_zarr(stored, chunks=(chunk, chunk))[:side, :side]
    result = field.map_overlap(advance, depth=steps, boundary="none", dtype="float32", steps=steps, rate=np.float32(dt))
    out = zarr.create_array(
        target, shape=field.shape, chunks=stored.chunks, dtype="float32", compressors=stored.compressors, overwrite=True
    )
    with dask.config.set(scheduler="threads", num_workers=threads):
        da.store(result, out, lock=False)
    return {"seconds": time.perf_counter() - start, "versions": f"Dask {dask.__version__}, zarr-python {zarr.__version__}"}


advance(np.zeros((4, 4), "float32"), 1, np.float32(0))
for line in sys.stdin:
    print(json.dumps(diffuse(**json.loads(line))), flush=True)
