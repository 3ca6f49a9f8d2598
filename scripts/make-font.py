"""Writes src/plot/glyphs.ts, the outlines that pictures are lettered with.

    pip install fonttools
    python scripts/make-font.py Inter-Regular.otf && npx biome format --write src/plot

The font is Inter 4.0 beta 7, from Debian's fonts-inter.
"""

import json
import math
import sys
from pathlib import Path

from fontTools.pens.basePen import BasePen
from fontTools.ttLib import TTFont

CAP_HEIGHT = 330
ORIGIN = 400
DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
CHARACTERS = [
    *map(chr, [*range(0x20, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]),
    *"ΓΔΘΛΞΠΣΦΨΩαβγδεζηθικλμνξοπρστυφχψω",
    *"⁰⁴⁵⁶⁷⁸⁹⁺⁻₀₁₂₃₄−–—‘’“”…‰√∞∂≈≠≤≥←→",
]
PLOT = Path(__file__).parent.parent / "src" / "plot"


class PolygonPen(BasePen):
    """Flattens curves to within about a twentieth of a pixel at the sizes drawn."""

    def __init__(self, glyphs, scale):
        super().__init__(glyphs)
        self.scale = scale
        self.polygons = []

    def _moveTo(self, point):
        self.polygons.append([point])

    def _lineTo(self, point):
        self.polygons[-1].append(point)

    def _curveToOne(self, b, c, d):
        a = self._getCurrentPoint()
        steps = max(1, round(math.sqrt(math.dist(a, d) * self.scale) / 3.2))
        for step in range(1, steps + 1):
            t, s = step / steps, 1 - step / steps
            weights = (s**3, 3 * s * s * t, 3 * s * t * t, t**3)
            self._lineTo([sum(w * p[axis] for w, p in zip(weights, (a, b, c, d))) for axis in (0, 1)])


def pack(number):
    high, low = divmod(round(number) + ORIGIN, 36)
    assert high >= 0
    return DIGITS[high] + DIGITS[low]


font = TTFont(sys.argv[1])
glyphs, names = font.getGlyphSet(), font.getBestCmap()
scale = CAP_HEIGHT / font["OS/2"].sCapHeight
rows = []
for character in CHARACTERS:
    glyph = glyphs[names[ord(character)]]
    pen = PolygonPen(glyphs, scale)
    glyph.draw(pen)
    polygons = ["".join(pack(x * scale) + pack(y * scale) for x, y in each) for each in pen.polygons]
    outline = " ".join([pack(glyph.width * scale), *polygons])
    rows.append(f'  [{json.dumps(character, ensure_ascii=False)}, "{outline}"],\n')

licence = (PLOT / "FONT-LICENSE.txt").read_text(encoding="utf-8")
(PLOT / "glyphs.ts").write_text(
    "/*! Outlines derived from the typeface Inter.\n\n"
    f"{licence}*/\n"
    "// Written by scripts/make-font.py.\n\n"
    f"export const CAP_HEIGHT = {CAP_HEIGHT};\n\n"
    "/** Each number is two digits of base 36, less this. */\n"
    f"export const ORIGIN = {ORIGIN};\n\n"
    "/** A character's advance, then its polygons as x and y in turn, with spaces between. */\n"
    f"export const GLYPHS: ReadonlyMap<string, string> = new Map([\n{''.join(rows)}]);\n",
    encoding="utf-8",
)
