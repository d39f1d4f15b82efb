"""`eval --as-published`, and the arithmetic that `eval` runs in."""

from pathlib import Path

import numpy as np
import pytest
import torch
from support import drawn

from lfsr_cli import LightField, evaluate, load_model
from lfsr_cli.evaluation import metrics
from lfsr_cli.imaging import resize
from lfsr_cli.inference import accelerate
from lfsr_cli.inference.accelerate import onednn
from lfsr_cli.inference.precision import Arithmetic
from lfsr_cli.models import store

VIEWS = drawn(3, size=(32, 32))


@pytest.fixture
def imported(tmp_path):
    """A file like an imported checkpoint, but narrow: `dpt` that declares none of our steps."""
    torch.manual_seed(0)
    model = store.build("dpt", {"scale": 2, "width": 4})
    model.start_from_bicubic()
    torch.nn.init.normal_(model.upsampler.expand.weight, std=0.1)
    store.save(model, tmp_path / "imported.safetensors", {})
    return tmp_path / "imported.safetensors"


def test_dpt_gets_the_very_tile_that_basiclfsr_gives_it(imported):
    truth, model = LightField(VIEWS).luma(), load_model(imported)
    tile = np.pad(resize.shrink(truth, 2), [(0, 0), (0, 0), (8, 8), (8, 8)], "symmetric")
    with torch.no_grad():
        large = model(torch.from_numpy(tile)[None])[0, ..., 16:48, 16:48].numpy()
    expected = metrics.psnr(large, truth).mean()
    for row in evaluate(VIEWS, {"file": imported, "module": model}, as_published=True):
        assert row["psnr"] == pytest.approx(expected, abs=1e-4)
    assert model.border == load_model(imported).border


@pytest.mark.parametrize("as_published", [False, True])
def test_an_imported_checkpoint_scores_the_same_on_any_processor(
    imported, as_published, monkeypatch
):
    has_fast_form = onednn.supports(Arithmetic.FLOAT32)
    rows = []
    for supported in (has_fast_form, False):  # With every kind of arithmetic, and with none.
        monkeypatch.setattr(onednn, "supports", lambda arithmetic, answer=supported: answer)
        rows += evaluate(VIEWS, imported, as_published=as_published, device="cpu")
    assert [row["arithmetic"] for row in rows] == ["float32"] * 2
    assert rows[0]["psnr"] == pytest.approx(rows[1]["psnr"], abs=1e-4)


def test_rounded_arithmetic_is_named_and_can_be_turned_off(lfsr):
    np.save("a.npy", VIEWS)

    def run(*flags):
        return lfsr("eval", "a.npy", "--device", "cpu", *flags).ok()

    for flags in (["--as-published"], ["--precision", "float32"]):
        assert run("--json", *flags).json[0]["arithmetic"] == "float32"
    assert "--precision" not in run("--precision", "float32").out

    model = load_model("dpt-lite")
    if not accelerate.applies_to(model) or len(accelerate.arithmetics(model)) == 1:
        pytest.skip("this processor has only float32")
    arithmetic = run("--json").json[0]["arithmetic"]
    assert arithmetic != "float32"
    assert f"dpt-lite: ran in {arithmetic}" in run().out
    assert "--precision float32" in run("--table", "latex").err


def test_the_published_tiling_keeps_the_exposure_that_weights_were_trained_for(tmp_path):
    path = Path(tmp_path, "a.safetensors")
    store.save(store.build("dpt-lite", {"width": 4, "blocks": 1, "exposure": True}), path, {})
    bright, dark = (evaluate(VIEWS / white, path, as_published=True)[0] for white in (255, 2550))
    assert dark["psnr"] == pytest.approx(bright["psnr"] + 20, abs=0.01)
