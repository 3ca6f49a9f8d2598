"""Writes the simulated tables in fixtures/tables that are laid out as older libraries did. Needs pyarrow and NumPy.

pyarrow reads each back: x counts from 1, and y is ten times x.
"""

import struct
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

FOLDER = Path(__file__).parent / "fixtures" / "tables"
x = np.arange(1.0, 4.0)
kinds, children = pa.array([0, 1, 0], pa.int8()), [pa.array([7, 8, 9]), pa.array([0.25, 0.5, 0.75])]
sparse = pa.UnionArray.from_sparse(kinds, children)
dense = pa.UnionArray.from_dense(kinds, pa.array([0, 0, 1], pa.int32()), children)
mixed = pa.table(
    {
        "sparse": sparse,
        "x": x,
        "dense": dense,
        "runs": pa.RunEndEncodedArray.from_arrays([2, 3], [5.0, 6.0]),
        "nested": pa.ListArray.from_arrays([0, 1, 1, 3], sparse),
        "y": 10 * x,
    }
)
for name, options in {
    "unions.arrow": {},
    "unions-v4.arrow": {"metadata_version": pa.ipc.MetadataVersion.V4},
    "unions-0.14.arrows": {"metadata_version": pa.ipc.MetadataVersion.V4, "use_legacy_format": True},
}.items():
    new, read = (pa.ipc.new_stream, pa.ipc.open_stream) if name.endswith("s") else (pa.ipc.new_file, pa.ipc.open_file)
    with new(FOLDER / name, mixed.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(mixed)
    assert read(FOLDER / name).read_all().select(["x", "y"]) == mixed.select(["x", "y"])


def thrift(fields):
    """A struct in Thrift's compact protocol. Integers are i32, and those in a tuple i64."""

    def number(n):
        return bytes([n]) if n < 128 else bytes([n % 128 + 128]) + number(n // 128)

    def spell(value):
        if isinstance(value, dict):
            return 12, thrift(value)
        if isinstance(value, list):
            items = [spell(item) for item in value]
            return 9, bytes([16 * len(items) + items[0][0]]) + b"".join(body for _, body in items)
        if isinstance(value, str):
            return 8, number(len(value)) + value.encode()
        return (6, number(2 * value[0])) if isinstance(value, tuple) else (5, number(2 * value))

    out, last = b"", 0
    for field, value in fields.items():
        kind, body = spell(value)
        out, last = out + bytes([16 * (field - last) + kind]) + body, field
    return out + b"\0"


def block(raw):
    return pa.compress(raw, "lz4_raw", asbytes=True)


def frame(raw):
    return struct.pack(">II", len(raw), len(block(raw))) + block(raw)


# pyarrow no longer writes codec 5. Here x has two of Hadoop's frames, and y a bare block.
ROWS = 40
x = np.arange(1.0, ROWS + 1)
body, chunks = b"PAR1", []
for name, packed in {"x": frame(x[:25].tobytes()) + frame(x[25:].tobytes()), "y": block((10 * x).tobytes())}.items():
    page = thrift({1: 0, 2: 8 * ROWS, 3: len(packed), 5: {1: ROWS, 2: 0, 3: 3, 4: 3}}) + packed
    sizes = {5: (ROWS,), 6: (len(page) - len(packed) + 8 * ROWS,), 7: (len(page),), 9: (len(body),)}
    chunks.append({2: (len(body),), 3: {1: 5, 2: [0], 3: [name], 4: 5, **sizes}})
    body += page
schema = [{4: "schema", 5: 2}, {1: 5, 3: 0, 4: "x"}, {1: 5, 3: 0, 4: "y"}]
footer = thrift({1: 1, 2: schema, 3: (ROWS,), 4: [{1: chunks, 2: (len(body),), 3: (ROWS,)}]})
path = FOLDER / "hadoop-lz4.parquet"
path.write_bytes(body + footer + struct.pack("<I", len(footer)) + b"PAR1")
assert pq.read_table(path).to_pydict() == {"x": list(x), "y": list(10 * x)}
