"""`eval --degrade`."""

import numpy as np
import pytest
from support import drawn

from lfsr_cli import LightField
from lfsr_cli.choices import KNOWN_ORIENTATIONS
from lfsr_cli.evaluation.protocol import shrunk_case
from lfsr_cli.geometry.orientation import to_standard
from lfsr_cli.imaging.degrade import parse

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
