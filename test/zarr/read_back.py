"""Reads the stores named on standard input with zarr-python or xarray, and prints what they hold as JSON."""

import json
import sys
import warnings

import numpy as np
import xarray
import zarr

warnings.simplefilter("ignore")
zarr.config.set({"array.rectilinear_chunks": True})


def listed(values):
    values = np.asarray(values)
    flat = values.ravel()
    if flat.dtype.kind == "c":
        flat = flat.view(flat.real.dtype)
    if flat.dtype.kind in "OTUS":
        return [each.decode() if isinstance(each, bytes) else str(each) for each in flat]
    flat = flat.astype("int64" if flat.dtype.kind in "mM" else "float64")
    return [None if each != each else each for each in flat.tolist()]


def read_array(path):
    array = zarr.open_array(zarr.storage.ZipStore(path) if path.endswith(".zip") else path, mode="r")
    return {"shape": array.shape, "values": listed(array[...])}


def read_dataset(path):
    dataset = xarray.open_zarr(path, chunks=None, consolidated=True)
    return {
        name: {
            "dims": each.dims,
            "units": each.attrs.get("units"),
            "values": listed(each.values.astype("datetime64[s]").astype(str) if each.dtype.kind == "M" else each.values),
        }
        for name, each in dataset.variables.items()
    }


request = json.load(sys.stdin)
print(json.dumps([{"array": read_array, "dataset": read_dataset}[request["as"]](path) for path in request["paths"]]))
