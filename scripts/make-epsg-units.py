"""Writes src/formats/points/crs/epsg.ts from the EPSG dataset in PROJ. Needs pyproj. Format the result with Biome."""

import json
import sqlite3
from itertools import groupby
from pathlib import Path

import pyproj

database = sqlite3.connect(f"{pyproj.datadir.get_data_dir()}/proj.db")


def systems(table, *more):
    return database.execute(
        f"""select cast(c.code as int), cast(a.uom_code as int) {"".join(f", {column}" for column in more)}
        from {table} c join axis a on a.coordinate_system_code = c.coordinate_system_code
        and a.coordinate_system_auth_name = 'EPSG' and a.coordinate_system_order = 1
        where c.auth_name = 'EPSG' order by 1"""
    ).fetchall()


def runs(codes):
    groups = [[code for _, code in run] for _, run in groupby(enumerate(codes), lambda pair: pair[1] - pair[0])]
    return " ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in groups)


METRE = 9001
units = database.execute(
    """select cast(code as int), name, conv_factor from unit_of_measure
    where auth_name = 'EPSG' and type = 'length' and cast(code as int) between 9001 and 9301 order by 1"""
)
projected = [row for row in systems("projected_crs") if row[1] != METRE]
vertical = systems("vertical_crs", "c.datum_code", "a.orientation")
in_metres = {(datum, way): code for code, unit, datum, way in reversed(vertical) if unit == METRE}
tables = [
    ("The name and metres of each unit of length.", "LENGTHS", "readonly [string, number]",
     {code: [name, size] for code, name, size in units}),
    ("By unit, the projected systems that are not in metres.", "PROJECTED_IN", "string",
     {unit: runs(code for code, own in projected if own == unit) for unit in sorted({unit for _, unit in projected})}),
    ("For each vertical system that is not in metres, its unit and the same system in metres, if there is one.",
     "VERTICAL_IN", "readonly [unit: number, inMetres: number]",
     {code: [unit, in_metres.get((datum, way), code)] for code, unit, datum, way in vertical if unit != METRE}),
]
version = pyproj.database.get_database_metadata("EPSG.VERSION")
text = f"// Written by scripts/make-epsg-units.py, from IOGP's EPSG Geodetic Parameter Dataset {version}.\n"
for comment, name, entry, table in tables:
    text += f"\n/** {comment} */\nexport const {name}: Readonly<Record<number, {entry}>> = {json.dumps(table)};\n"
(Path(__file__).parent.parent / "src/formats/points/crs/epsg.ts").write_text(text)
