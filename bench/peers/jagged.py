"""Numba, Awkward and boost-histogram on the cases of the jagged benchmark. Each request and answer is a line of JSON."""

import json
import sys
import time

import awkward as ak
import boost_histogram as bh
import numba
import numpy as np
from numba import njit, prange

kernel = njit(parallel=True, error_model="numpy", cache=True)


@kernel
def row_sum(offsets, content, out):
    for row in prange(len(out)):
        total = 0.0
        for n in range(np.uint32(offsets[row]), np.uint32(offsets[row + 1])):
            total += content[n]
        out[row] = total


@kernel
def masked_sum(offsets, content, good, selected, out):
    for row in prange(len(out)):
        total = 0.0
        if selected[row]:
            for n in range(np.uint32(offsets[row]), np.uint32(offsets[row + 1])):
                if good[n]:
                    total += content[n]
        out[row] = total


@kernel
def masked_sum_branchless(offsets, content, good, selected, out):
    for row in prange(len(out)):
        total = 0.0
        if selected[row]:
            for n in range(np.uint32(offsets[row]), np.uint32(offsets[row + 1])):
                total += content[n] * np.float32(good[n])
        out[row] = total


@kernel
def row_max(offsets, content, out, valid):
    for row in prange(len(out)):
        best, found = np.float32(-np.inf), False
        for n in range(np.uint32(offsets[row]), np.uint32(offsets[row + 1])):
            found |= content[n] == content[n]
            best = content[n] if content[n] > best else best
        out[row] = best if found else np.float32(np.nan)
        valid[row] = found


@kernel
def second(offsets, content, out, valid):
    for row in prange(len(out)):
        found = offsets[row + 1] - offsets[row] > 1
        out[row] = content[np.uint32(offsets[row] + 1)] if found else np.float32(np.nan)
        valid[row] = found


@kernel
def masked_second(offsets, content, good, out, valid):
    for row in prange(len(out)):
        value, seen = np.float32(np.nan), 0
        for n in range(np.uint32(offsets[row]), np.uint32(offsets[row + 1])):
            seen += good[n]
            if seen == 2:
                value = content[n]
                break
        out[row] = value
        valid[row] = seen == 2


@kernel
def opposite_sign(offsets, charge, out):
    for n in prange(len(out)):
        out[n] = 0
    for row in prange(len(offsets) - 1):
        first = np.uint32(offsets[row])
        for n in range(np.uint32(first + 1), np.uint32(offsets[row + 1])):
            if charge[n] != charge[first]:
                out[first] = 1
                out[n] = 1
                break


@kernel
def isolated(jets, eta, phi, muons, muon_eta, muon_phi, cut, out):
    for row in prange(len(jets) - 1):
        for jet in range(np.uint32(jets[row]), np.uint32(jets[row + 1])):
            close = False
            for muon in range(np.uint32(muons[row]), np.uint32(muons[row + 1])):
                deta = np.float64(eta[jet]) - muon_eta[muon]
                dphi = np.float64(phi[jet]) - muon_phi[muon]
                dphi -= 2 * np.pi * np.rint(dphi * (0.5 / np.pi))
                close |= deta * deta + dphi * dphi < cut * cut
            out[jet] = not close


@kernel
def lookup(values, edges, contents, out):
    for n in prange(len(out)):
        cell = np.searchsorted(edges, np.float64(values[n]), side="right")
        out[n] = contents[min(max(cell, 1), len(contents)) - 1]


@kernel
def lookup_branchless(values, edges, contents, out):
    for n in prange(len(out)):
        first, count = np.uint64(0), np.uint64(len(contents))
        while count > 1:
            half = count >> np.uint64(1)
            first += half * np.uint64(edges[first + half] <= values[n])
            count -= half
        out[n] = contents[first]


def seconds(run):
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def fastest(runs):
    """Where a peer can be written in several ways, it enters with its best."""
    if len(runs) == 1:
        return runs[0]
    times = np.median([[seconds(run) for run in runs] for _ in range(3)], axis=0)
    return runs[np.argmin(times)]


def with_numba(name, columns, edges, factors, cut):
    rows, elements = len(columns[0]) - 1, len(columns[min(1, len(columns) - 1)])
    sums, picks = [(rows, np.float64)], [(rows, np.float32), (rows, np.uint8)]
    kernels, extra, outputs = {
        "sum": ([row_sum], [], sums),
        "sum, one row a third of all": ([row_sum], [], sums),
        "masked sum": ([masked_sum, masked_sum_branchless], [], sums),
        "max": ([row_max], [], picks),
        "get": ([second], [], picks),
        "masked get": ([masked_second], [], picks),
        "opposite sign": ([opposite_sign], [], [(elements, np.uint8)]),
        "delta-R mask": ([isolated], [cut], [(elements, np.uint8)]),
        "look-up": ([lookup, lookup_branchless], [edges, factors], [(elements, np.float32)]),
    }[name]
    outs = [np.zeros(length, dtype) for length, dtype in outputs]
    return fastest([lambda each=each: each(*columns, *extra, *outs) for each in kernels]), lambda _: outs[0]


def lists(offsets, content):
    return ak.Array(ak.contents.ListOffsetArray(ak.index.Index64(offsets.astype(np.int64)), ak.contents.NumpyArray(content)))


def with_awkward(name, columns, edges, factors, cut):
    """Awkward sums float32 in float32, which is less work than ours."""

    def per_row(result):
        return ak.to_numpy(ak.fill_none(result, np.float32(np.nan)))

    def per_element(result):
        return ak.to_numpy(ak.flatten(result)).astype(np.uint8)

    if name == "look-up":
        # Awkward has no search of its own: coffea calls NumPy's on the content.
        return lambda: factors[np.clip(np.searchsorted(edges, columns[0], side="right"), 1, len(factors)) - 1], np.asarray
    values = lists(*columns[:2])
    if name == "sum":
        return lambda: ak.sum(values, axis=1), per_row
    if name == "masked sum":
        good, selected = lists(columns[0], columns[2].view(bool)), columns[3].view(bool)
        return lambda: ak.sum(values * good, axis=1) * selected, per_row
    if name == "max":
        return lambda: ak.max(values, axis=1), per_row
    if name == "get":
        return fastest([lambda: ak.firsts(values[:, 1:2]), lambda: ak.pad_none(values, 2, clip=True)[:, 1]]), per_row
    if name == "opposite sign":

        def marks():
            partner = ak.argmax(values != ak.fill_none(ak.firsts(values), 0), axis=1, mask_identity=False)
            place = ak.local_index(values)
            return ((place == 0) | (place == partner)) & (partner > 0)

        return marks, per_element
    jets = ak.zip({"eta": values, "phi": lists(columns[0], columns[2])})
    muons = ak.zip({"eta": lists(columns[3], columns[4]), "phi": lists(columns[3], columns[5])})

    def apart():
        jet, muon = ak.unzip(ak.cartesian([jets, muons], nested=True))
        dphi = (jet.phi - muon.phi + np.pi) % (2 * np.pi) - np.pi
        return ak.all((jet.eta - muon.eta) ** 2 + dphi**2 >= cut**2, axis=2)

    return apart, per_element


def with_boost(name, columns, edges, *_):
    """It is given float64, which it would otherwise convert to within the timed call."""
    values, weights = (column.astype(np.float64) for column in columns)
    axis = bh.axis.Regular(100, 0, 200) if name.endswith("regular") else bh.axis.Variable(edges)

    def fill(threads):
        return bh.Histogram(axis, storage=bh.storage.Weight()).fill(values, weight=weights, threads=threads)

    runs = [lambda: fill(None), lambda: fill(numba.get_num_threads())]
    return fastest(runs), lambda filled: np.concatenate([filled.values(flow=True), filled.variances(flow=True)])


PEERS = {"Numba": with_numba, "Awkward": with_awkward, "boost-histogram": with_boost}


def serve():
    runs = {}
    for line in sys.stdin:
        request = json.loads(line)
        by = request.get("by")
        if request["action"] == "prepare":
            columns = [np.load(path) for path in request["inputs"]]
            settings = np.array(request["edges"]), np.array(request["scaleFactors"], np.float32), request["cut"]
            runs[by], answer_in = PEERS[by](request["name"], columns, *settings)
            np.save(request["result"], answer_in(runs[by]()))
            answer = None
        elif request["action"] == "time":
            answer = [seconds(runs[by]) for _ in range(request["count"])]
        else:
            answer = f"Numba {numba.__version__} on {numba.get_num_threads()} threads, Awkward {ak.__version__}, boost-histogram {bh.__version__}"
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    serve()
