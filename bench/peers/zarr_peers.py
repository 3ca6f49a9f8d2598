"""zarr-python or TensorStore, whichever is installed. Each case runs with the best of several settings."""

import json
import os
import shutil
import sys
import time
import zlib

import numpy as np

THREADS = int(os.environ["THREADS"])


def files_in(folder):
    for root, _, names in os.walk(folder):
        for name in names:
            with open(os.path.join(root, name), "rb") as file:
                yield os.path.relpath(file.name, folder), file.read()


class ZarrPython:
    def __init__(self):
        import zarr

        self.zarr = zarr
        self.version = f"zarr-python {zarr.__version__}"
        self.settings = [
            {"codec_pipeline.path": f"zarr.core.codec_pipeline.{name}CodecPipeline", "codec_pipeline.max_workers": workers}
            for name, workers in (("Batched", None), ("Fused", 1), ("Fused", THREADS))
        ]

    def open(self, path, in_memory, settings):
        self.zarr.config.set(settings)
        if in_memory:
            wrap = self.zarr.core.buffer.cpu.Buffer.from_bytes
            path = self.zarr.storage.MemoryStore({key: wrap(data) for key, data in files_in(path)})
        return self.zarr.open_array(path)

    def reader(self, array, key, is_points):
        return (lambda: array.vindex[key]) if is_points else (lambda: array[key])

    def write(self, array, data):
        array[...] = data


class TensorStore:
    def __init__(self):
        import importlib.metadata

        import tensorstore

        self.ts = tensorstore
        self.version = f"TensorStore {importlib.metadata.version('tensorstore')}"
        # Nobody else waits for the disk or locks files.
        self.settings = [
            {
                "data_copy_concurrency": {"limit": THREADS},
                "file_io_concurrency": {"limit": limit},
                "file_io_sync": False,
                "file_io_locking": {"mode": "none"},
            }
            for limit in (1, THREADS, 8)
        ]

    def open(self, path, in_memory, settings):
        context = self.ts.Context(settings)
        spec = {"driver": "memory"} if in_memory else {"driver": "file", "path": f"{path}/"}
        if in_memory:
            store = self.ts.KvStore.open(spec, context=context).result()
            for key, data in files_in(path):
                store[key] = data
        return self.ts.open({"driver": "zarr3", "kvstore": spec}, context=context).result()

    def reader(self, array, key, _):
        return lambda: array[key].read().result()

    def write(self, array, data):
        array.write(data).result()


peer = {"zarr-python": ZarrPython, "TensorStore": TensorStore}[os.environ["PEER"]]()


def timed(call):
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def trial_for(job, path, scratch, points, settings):
    """A function that gives the seconds of one call, and a way to get its answer."""
    array = peer.open(path, job["where"] == "memory", settings)
    if job["action"] != "write":
        is_points = job["action"] == "points"
        key = tuple(np.array(each) for each in points) if is_points else tuple(slice(*each) for each in job.get("box", []))
        read = peer.reader(array, key, is_points)
        return lambda: timed(read)[0], read
    data = peer.reader(array, (), False)()

    def write():
        shutil.rmtree(scratch, ignore_errors=True)
        os.makedirs(scratch)
        shutil.copy(f"{path}/zarr.json", scratch)
        target = peer.open(scratch, False, settings)
        return timed(lambda: peer.write(target, data))[0]

    return write, lambda: peer.reader(peer.open(scratch, False, settings), (), False)()


def quality(trial):
    """The least of a few times, since fresh memory makes single calls slow now and then."""
    first = trial()
    return min(first, *(trial() for _ in range(1 if first > 0.6 else 4 if first > 0.01 else 30)))


for line in sys.stdin:
    request = json.loads(line)
    action = request.pop("action")
    if action == "version":
        answer = peer.version
    elif action == "adopt":
        array = peer.open(request["path"], False, peer.settings[0])
        answer = peer.write(array, peer.reader(array, (), False)())
    elif action == "prepare":
        best = min(peer.settings, key=lambda settings: quality(trial_for(**request, settings=settings)[0]))
        trial, result = trial_for(**request, settings=best)
        trial()
        answer = zlib.crc32(np.ascontiguousarray(result()))
    else:
        answer = [trial() for _ in range(request["count"])]
    print(json.dumps(answer), flush=True)
