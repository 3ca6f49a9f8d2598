// Writes samples/events.parquet, with pyarrow from conda-forge. Run it after a build.
import { execFileSync } from "node:child_process";
import { pythonForEvents } from "../bench/python.mjs";
import { simulateEvents } from "../dist/bench/events.js";

const WRITE = `
import json, sys
import numpy as np, pyarrow as pa, pyarrow.parquet as pq

def column(name, content, offsets):
    values = np.array(content, np.int8 if name.endswith("charge") else np.float32)
    if values.dtype == np.float32:
        values.view(np.uint32)[:] &= 0xFFFFF800  # Short significands, as in NanoAOD.
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), values) if offsets else pa.array(values)

table = pa.table({name: column(name, *parts) for name, parts in json.load(sys.stdin).items()})
pq.write_table(table, "samples/events.parquet", compression="gzip", use_dictionary=False, use_byte_stream_split=True, row_group_size=2000)
`;

const columns = Object.entries(simulateEvents(4000)).map(([name, column]) => [
  name,
  [[...(column.content ?? column)], column.offsets ? [...column.offsets] : null],
]);
const python = pythonForEvents();
execFileSync(python, ["-c", WRITE], { input: JSON.stringify(Object.fromEntries(columns)) });
