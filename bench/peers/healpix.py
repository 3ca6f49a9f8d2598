"""The peers of the HEALPix benchmark. Reads one JSON request a line, and answers each with one line."""

import json
import sys
import time

import healpy as hp
import numba
import numpy as np
import torch

calls = {}


@numba.njit(parallel=True)
def copy(source, target):
    for n in numba.prange(source.size):
        target[n] = source[n]


def gather(x, first, diagonal, second, faces_first):
    """One gather for every cell, then the few means on the diagonals."""
    (face, pixel), (other_face, other_pixel), (at_face, at_cell) = first, second, diagonal
    if faces_first:
        channels = torch.arange(x.shape[2])[None, :, None]
        y = x[:, face[:, None, :], channels, pixel[:, None, :]]
        y[:, at_face, :, at_cell] = (y[:, at_face, :, at_cell] + x[:, other_face, :, other_pixel]) / 2
    else:
        y = x[:, face, pixel]
        y[:, at_face, at_cell] = (y[:, at_face, at_cell] + x[:, other_face, other_pixel]) / 2
    return y


def pad(shape, size, layout, table=None):
    calls.clear()
    pieces = -(-4 * size // 2**27)
    source, target = np.ones(size // pieces, np.float32), np.zeros(size // pieces, np.float32)
    calls["Numba copy"] = lambda: [copy(source, target) for _ in range(pieces)]
    if table:
        # The padded indices and their squares give back both pixels of each mean.
        mean, square = (np.load(table)[name].reshape(12, -1) for name in ("mean", "square"))
        spread = np.sqrt(square - mean**2)
        faces_first, pixels = layout == "channels-first", shape[3] ** 2
        where = np.nonzero(spread)
        first, second = (
            tuple(map(torch.from_numpy, np.divmod(np.rint(index).astype(np.int64), pixels)))
            for index in (mean - spread, (mean + spread)[where])
        )
        indices = first, tuple(map(torch.from_numpy, where)), second, faces_first
        ramp = torch.arange(12 * pixels, dtype=torch.float32).reshape(1, 12, pixels)
        x = (ramp[:, :, None] if faces_first else ramp[..., None]).repeat(
            (1, 1, shape[2], 1) if faces_first else (1, 1, 1, shape[4])
        )
        for by, function in [("PyTorch eager", gather), ("PyTorch compiled", torch.compile(gather, dynamic=False))]:
            y = function(x, *indices)
            np.testing.assert_array_equal(y[0, :, -1] if faces_first else y[0, ..., -1], mean)
            calls[by] = lambda function=function: function(x, *indices)
    calls["Numba copy"]()
    return list(calls)


def lookup(name, map, others):
    calls.clear()
    values, arrays = np.load(map), np.load(others)
    lon, lat, nside = arrays["lon"], arrays["lat"], hp.get_nside(values)
    operation, order = name.split(", ")
    nest = order == "NEST"
    calls["healpy"] = {
        "reorder": lambda: hp.reorder(values, n2r=nest, r2n=not nest),
        "udGrade to a quarter": lambda: hp.ud_grade(values, nside // 4, order_in=order),
        "ang2pix": lambda: hp.ang2pix(nside, lon, lat, nest=nest, lonlat=True),
        "interpolate": lambda: hp.get_interp_val(values, lon, lat, nest=nest, lonlat=True),
    }[operation]
    # A point on the edge of a pixel may go to either side.
    differences = np.count_nonzero(np.abs(calls["healpy"]() - arrays["ours"]) > 1e-5)
    assert differences <= (3 if operation == "ang2pix" else 0), f"{differences} answers of {name} differ"


def timings(by, count):
    seconds = []
    for _ in range(count):
        start = time.perf_counter()
        calls[by]()
        seconds.append(time.perf_counter() - start)
    return seconds


def versions():
    return f"healpy {hp.__version__}, Numba {numba.__version__}, PyTorch {torch.__version__}"


for line in sys.stdin:
    request = json.loads(line)
    action = {"pad": pad, "lookup": lookup, "time": timings, "versions": versions}[request.pop("action")]
    print(json.dumps(action(**request)), flush=True)
