import h5py
import numpy as np
import pytest
from support import drawn, tiled

from lfsr_cli import LightField, load_model
from lfsr_cli.imaging import resize
from lfsr_cli.lightfield import quantize
from lfsr_cli.training.recipe import paper_recipe
from lfsr_cli.training.samples import PEAK, Sampler


@pytest.mark.parametrize("scale", [2, 4])
def test_a_ready_cut_truth_is_one_patch_with_the_papers_input(scale):
    luma = LightField(drawn()).luma()
    recipe = paper_recipe(scale).changed({"batch": 2})
    batch = Sampler([quantize(luma, PEAK)], [], recipe, scale, seed=0, any_grid=False).batch(0)
    for small, truth in zip(batch.small, batch.truth, strict=True):
        # It is flipped at random, but holds the same pixels.
        np.testing.assert_allclose(np.sort(truth, None), np.sort(luma, None), atol=1e-5)
        np.testing.assert_allclose(small, resize.shrink(truth, scale), atol=1e-6)


def test_the_paper_preset_trains_on_dpts_pairs(lfsr, tmp_path):
    (tmp_path / "pairs").mkdir()
    for index in range(2):
        luma = LightField(drawn(index)).luma()
        with h5py.File(f"pairs/{index:06}.h5", "w") as file:
            file["data"], file["label"] = tiled(resize.shrink(luma, 4)).T, tiled(luma).T
    small = ["--config", "width=4", "--recipe", "batch=1", "--steps", 1]
    lfsr("train", "pairs", "-m", "dpt", "--preset", "paper", *small, "-o", "a.safetensors").ok()
    assert load_model("a.safetensors").scale == 4
    lfsr("train", "pairs", "--recipe", "patch=17", "--steps", 1, "-o", "b.safetensors").refused(
        "64x64", "68x68"
    )


def test_many_held_out_pairs_are_counted_and_not_named(lfsr, tmp_path):
    (tmp_path / "pairs").mkdir()
    for name in (*range(11), "kept"):
        np.save(f"pairs/{name}.npy", drawn(size=(8, 8)))
    tiny = ["-s", 2, "--config", "width=8", "--config", "blocks=1", "--recipe", "patch=4"]
    flags = [*tiny, "--preset", "paper", "--hold-out", "[0-9]*", "--steps", 1]
    assert "on 11 scenes\n" in lfsr("train", "pairs", *flags, "-o", "a.safetensors").ok().err
