"""Writes fixtures/points/systems.json with what pyproj says of some coordinate systems, and simulated clouds in two."""

import json
from pathlib import Path

import laspy
import numpy as np
from laspy.vlrs.known import WktCoordinateSystemVlr
from laspy.vlrs.vlrlist import VLRList
from pyproj import CRS, Transformer

FOLDER = Path(__file__).parent / "fixtures" / "points"
CODES = ["2991+6360", "2992+5703", "2991+5702", "32615", "32616", "32715", "26915", "26715", "4979", "4978"]
DIALECTS = ["WKT1_GDAL", "WKT1_ESRI", "WKT2_2019"]


def texts(crs):
    # WKT 1 as GDAL writes it has no third axis, and Esri's no geocentric systems.
    skipped = {4979: "WKT1_GDAL", 4978: "WKT1_ESRI"}.get(crs.to_epsg())
    return [crs.to_wkt(dialect) for dialect in DIALECTS if dialect != skipped]


places = np.array([[-123.07, 44.05, 120], [-123.0701, 44.0502, 135]])
centred = np.array(Transformer.from_crs(4979, 4978, always_xy=True).transform(*places.T)).T
systems = {code: texts(CRS(f"EPSG:{code}")) for code in CODES}
pair = {"places": places.tolist(), "metres": float(np.linalg.norm(centred[0] - centred[1]))}
(FOLDER / "systems.json").write_text(json.dumps({"systems": systems, "pair": pair}, indent=2) + "\n")

# Heights of 0 and 12 metres in feet, with the text after the points; and the same system as keys.
for file, version, point_format in [("heights-in-feet.las", "1.4", 6), ("keys.las", "1.2", 1)]:
    las = laspy.create(point_format=point_format, file_version=version)
    las.header.scales = [0.001, 0.001, 1e-6]
    if version == "1.4":
        las.header.global_encoding.wkt = True
        las.evlrs = VLRList([WktCoordinateSystemVlr(systems["2991+6360"][0])])
        las.x, las.y, las.z = np.array([[0, 0, 0], [3, 4, 12 * 3937 / 1200]]).T
    else:
        las.header.add_crs(CRS(2992))
        las.x, las.y, las.z = np.array([[3, 4, 11]]).T / 0.3048
    las.write(FOLDER / file)
