"""The peers of the nearest-neighbour benchmark. Reads one JSON request a line, and answers each with one line."""

import json
import os
import sys
import time
from importlib.metadata import version

import numpy as np

THREADS = int(os.environ["OMP_NUM_THREADS"])


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


# Each gives a list of settings to try. A call returns the indices of each cloud.
def pykdtree(queries, targets, k):
    from pykdtree.kdtree import KDTree

    def search(leafsize):
        return lambda: [KDTree(t, leafsize=leafsize).query(q, k=k)[1] for q, t in zip(queries, targets)]

    return [search(leafsize) for leafsize in (16, 32)]


def scipy(queries, targets, k):
    from scipy.spatial import cKDTree

    queries, targets = queries.astype(np.float64), targets.astype(np.float64)

    def search(workers, **build):
        return lambda: [cKDTree(t, **build).query(q, k=k, workers=workers)[1] for q, t in zip(queries, targets)]

    sliding = {"balanced_tree": False, "compact_nodes": False}
    # Starting threads costs more than a small search does.
    alone = [search(1, leafsize=size, **sliding) for size in (16, 32)] if queries.shape[1] <= 4096 else []
    return [search(THREADS), search(THREADS, leafsize=32, **sliding), *alone]


def pytorch3d(queries, targets, k):
    import torch
    from pytorch3d.ops import knn_points

    torch.set_num_threads(THREADS)
    p1, p2 = torch.from_numpy(queries), torch.from_numpy(targets)
    return [lambda: knn_points(p1, p2, K=k).idx]


def prepare(request):
    queries, targets = (np.load(path).reshape(request["shape"]) for path in request["inputs"])
    trials = globals()[request["library"]](queries, targets, request["k"])
    first = [seconds(trial) for trial in trials]
    times = first if min(first) > 0.1 else np.median([[seconds(trial) for trial in trials] for _ in range(7)], axis=0)
    return trials[np.argmin(times)]


def serve():
    cases = {}
    for line in sys.stdin:
        request = json.loads(line)
        key = request["library"], request["name"]
        if request["action"] == "prepare":
            cases[key] = prepare(request)
            np.save(request["result"], np.asarray(cases[key]()).astype(np.int32))
            answer = version(request["library"])
        else:
            answer = [seconds(cases[key]) for _ in range(request["count"])]
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    serve()
