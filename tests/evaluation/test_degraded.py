"""`eval --degrade`, and the arithmetic that `eval` runs in."""

from pathlib import Path

import numpy as np
import pytest
from support import drawn

from lfsr_cli import LightField, evaluate, load_model
from lfsr_cli.choices import KNOWN_ORIENTATIONS
from lfsr_cli.evaluation.protocol import shrunk_case
from lfsr_cli.geometry.orientation import to_standard
from lfsr_cli.imaging.degrade import parse
from lfsr_cli.inference import accelerate
from lfsr_cli.models import store

VIEWS = drawn(3, size=(80, 80))
KINDS = [
    *("hexagonal", "hexagonal=1.15,noise=3,shared", "noise,shared=0.9", "pattern", "sharpened"),
    *("soft", "jitter", "jitter=3", "unequal", "wide"),
]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_changes_the_scores_and_is_seeded(lfsr, kind):
    np.save("a.npy", VIEWS)

    def psnrs(*flags):
        rows = lfsr("eval", "a.npy", "-m", "bicubic", "--json", *flags).ok().json
        return rows[0]["view_psnr"]

    assert psnrs("--degrade", kind) == psnrs("--degrade", kind) != psnrs()


@pytest.mark.parametrize("orientation", KNOWN_ORIENTATIONS)
@pytest.mark.parametrize("kind", ["wide=3", "unequal"])
def test_views_move_alike_however_they_are_stored(kind, orientation):
    stored = np.empty_like(VIEWS)
    to_standard(stored, orientation)[:] = VIEWS
    expected = shrunk_case(LightField(VIEWS), 2, parse(kind), None)
    case = shrunk_case(LightField(stored), 2, parse(kind), orientation)
    np.testing.assert_array_equal(to_standard(case.truth, orientation), expected.truth)


def test_a_finished_result_is_not_held_against_moved_views(lfsr):
    np.save("a.npy", VIEWS)
    lfsr("eval", "a.npy", "--result", "a.npy", "--degrade", "jitter").refused("move its views")


def test_the_published_tiling_runs_in_float32_and_rows_say_what_ran(lfsr):
    np.save("a.npy", VIEWS[:, :, :32, :32])

    def row(*flags):
        return lfsr("eval", "a.npy", "--json", *flags).ok().json[0]

    exact = row("--as-published", "--precision", "float32")
    assert row("--as-published")["psnr"] == exact["psnr"]
    assert exact["arithmetic"] == row("--precision", "float32")["arithmetic"] == "float32"
    model = load_model("dpt-lite")
    fast = accelerate.arithmetics(model)[:-1] if accelerate.applies_to(model) else []
    assert row()["arithmetic"] in (fast[:2] if len(fast) > 1 else [*fast, "float32"])


def test_the_published_tiling_keeps_the_exposure_that_weights_were_trained_for(tmp_path):
    path = Path(tmp_path, "a.safetensors")
    store.save(store.build("dpt-lite", {"width": 4, "blocks": 1, "exposure": True}), path, {})
    bright, dark = (
        evaluate(VIEWS[:, :, :32, :32] / white, path, as_published=True)[0] for white in (255, 2550)
    )
    assert dark["psnr"] == pytest.approx(bright["psnr"] + 20, abs=0.01)
