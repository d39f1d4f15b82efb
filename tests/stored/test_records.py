"""Results with the records that a released lfsr wrote. Never write them again.

`v1-records/source` is 2x2 views of 10-bit noise. `JOBS` has the command that made each result.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
from support import snapshot

from lfsr_cli import read, upscale

BICUBIC = ["upscale", "source", "-m", "bicubic", "-s", 2]
JOBS = {
    "folder": BICUBIC,
    "mosaic.png": ["convert", "source", "--to", "lenslet"],
    "array.mat": ["convert", "source"],
    "large.mat": [*BICUBIC, "--orientation", "mirrored", "--crop", "0,0,6,4"],
}


@pytest.fixture(autouse=True)
def samples(tmp_path):
    shutil.copytree(Path(__file__).with_name("v1-records"), tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("result", JOBS)
def test_a_version_1_result_is_skipped_by_its_own_job_only(lfsr, result):
    before = snapshot(Path())
    job = [*JOBS[result], "-o", result, "--skip-existing"]
    assert lfsr(*job, "--json").ok().json[0]["status"] == "skipped"
    lfsr(*job, "--bits", 8).refused(result, "bits None, not 8")
    assert snapshot(Path()) == before


@pytest.mark.parametrize("result", ["mosaic.png", "array.mat"])
def test_a_version_1_record_gives_back_the_grid_and_the_depth(lfsr, result):
    lfsr("convert", result, "-o", "back", "--to", "views", "--format", "ppm").ok()
    assert read("back").peak == 1023
    np.testing.assert_array_equal(read("back").views, read("source").views)


@pytest.mark.parametrize(("result", "crop"), [("folder", None), ("large.mat", (0, 0, 6, 4))])
def test_a_version_1_enlargement_is_read_and_knows_its_scale(lfsr, result, crop):
    expected = upscale(read("source", crop=crop), 2, "bicubic").views
    np.testing.assert_allclose(read(result).views, expected, atol=1)
    lfsr("eval", "source", "--result", result, "-s", 4).refused("enlarged x2, not x4")
