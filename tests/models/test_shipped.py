import numpy as np
import pytest
from safetensors.numpy import load_file
from support import drawn

from lfsr_cli import LightField, upscale
from lfsr_cli.evaluation.metrics import psnr
from lfsr_cli.imaging import degrade
from lfsr_cli.models import catalog


def gain(model, scale, grid=(5, 5), degradation="bicubic", seeds=range(3), side=24):
    gains = []
    for seed in seeds:
        truth = LightField(drawn(seed, grid, (side * scale,) * 2)).luma()
        small, truth = degrade.parse(degradation).apply(truth, scale, np.random.default_rng(0))
        scores = [
            psnr(
                upscale(LightField(small, is_luma=True), scale, m, orientation="standard").views[
                    ..., 0
                ],
                truth,
            )
            for m in (model, "bicubic")
        ]
        gains.append((scores[0] - scores[1]).mean())
    return np.mean(gains)


@pytest.mark.parametrize(
    ("model", "scale", "least"),
    [("dpt-lite", 4, 4.9), ("dpt-lite", 2, 8.3), ("dpt", 4, 3.3), ("dpt", 2, 6.0)],
)
def test_the_gain_on_rendered_scenes(model, scale, least):
    assert gain(model, scale) > least


@pytest.mark.parametrize("grid", [(2, 2), (3, 7), (1, 9), (9, 1)])
def test_the_default_gains_on_other_grids(grid):
    assert gain("dpt-lite", 4, grid) > 1


@pytest.mark.parametrize("scale", [2, 4])
@pytest.mark.parametrize(
    "degradation", ["aliased", "box", "blur", "noise", "jpeg", "dark,8bit", "uneven"]
)
def test_the_default_beats_bicubic_on_degraded_input(scale, degradation):
    assert gain("dpt-lite", scale, degradation=degradation, seeds=range(2)) > 0.3


@pytest.mark.parametrize("scale", [2, 4])
@pytest.mark.parametrize("degradation", ["aliased", "noise", "jpeg", "dark=0.001"])
def test_dpt_beats_bicubic_on_degraded_input(scale, degradation):
    assert gain("dpt", scale, degradation=degradation, seeds=[0]) > 0.7


@pytest.mark.parametrize(
    ("degradation", "least"),
    [("jitter=1", 1.8), ("jitter=3", 1), ("unequal", 2.8), ("wide", 3.8), ("hexagonal", 3.1)],
)
@pytest.mark.parametrize("scale", [2, 4])
def test_the_default_gains_on_real_cameras(scale, degradation, least):
    assert gain("dpt-lite", scale, degradation=degradation, seeds=range(2), side=48) > least


@pytest.mark.parametrize("scale", [2, 4])
def test_any_exposure_gains_the_same_and_flat_stays_flat(scale):
    usual, dim = (gain("dpt-lite", scale, degradation=f"dark={d}", seeds=[0]) for d in (1, 0.001))
    assert dim == pytest.approx(usual, abs=0.1)
    flat = LightField(np.full((3, 3, 12, 12, 1), 100, np.uint16))
    assert (upscale(flat, scale).views == 100).all()


def test_what_ships(lfsr):
    listed = lfsr("weights", "list", "--json").ok().json
    assert [(w["architecture"], w["scale"]) for w in listed] == [
        ("dpt-lite", 2),
        ("dpt-lite", 4),
        ("dpt", 2),
        ("dpt", 4),
    ]
    assert all(w["training"]["steps"] > 0 for w in listed)
    assert "3,710,019" in lfsr("weights", "list").ok().out
    assert sum(w.path.stat().st_size for w in catalog.shipped()) < 25e6
    assert {t.dtype for t in load_file(catalog.find("dpt").path).values()} == {np.dtype("f2")}
