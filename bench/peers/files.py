"""Writes simulated events and points with each library's defaults, and reads them back, for bench/files.mjs.

One line of JSON in, one out. Batches of events go to a pool of threads, and each is dropped once it is decoded.
"""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import awkward as ak
import laspy
import numpy as np
import plyfile
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import uproot

THREADS = int(os.environ["THREADS"])
pool = ThreadPoolExecutor(THREADS)
pa.set_cpu_count(THREADS)
GROUP = 250_000
JETS = ["Jet_pt", "Jet_eta", "Jet_phi"]


def write_events(path, count):
    rng = np.random.default_rng(1)
    counts = rng.poisson(3.2, count)
    total = counts.sum()
    values = [15 + rng.exponential(25, total), rng.normal(0, 2, total), rng.uniform(-np.pi, np.pi, total)]
    columns = {name: ak.unflatten(each.astype("f4"), counts) for name, each in zip(JETS, values)}
    columns["MET_pt"] = rng.exponential(30, count).astype("f4")
    table = ak.to_arrow_table(ak.Array(columns), extensionarray=False, list_to32=True)
    name = os.path.basename(path)
    if name.endswith(".parquet"):
        style = {"compression": "zstd", "use_dictionary": False} if "zstd" in name else {}
        pq.write_table(table, path, row_group_size=GROUP, **style)
    elif name.endswith(".arrow"):
        with pa.ipc.new_file(path, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
            writer.write_table(table, max_chunksize=GROUP)
    else:
        events = {"Jet": ak.zip({each[4:]: columns[each] for each in JETS}), "MET_pt": columns["MET_pt"]}
        with uproot.recreate(path) as file:
            if "ttree" in name:
                file.mktree("Events", {key: ak.Array(each).type.content for key, each in events.items()})
            else:
                events = columns
                file.mkrntuple("Events", {key: each[:0] for key, each in events.items()})
            for start in range(0, count, GROUP):
                file["Events"].extend({key: each[start : start + GROUP] for key, each in events.items()})


def write_points(path, count):
    points = np.random.default_rng(1).normal(size=(count, 3)).cumsum(0) + [494_000, 4_877_000, 130]
    if path.endswith(".ply"):
        plyfile.PlyData([plyfile.PlyElement.describe(np.rec.fromarrays(points.T, names="x,y,z"), "vertex")]).write(path)
    elif path.endswith(".csv"):
        np.savetxt(path, points, "%.3f", ",", header="x,y,z", comments="")
    else:
        las = laspy.create(point_format=0)
        las.header.offsets = points[0]
        las.x, las.y, las.z = points.T
        las.write(path)


def read_points(path):
    if path.endswith((".las", ".laz")):
        return laspy.read(path).xyz
    columns = plyfile.PlyData.read(path)["vertex"] if path.endswith(".ply") else pyarrow.csv.read_csv(path)
    return np.column_stack([columns[name] for name in "xyz"])


def read_events(path, use):
    names = [*JETS, "MET_pt"]
    if path.endswith(".parquet"):
        count = pq.ParquetFile(path).num_row_groups
        read = lambda n: pq.ParquetFile(path).read_row_group(n, columns=names, use_threads=False)
    elif path.endswith(".arrow"):
        count = pa.ipc.open_file(pa.memory_map(path)).num_record_batches
        read = lambda n: pa.ipc.open_file(pa.memory_map(path)).get_batch(n)
    else:
        tree = uproot.open(path)["Events"]
        count = -(-tree.num_entries // GROUP)
        read = lambda n: tree.arrays(names, entry_start=n * GROUP, entry_stop=(n + 1) * GROUP, array_cache=None)
    return sum(pool.map(lambda n: use(read(n)), range(count)))


def checksum(batch):
    """Depends on every value and on where every row ends."""
    batch = batch if isinstance(batch, ak.Array) else ak.from_arrow(batch)
    jets = sum(ak.sum(ak.values_astype(batch[name], "f8") * (1 + ak.local_index(batch[name]))) for name in JETS)
    return float(jets + ak.sum(ak.values_astype(batch["MET_pt"], "f8")))


for line in sys.stdin:
    request = json.loads(line)
    action, path = request["action"], request["path"]
    are_events = "events" in os.path.basename(path)
    start = time.perf_counter()
    if action == "write":
        answer = (write_events if are_events else write_points)(path, request["count"])
    elif action == "check":
        answer = read_events(path, checksum) if are_events else read_points(path).sum()
    else:
        read_events(path, len) if are_events else read_points(path)
        answer = time.perf_counter() - start
    print(json.dumps(answer), flush=True)
