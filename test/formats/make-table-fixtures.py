"""Writes fixtures/tables from simulated events. Needs pyarrow, Awkward and uproot.

Each file is read back by pyarrow or uproot, and what that gives goes into expected.json.gz. The files named root-*.root
are written by ROOT itself, so run make_root_fixtures.C first.
"""

import gzip
import json
from pathlib import Path

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import uproot

FOLDER = Path(__file__).parent / "fixtures" / "tables"
ROWS = 150
INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
rng = np.random.default_rng(11)
expected = {}


def numbers(dtype, count):
    """Few distinct values, the extremes among them, so that files stay small."""
    if dtype == "bool":
        return rng.random(count) < 0.4
    if dtype.startswith("float"):
        return np.round(rng.exponential(30, count), 1).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.choice(np.array([limits.min, limits.max, 0, 1, 77, limits.max // 3], dtype), count)


def nulls(count):
    return rng.random(count) < 0.2


jets = rng.poisson(3, ROWS)
offsets = np.r_[0, np.cumsum(jets)].astype("int32")
N = offsets[-1]


def lists(values, **options):
    return pa.ListArray.from_arrays(offsets, values, **options)


muons = np.r_[0, np.cumsum(rng.poisson(1, ROWS))]
muon = {name: numbers(dtype, muons[-1]) for name, dtype in [("pt", "float32"), ("charge", "int32"), ("tight", "bool")]}
table = pa.table(
    {
        # What cannot be read comes first, since all that follows must still be found.
        "label": [f"run {n % 3}" for n in range(ROWS)],
        "kind": pa.array(["a", "b"] * (ROWS // 2)).dictionary_encode(),
        "tracks": [[[1.0], []]] * ROWS,
        "tags": pa.array([[("k", 1)]] * ROWS, pa.map_(pa.string(), pa.int8())),
        "price": pa.array([1] * ROWS, pa.decimal128(9, 2)),
        **{dtype: numbers(dtype, ROWS) for dtype in [*INTEGERS, "float16", "float32", "float64", "bool"]},
        "when": pa.array(np.arange(ROWS) * 1000, pa.timestamp("ms")),
        "Jet_pt": lists(numbers("float32", N)),
        "Jet_eta": lists(numbers("float32", N)),
        "Jet_mass": lists(numbers("float64", N)),
        "Jet_id": lists(numbers("int64", N)),
        "Jet_btag": lists(pa.array(numbers("float32", N), mask=np.arange(N) % 50 + (np.arange(N) < 200) == 0)),
        "Muon": pa.LargeListArray.from_arrays(muons, pa.StructArray.from_arrays(muon.values(), list(muon))),
        "MET": pa.StructArray.from_arrays(
            [pa.array(numbers("float32", ROWS), mask=nulls(ROWS)), lists(numbers("uint8", N))],
            ["pt", "parts"],
            mask=pa.array(nulls(ROWS)),
        ),
        "gaps": pa.array(numbers("int64", ROWS), mask=nulls(ROWS)),
        "vertex": pa.FixedSizeListArray.from_arrays(numbers("float32", 3 * ROWS), 3),
        "holes": lists(pa.array(numbers("int16", N), mask=nulls(N)), mask=pa.array(nulls(ROWS))),
    }
)


def leaves(name, kind, rows, depth=0):
    """The columns within a field, as plain lists. Integers are text, since JSON would round them."""
    if pa.types.is_struct(kind):
        for field in kind:
            pick = lambda item: item and item[field.name]
            inner = [[*map(pick, row or [])] if depth else pick(row) for row in rows]
            yield from leaves(f"{name}_{field.name}", field.type, inner, depth)
    elif pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        if depth == 0:
            yield from leaves(name, kind.value_type, rows, 1)
    elif pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        spell = lambda value: None if value is None else float(value) if pa.types.is_floating(kind) else str(int(value))
        dtype = {"bool": "uint8", "halffloat": "float32", "float": "float32", "double": "float64"}.get(str(kind), str(kind))
        yield name.replace(".", "_"), {"dtype": dtype, "rows": [[*map(spell, row or [])] if depth else spell(row) for row in rows]}


def columns_of(read):
    columns = {}
    for name, column in zip(read.column_names, read.columns):
        column = column.cast(pa.int64()) if pa.types.is_timestamp(column.type) else column
        columns |= leaves(name, column.type, column.to_pylist())
    return columns


def write_parquet(file, columns=None, **options):
    pq.write_table(table.select(columns) if columns else table, FOLDER / file, write_statistics=False, store_schema=False, **options)
    expected[file] = columns_of(pq.read_table(FOLDER / file))


def write_arrow(file, compression=None):
    # Slices have offsets that do not start at 0, and bits that do not start a byte.
    whole = table.add_column(0, "view", pa.array(["a text that is too long to be inline"] * ROWS, pa.string_view()))
    is_stream = file.endswith("arrows")
    options = pa.ipc.IpcWriteOptions(compression=compression)
    with (pa.ipc.new_stream if is_stream else pa.ipc.new_file)(FOLDER / file, whole.schema, options=options) as writer:
        for start, length in [(3, 0), (3, 42), (45, 100)]:
            writer.write_batch(whole.to_batches()[0].slice(start, length))
    expected[file] = columns_of((pa.ipc.open_stream if is_stream else pa.ipc.open_file)(FOLDER / file).read_all())


FOLDER.mkdir(exist_ok=True)
SMALL_PAGES = {"data_page_size": 128, "write_batch_size": 40}
FEW = ["int32", "bool", "Jet_pt", "Jet_eta", "Jet_btag", "Muon", "holes"]
write_parquet("snappy.parquet")
write_parquet("zstd-v2.parquet", compression="zstd", data_page_version="2.0", use_dictionary=False, **SMALL_PAGES)
write_parquet("gzip-groups.parquet", FEW, compression="gzip", row_group_size=33, version="1.0", use_compliant_nested_type=False)
write_parquet("lz4-checksums.parquet", FEW, compression="lz4", write_page_checksum=True, dictionary_pagesize_limit=200, **SMALL_PAGES)
write_parquet("plain.parquet", FEW, compression="none", **SMALL_PAGES)
encodings = {name: "DELTA_BINARY_PACKED" for name in [*INTEGERS, "when", "gaps", "Jet_id.list.element"]}
encodings |= {name: "BYTE_STREAM_SPLIT" for name in ["float16", "float32", "float64", "Jet_btag.list.element"]}
write_parquet("encodings.parquet", [name.split(".")[0] for name in encodings], use_dictionary=False, column_encoding=encodings)
pq.write_table(table.select(["int8"]), FOLDER / "brotli.parquet", compression="brotli")
write_arrow("plain.arrow")
write_arrow("lz4.arrow", "lz4")
write_arrow("zstd.arrows", "zstd")

events = {
    "Jet": ak.zip({name: ak.unflatten(numbers(dtype, N), jets) for name, dtype in [("pt", "float32"), ("mass", "float64"), ("id", "int16"), ("ok", "bool")]}),
    "vertex": numbers("float32", 3 * ROWS).reshape(ROWS, 3),
    **{dtype: numbers(dtype, ROWS) for dtype in [*INTEGERS, "float64", "bool"]},
}
ak.to_parquet(ak.Array(events), FOLDER / "awkward.parquet")
expected["awkward.parquet"] = columns_of(ak.to_arrow_table(ak.from_parquet(FOLDER / "awkward.parquet"), extensionarray=False))

CODECS = {"zlib": uproot.ZLIB(1), "lzma": uproot.LZMA(1), "lz4": uproot.LZ4(1), "zstd": uproot.ZSTD(1)}
for name, codec in CODECS.items():
    chosen = events if name == "zlib" else {"Jet": events["Jet"]}
    with uproot.recreate(FOLDER / f"{name}.root", compression=codec) as file:
        file.mktree("Events", {key: ak.Array(values).type.content for key, values in chosen.items()})
        for part in [slice(0, 100), slice(100, None)]:
            file["Events"].extend({key: values[part] for key, values in chosen.items()})
with uproot.recreate(FOLDER / "ntuple.root") as file:
    file.mkrntuple("Events", {key: values[:100] for key, values in events.items()})
    file["Events"].extend({key: values[100:] for key, values in events.items()})

for path in FOLDER.glob("*.root"):
    with uproot.open(path) as file:
        if "Events" not in file:
            continue
        source, columns = file["Events"], {}
        is_tree = isinstance(source, uproot.TTree)
        for name in source.keys(recursive=is_tree):
            if (is_tree and source[name].branches) or name.split("/")[-1].startswith("unread"):
                continue
            if name.endswith(("fBits", "fUniqueID")):
                continue
            values = ak.to_arrow(source[name].array(), extensionarray=False)
            columns |= leaves(name.split("/")[-1].split("[")[0], values.type, values.to_pylist())
        expected[path.name] = columns

# Long and simple, for batches and workers: of each 100 rows the first four have 0 to 3 values, which count on up to 99.
r = np.arange(300_000) % 100
counts = np.where(r < 4, r, 0)
a = ak.unflatten((np.arange(counts.sum()) % 100).astype("f4"), counts)
long = ak.to_arrow_table(ak.Array({"r": r.astype("f8"), "a": a, "b": 2 * a}), extensionarray=False)
long = long.append_column("odd", pa.array(r % 2 == 1, mask=r == 7))
pq.write_table(long, FOLDER / "long.parquet", row_group_size=50_000, compression="zstd")
with gzip.GzipFile(FOLDER / "long.arrow.gz", "wb", mtime=0) as file, pa.ipc.new_file(file, long.schema) as writer:
    writer.write_table(long)
with pa.ipc.new_file(FOLDER / "long-lz4.arrow", long.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
    writer.write_table(long.slice(0, 20_000))

with gzip.GzipFile(FOLDER / "expected.json.gz", "wb", mtime=0) as file:
    file.write(json.dumps(dict(sorted(expected.items()))).encode())
