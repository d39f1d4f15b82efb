"""`eval --degrade`."""

import re

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from support import ROOT, drawn

from lfsr_cli import LightField
from lfsr_cli.choices import KNOWN_ORIENTATIONS
from lfsr_cli.evaluation.protocol import shrunk_case
from lfsr_cli.geometry.lenslets import find_lattice
from lfsr_cli.geometry.orientation import to_standard
from lfsr_cli.imaging import resize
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


def case_of(kind, scale=2, views=VIEWS):
    return shrunk_case(LightField(views), scale, parse(kind), "standard")


def moves(kind):
    """How far the scene moved in each view, [rows, columns, 2], from a truth of coordinates."""
    places = np.arange(80 * 80, dtype=np.float32).reshape(80, 80, 1)
    field = LightField(np.broadcast_to(places, (5, 5, 80, 80, 1)), is_luma=True)
    case = shrunk_case(field, 2, parse(kind), "standard")
    np.testing.assert_array_equal(case.small, resize.shrink(case.truth, 2))
    margin = (80 - case.truth.shape[2]) // 2
    return margin - np.stack(divmod(case.truth[:, :, 0, 0], 80), -1)


def test_rigs_move_the_views_by_the_whole_pixels_that_they_name():
    steps = np.moveaxis(np.indices((5, 5)), 0, -1) - 2
    np.testing.assert_array_equal(moves("wide"), 10 * steps)
    np.testing.assert_array_equal(moves("unequal"), steps * [0, 1])
    np.testing.assert_array_equal(moves("wide=-2,unequal=3"), steps * [-2, 1])
    assert set(moves("jitter=3").flat) == set(range(-3, 4))


def test_soft_is_scored_against_the_blurred_truth():
    case = case_of("soft")
    expected = gaussian_filter(LightField(VIEWS).luma(), (0, 0, 3, 3))
    np.testing.assert_allclose(case.truth, expected, atol=1e-4)
    np.testing.assert_array_equal(case.small, resize.shrink(case.truth, 2))


def test_sharpening_adds_the_difference_from_a_blur():
    clean = case_of("bicubic").small
    expected = clean + 0.6 * (clean - gaussian_filter(clean, (0, 0, 1, 1)))
    np.testing.assert_allclose(case_of("sharpened").small, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "sigma", "alike"),
    [("noise", 8, 0), ("noise=3,shared", 3, 0.5), ("noise,shared=0.9", 8, 0.9), ("pattern", 4, 1)],
)
def test_noise_has_its_strength_and_likeness_between_neighbours(kind, sigma, alike):
    noise = (case_of(kind).small - case_of("bicubic").small) * 255
    assert noise.std() == pytest.approx(sigma, rel=0.05)
    for views in (noise, noise.swapaxes(0, 1)):
        correlation = np.corrcoef(views[1:].flat, views[:-1].flat)[0, 1]
        assert correlation == pytest.approx(alike, abs=0.03)


def test_hexagonal_leaves_a_lattice_that_can_be_found():
    grain = np.random.default_rng(0).random((3, 3, 192, 192), np.float32)
    assert find_lattice(case_of("box", views=grain).small[..., None]) is None
    found = find_lattice(case_of("hexagonal", views=grain).small[..., None])
    assert found.frequency == pytest.approx(1 - 3**0.5 / 2, abs=0.001)


@pytest.mark.parametrize(
    ("kind", "words"),
    [("shared", "add noise"), ("hexagonal,box", "choose one"), ("wide=20", "too small")],
)
def test_what_cannot_be_made_is_refused(lfsr, kind, words):
    np.save("a.npy", VIEWS)
    lfsr("eval", "a.npy", "-m", "bicubic", "--degrade", kind).refused(words)


def test_the_help_and_the_docs_give_every_kind_with_its_default(lfsr):
    known = re.findall(r"(\w+)\[=N]", lfsr("eval", "a", "--degrade", "fog").err)
    in_help = dict(re.findall(r"(\w+)\[=([\d.]+)]", lfsr("eval", "--help").out))
    docs = (ROOT / "docs/evaluation.md").read_text(encoding="utf-8")
    assert dict(re.findall(r"\| `(\w+)` \| ([\d.]+) \|", docs)) == in_help
    assert sorted(in_help) == sorted(known) != []
    for kind, default in in_help.items():
        assert parse(f"noise,{kind}") == parse(f"noise,{kind}={default}")
