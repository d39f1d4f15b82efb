"""Results with the records that a released lfsr wrote. Never write them again.

`vN-records/source` is 2x2 views of 10-bit noise. `JOBS` has the command that made each result.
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


@pytest.fixture(autouse=True, params=[1, 2])
def version(request, tmp_path):
    samples = Path(__file__).with_name(f"v{request.param}-records")
    shutil.copytree(samples, tmp_path, dirs_exist_ok=True)
    return request.param


@pytest.mark.parametrize("result", JOBS)
def test_a_stored_result_is_skipped_by_its_own_job_only(lfsr, result):
    before = snapshot(Path())
    job = [*JOBS[result], "-o", result, "--skip-existing"]
    assert lfsr(*job, "--json").ok().json[0]["status"] == "skipped"
    lfsr(*job, "--bits", 8).refused(result, "bits None, not 8")
    assert snapshot(Path()) == before


@pytest.mark.parametrize("result", ["mosaic.png", "array.mat"])
def test_a_stored_record_gives_back_the_grid_and_the_depth(lfsr, result):
    lfsr("convert", result, "-o", "back", "--to", "views", "--format", "ppm").ok()
    assert read("back").peak == 1023
    np.testing.assert_array_equal(read("back").views, read("source").views)


@pytest.mark.parametrize(("result", "crop"), [("folder", None), ("large.mat", (0, 0, 6, 4))])
def test_a_stored_enlargement_is_read_and_knows_its_scale(lfsr, result, crop):
    expected = upscale(read("source", crop=crop), 2, "bicubic").views
    np.testing.assert_allclose(read(result).views, expected, atol=1)
    lfsr("eval", "source", "--result", result, "-s", 4).refused("enlarged x2, not x4")


def test_parameters_count_as_input_from_version_2(lfsr, version):
    Path("source/parameters.cfg").write_text("[meta]\nscene = noise\n")
    outcome = lfsr(*JOBS["folder"], "-o", "folder", "--skip-existing", "--json")
    assert outcome.json[0]["status"] == {1: "skipped", 2: "failed"}[version]


def test_replacing_an_array_file_leaves_no_record_beside_it(lfsr):
    lfsr(*JOBS["large.mat"], "-o", "array.mat", "--overwrite").ok()
    assert not list(Path().glob(".array.mat*"))
