"""Writes the files in fixtures/ with NumPy: python test/formats/make-fixtures.py"""

import lzma
import zipfile
from itertools import accumulate
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent / "fixtures"
counting = np.arange(24).reshape(2, 3, 4)

# Every type in each byte order and layout. The values count from 0 in C order.
np.savez_compressed(
    FOLDER / "layouts.npz",
    **{
        f"{name} {endian} {order}": np.array(counting, np.dtype(name).newbyteorder(mark), order=order)
        for name in "int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64".split()
        for endian, mark in (("little", "<"), ("big", ">"))
        for order in "CF"
    },
)

np.savez_compressed(
    FOLDER / "edges.npz",
    scalar=np.float64(2.5),
    empty=np.zeros((0, 3), np.float32),
    mask=np.array([True, False, True]),
    halves=np.array([-0.0, 2.0**-24, 2.0**-14, 1 / 3, 65504, -np.inf, np.nan], np.float16),
    longs=np.array([-(2**63), 2**63 - 1], ">i8"),
    tiles=np.asfortranarray(np.arange(65 * 2 * 3 * 67).astype(np.uint8).reshape(65, 2, 1, 3, 67)),
)

grid = np.array([[1.5, -2, 3], [4, 5e-7, 6e20]])
np.savez(FOLDER / "mixed.npz", grid=grid, units="kelvin", **{"__proto__": np.arange(2.0), "é": np.ones(1)})
np.savetxt(FOLDER / "savetxt.txt", grid, header="a b c")

for version in (1, 2, 3):
    with open(FOLDER / f"version{version}.npy", "wb") as file:
        np.lib.format.write_array(file, grid, (version, 0))

for name, dtype in dict(complex=complex, structured="f4,i4", object=object, strings="U2", datetime="M8[s]").items():
    np.save(FOLDER / f"{name}.npy", np.zeros(1, dtype))

# With no threshold, Python writes the zip64 records that it otherwise keeps for files past 2 GiB.
zipfile.ZIP64_LIMIT = 0
np.savez_compressed(FOLDER / "zip64.npz", first=grid, second=grid.T)

# For the portable LZMA decoder: two chunks, with settings that are not the usual ones. The noise is helpers.ts's seeded(1).
pattern = lambda length, period: bytes((n % period) * (1 + (n >> 16)) & 255 for n in range(length))
states = accumulate(range(3000), lambda state, _: (state * 1664525 + 1013904223) % 2**32, initial=1)
noise = bytes(state >> 24 for state in states)[1:]
settings = [{"id": lzma.FILTER_LZMA2, "lc": 2, "lp": 1, "pb": 1}]
contents = pattern(2**21 + 9, 251) + noise + pattern(5000, 7)
(FOLDER / "chunks.xz").write_bytes(lzma.compress(contents, check=lzma.CHECK_CRC32, filters=settings))
