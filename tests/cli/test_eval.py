import csv
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.io import savemat
from support import SHARED, drawn, needs_shared, save_views, tiled

from lfsr_cli import LightField, read, write
from lfsr_cli.evaluation.metrics import psnr
from lfsr_cli.imaging import resize

VIEWS = drawn(1, (7, 7), (66, 71))
TRUTH = LightField(VIEWS[1:6, 1:6, :64, :68]).luma()
FIGURES = ("psnr", "ssim", "ssim_paper")
REFERENCE = {
    4: {
        "bicycle": (25.367, 0.6676, 0.8027),
        "buddha": (32.810, 0.8527, 0.9323),
        "monasRoom": (32.037, 0.8515, 0.9340),
    },
    2: {
        "bicycle": (29.531, 0.8567, 0.9165),
        "buddha": (37.464, 0.9483, 0.9751),
        "monasRoom": (37.465, 0.9547, 0.9799),
    },
}


@pytest.fixture
def truth(tmp_path):
    return save_views(tmp_path / "set" / "truth", VIEWS)


def bicubic_psnr(scale):
    return psnr(resize.enlarge(resize.shrink(TRUTH, scale), scale), TRUTH).mean()


@needs_shared
@pytest.mark.parametrize("scale", REFERENCE)
def test_bicubic_gives_the_reference_figures(lfsr, scale):
    sets = [SHARED / "lightfields/test" / name for name in ("HCInew", "HCIold")]
    scores = lfsr("eval", *sets, "-m", "bicubic", "-s", scale, "--json").ok().json
    assert [score["scene"] for score in scores] == list(REFERENCE[scale])
    for score, expected in zip(scores, REFERENCE[scale].values(), strict=True):
        for name, value, tolerance in zip(FIGURES, expected, (0.005, 0.0005, 0.0005), strict=True):
            assert score[name] == pytest.approx(value, abs=tolerance)


def test_every_form_of_the_truth_gives_the_same_figures(lfsr, truth):
    Path("sets/EPFL/test").mkdir(parents=True)
    savemat("sets/EPFL/test/Bikes.mat", {"LF": VIEWS / 255})
    with h5py.File("pair.h5", "w") as file:
        file["Lr_SAI_y"], file["Hr_SAI_y"] = tiled(resize.shrink(TRUTH, 2)).T, tiled(TRUTH).T
    scores = lfsr("eval", truth, "sets", "-s", 2, "-m", "bicubic", "--json").ok().json
    scores += lfsr("eval", "pair.h5", "-m", "bicubic", "--json").ok().json
    assert (scores[1]["dataset"], scores[1]["scene"]) == ("EPFL", "Bikes")
    for score in scores:
        assert (score["scale"], score["psnr"]) == (2, pytest.approx(bicubic_psnr(2), abs=1e-4))
        assert score["ssim"] == pytest.approx(scores[0]["ssim"], abs=1e-5)
    lfsr("eval", "pair.h5", "-s", 4, "-m", "bicubic").refused("x2, not x4")


def test_the_table_has_means_and_bicubic_beside_the_model(lfsr, truth):
    out = lfsr("eval", truth.parent).ok().out
    assert re.search(rf"set mean +bicubic +x4 +{bicubic_psnr(4):.2f} +\+0.00", out)
    assert re.search(r"truth +dpt-lite +x4 +[\d.]+ +\+[1-9]", out)


def test_downscale_upscale_and_result_agree_with_plain_eval(lfsr, truth):
    lfsr("downscale", truth, "-s", 4, "-o", "small").ok()
    assert (read("small").bits, read("small").views.shape) == (16, (5, 5, 16, 17, 3))
    lfsr("upscale", "small", "--to", "lenslet", "-o", "large.png").ok()
    model, result = (
        lfsr("eval", truth, "-m", "dpt-lite", "--result", "large.png", "--json").ok().json
    )
    assert result["psnr"] == pytest.approx(model["psnr"], abs=0.05)
    assert result["bicubic_psnr"] == pytest.approx(bicubic_psnr(4))


def test_an_identical_result_is_valid_json_and_mismatches_give_both_sizes(lfsr, truth):
    [score] = lfsr("eval", truth, "--result", truth, "--json").ok().json
    assert (score["psnr"], score["ssim"], score["epi_psnr"]) == (100, pytest.approx(1), 100)
    write(LightField(VIEWS[:, :, :60]), "short.npy")
    lfsr("eval", truth, "--result", "short.npy").refused("short.npy", "71x60", "71x66")
    write(LightField(VIEWS[:6, :6]), "few.npy")
    lfsr("eval", truth, "--result", "few.npy").refused("6x6", "7x7")


def test_a_folder_of_results_pairs_by_name(lfsr, tmp_path):
    for seed, name in enumerate("ab"):
        save_views(tmp_path / "truth" / name, drawn(seed))
        write(LightField(drawn(seed)), f"results/{name}.mat")
    scores = lfsr("eval", "truth", "--result", "results", "--json").ok().json
    assert [(score["scene"], score["psnr"]) for score in scores] == [("a", 100), ("b", 100)]


def test_as_published_keeps_the_stored_orientation(lfsr, tmp_path):
    save_views(tmp_path / "mirrored", VIEWS[::-1])

    def score(*flags):
        return lfsr("eval", "mirrored", "--json", *flags).ok().json[0]["psnr"]

    assert score("--as-published") < score() - 0.5


def test_views_degrade_and_the_threshold(lfsr, truth):
    [score] = lfsr("eval", truth, "-m", "bicubic", "--views", 7, "--json").ok().json
    assert np.shape(score["view_psnr"]) == (7, 7)
    least = bicubic_psnr(4) - 0.01
    lfsr("eval", truth, "-m", "bicubic", "--min-psnr", least).ok()
    lfsr("eval", truth, "-m", "bicubic", "--min-psnr", least, "--degrade", "noise").refused(
        "below", status=3
    )


def test_names_stay_text_in_the_table_csv_and_page(lfsr, tmp_path):
    name = '=1+1,"<img src=x>[bold]'
    save_views(tmp_path / name, VIEWS)
    outcome = lfsr("eval", name, "-m", "bicubic", "--csv", "a.csv", "--report", "a.html").ok()
    assert name in outcome.out
    [row] = csv.DictReader(Path("a.csv").read_text().splitlines())
    assert (row["scene"], float(row["psnr"])) == (f"'{name}", pytest.approx(bicubic_psnr(4)))
    page = Path("a.html").read_text()
    assert "&lt;img src=x&gt;" in page
    assert re.findall(r'<img [^>]*src="?(.....)', page) == ["data:"] * 6
    lfsr("eval", name, "-m", "bicubic", "--csv", "a.csv").refused("--overwrite")
    lfsr("eval", name, "-m", "bicubic", "--csv", f"{name}/view_00_00.png", "--overwrite").refused(
        "is an input"
    )


def test_a_data_sets_training_half_is_not_scored(lfsr):
    for name in ("test/a", "training/b"):
        write(LightField(VIEWS), f"sets/EPFL/{name}.mat")
    for root, scene in (("sets", "a"), ("sets/EPFL/training", "b")):
        assert [s["scene"] for s in lfsr("eval", root, "-m", "bicubic", "--json").json] == [scene]


def test_our_own_result_sets_the_scale(lfsr, truth):
    lfsr("downscale", truth, "-s", 2, "-o", "small").ok()
    lfsr("upscale", "small", "-s", 2, "-m", "bicubic", "-o", "large").ok()
    [score] = lfsr("eval", truth, "--result", "large", "--json").ok().json
    assert (score["scale"], score["bicubic_psnr"]) == (2, pytest.approx(score["psnr"], abs=0.05))
    lfsr("eval", truth, "--result", "large", "-s", 4).refused("x2, not x4")
