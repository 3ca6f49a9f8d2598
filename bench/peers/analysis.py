"""The ADL queries in Awkward with boost-histogram, for bench/analysis.mjs. One line of JSON in, one out.

Events go in chunks to a pool of threads, which keeps the temporaries in the caches. Four-vectors are made Cartesian
before any combination, in float64. The quick queries try several chunk sizes and keep the fastest.
"""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import awkward as ak
import boost_histogram as bh
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import uproot

THREADS = int(os.environ["THREADS"])
pool = ThreadPoolExecutor(THREADS)
pa.set_cpu_count(THREADS)
RANGES = {"q2": (15, 60), "q3": (15, 60), "q6_pt": (15, 40), "q6_btag": (0, 1), "q7": (15, 200)}


def wide(x):
    return ak.values_astype(x, np.float64)


def cartesian(events, name, keep=slice(None), **others):
    pt, eta, phi, mass = (wide(events[f"{name}_{part}"][keep]) for part in ("pt", "eta", "phi", "mass"))
    pz = pt * np.sinh(eta)
    fields = {"x": pt * np.cos(phi), "y": pt * np.sin(phi), "z": pz, "e": np.sqrt(pt * pt + pz * pz + mass * mass)}
    return ak.zip(fields | {field: events[f"{name}_{column}"][keep] for field, column in others.items()})


def mass_of(*objects):
    x, y, z, e = (sum((each[part] for each in objects[1:]), objects[0][part]) for part in "xyze")
    return np.sqrt(np.maximum(e * e - (x * x + y * y + z * z), 0))


def first_least(keys):
    """An index that picks one item of each row."""
    return ak.from_regular(ak.argmin(keys, axis=1, keepdims=True, mask_identity=False))


def q1(events):
    return {"q1": events["MET_pt"]}


def q2(events):
    return {"q2": ak.flatten(events["Jet_pt"])}


def central(pt, eta):
    return {"q3": pt[np.abs(eta) < 1]}


def q3(events):
    return central(*(ak.flatten(events[name]).to_numpy() for name in ("Jet_pt", "Jet_eta")))


def q4(events):
    return {"q4": events["MET_pt"][ak.sum(events["Jet_pt"] > 40, axis=1) >= 2]}


def q5(events):
    keep = ak.num(events["Muon_pt"]) >= 2
    a, b = ak.unzip(ak.combinations(cartesian(events, "Muon", keep, charge="charge"), 2))
    mass = mass_of(a, b)
    return {"q5": events["MET_pt"][keep][ak.any((a.charge != b.charge) & (mass > 60) & (mass < 120), axis=1)]}


def q6(events):
    jets = cartesian(events, "Jet", ak.num(events["Jet_pt"]) >= 3, btag="btag")
    triples = ak.combinations(jets, 3)
    best = first_least(abs(mass_of(*ak.unzip(triples)) - 172.5))
    a, b, c = ak.unzip(ak.flatten(triples[best]))
    return {"q6_pt": np.hypot(a.x + b.x + c.x, a.y + b.y + c.y), "q6_btag": np.maximum(np.maximum(a.btag, b.btag), c.btag)}


def q7(events):
    def above(name, cut):
        objects = ak.zip({part: events[f"{name}_{part}"] for part in ("pt", "eta", "phi")})
        return wide(objects[objects.pt > cut])

    jets = above("Jet", 30)
    leptons = ak.concatenate([above("Muon", 10), above("Electron", 10)], axis=1)
    jet, lepton = ak.unzip(ak.cartesian([jets, leptons], nested=True))
    dphi = (jet.phi - lepton.phi + np.pi) % (2 * np.pi) - np.pi
    good = jets.pt[~ak.any((jet.eta - lepton.eta) ** 2 + dphi**2 < 0.4**2, axis=2)]
    return {"q7": ak.sum(good, axis=1)[ak.num(good) > 0]}


def q8(events):
    keep = ak.num(events["Muon_pt"]) + ak.num(events["Electron_pt"]) >= 3
    flavours = [cartesian(events, name, keep, charge="charge", pt="pt", phi="phi") for name in ("Muon", "Electron")]
    leptons = ak.concatenate([ak.with_field(each, n, "flavour") for n, each in enumerate(flavours)], axis=1)
    i, j = ak.unzip(ak.argcombinations(leptons, 2))
    a, b = leptons[i], leptons[j]
    valid = (a.flavour == b.flavour) & (a.charge != b.charge)
    distance = ak.where(valid, abs(mass_of(a, b) - 91.2), np.inf)
    best = first_least(distance)
    index = ak.local_index(leptons)
    others = leptons[(index != ak.flatten(i[best])) & (index != ak.flatten(j[best]))]
    third = ak.flatten(others[first_least(-others.pt)])
    met, phi = (wide(events[name][keep]) for name in ("MET_pt", "MET_phi"))
    return {"q8": np.sqrt(2 * wide(third.pt) * met * (1 - np.cos(wide(third.phi) - phi)))[ak.any(valid, axis=1)]}


def fill(query, events):
    histograms = {}
    for name, values in query(events).items():
        histograms[name] = bh.Histogram(bh.axis.Regular(100, *RANGES.get(name, (0, 200))))
        histograms[name].fill(np.asarray(values))
    return histograms


def merged(parts):
    parts = list(parts)
    return {name: sum(part[name].values(flow=True) for part in parts).tolist() for name in parts[0]}


def chunks_of(size, count):
    """Views of the columns, made before any timing."""

    def column(name, start, end):
        offsets = arrays.get(name.split("_")[0] + "_offsets")
        if offsets is None:
            return ak.Array(arrays[name][start:end])
        content = ak.contents.NumpyArray(arrays[name][offsets[start] : offsets[end]])
        return ak.Array(ak.contents.ListOffsetArray(ak.index.Index64(offsets[start : end + 1] - offsets[start]), content))

    names = [name for name in arrays if not name.endswith("_offsets")]
    return [{name: column(name, start, min(start + size, count)) for name in names} for start in range(0, count, size)]


def write_files(folder, count, size):
    chunks = chunks_of(size, count)
    tables = [ak.to_arrow_table(ak.zip(chunk, depth_limit=1), extensionarray=False, list_to32=True) for chunk in chunks]
    table = pa.concat_tables(tables)
    pq.write_table(table, f"{folder}/events.parquet", row_group_size=size, compression="snappy", use_dictionary=False)
    with pa.ipc.new_file(f"{folder}/events.arrow", table.schema) as writer:
        writer.write_table(table)
    with uproot.recreate(f"{folder}/events.root", compression=uproot.ZLIB(1)) as file:
        for n, chunk in enumerate(chunks):
            branches = {"Jet": ak.zip({part: chunk[f"Jet_{part}"] for part in ("pt", "eta")}), "MET_pt": chunk["MET_pt"]}
            if n == 0:
                file.mktree("Events", {name: values.type.content for name, values in branches.items()})
            file["Events"].extend(branches)


def from_file(path):
    names = ["Jet_pt", "Jet_eta"]
    if path.endswith(".root"):
        with uproot.open(path) as file:
            tree = file["Events"]
            starts = tree.common_entry_offsets(filter_name=names)
            read = lambda n: tree.arrays(names, entry_start=starts[n], entry_stop=starts[n + 1])
            return merged(pool.map(lambda n: fill(q3, read(n)), range(len(starts) - 1)))
    if path.endswith(".parquet"):
        parts = pq.ParquetFile(path).num_row_groups
        read = lambda n: pq.ParquetFile(path).read_row_group(n, columns=names, use_threads=False).combine_chunks().to_batches()[0]
    else:
        reader = pa.ipc.open_file(pa.memory_map(path))
        batches = [reader.get_batch(n).select(names) for n in range(reader.num_record_batches)]
        parts, read = len(batches), batches.__getitem__
    query = lambda batch: central(*(batch[name].flatten().to_numpy() for name in names))
    return merged(pool.map(lambda n: fill(query, read(n)), range(parts)))


def timed(work):
    start = time.perf_counter()
    result = work()
    return {"seconds": time.perf_counter() - start, "cells": result}


def in_memory(name, size):
    if size not in chunked:
        chunked[size] = chunks_of(size, len(arrays["MET_pt"]))
    chunks = chunked[size]
    return timed(lambda: merged(pool.map(lambda chunk: fill(globals()[name], chunk), chunks)))


arrays, chunked, best_size = {}, {}, {}
for line in sys.stdin:
    request = json.loads(line)
    action, name = request["action"], request.get("name")
    if action == "load":
        for column in request["columns"]:
            array = np.load(f"{request['folder']}/{column}.npy")
            arrays[column] = array.astype(np.int64) if column.endswith("_offsets") else array
        answer = f"Awkward {ak.__version__}, boost-histogram {bh.__version__}, uproot {uproot.__version__}, pyarrow {pa.__version__}"
    elif action == "query":
        if name not in best_size:
            sizes = {"q6": [50_000], "q7": [250_000]}.get(name, [250_000, 1_000_000])
            best_size[name] = sizes[0] if len(sizes) == 1 else min(sizes, key=lambda size: in_memory(name, size)["seconds"])
        answer = in_memory(name, best_size[name])
    elif action == "write":
        answer = write_files(request["folder"], request["count"], request["size"])
    else:
        answer = timed(lambda: from_file(request["path"]))
    print(json.dumps(answer), flush=True)
