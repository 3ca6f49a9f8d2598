"""Reads the FITS files that nearfield wrote into a folder with healpy, then writes some for nearfield to read."""

import sys

import healpy as hp
import numpy as np

folder = sys.argv[1]
ramp = np.arange(3072)

maps, header = hp.read_map(f"{folder}/ours.fits.gz", field=None, nest=None, h=True, dtype=None)
np.testing.assert_array_equal(maps, [ramp / 2, 20 * ramp])
assert [dict(header)[key] for key in ("ORDERING", "COORDSYS", "TUNIT1")] == ["NESTED", "G", "K"]
np.testing.assert_array_equal(hp.read_map(f"{folder}/ours.fits.gz"), hp.reorder(ramp / 2, n2r=True))
part = hp.read_map(f"{folder}/ours-partial.fits")
assert part[[40, 3]].tolist() == [7, 8] and hp.mask_bad(part).sum() == 46

hp.write_map(f"{folder}/whole.fits.gz", [ramp, -ramp], nest=True, dtype=[np.float64, np.int16], coord="C", column_names=["A", "B"])
hp.write_map(f"{folder}/partial.fits", np.where(ramp % 5, hp.UNSEEN, ramp), partial=True, dtype=np.float32)
np.random.seed(1)
sky = hp.synfast(1 / (1 + np.arange(97.0)) ** 2, 64, lmax=96)
hp.write_map(f"{folder}/sky.fits", [sky, hp.smoothing(sky, fwhm=np.radians(4)), hp.smoothing(sky, fwhm=np.radians(20))], fits_IDL=False)
