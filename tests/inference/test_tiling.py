import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lfsr_cli import LfsrError, LightField
from lfsr_cli.imaging import resize
from lfsr_cli.inference import passes, pipeline, tiling
from lfsr_cli.inference.enlarger import Enlarger
from lfsr_cli.system import machine

LUMA = np.random.default_rng(0).random((2, 3, 70, 90), np.float32)


class SmallCard(Enlarger):
    """Bicubic that runs out of memory beyond some pixels per view."""

    def __init__(self, room):
        super().__init__(2)
        self.room, self.calls = room, []

    def __call__(self, luma, lattice=None):
        self.calls.append(luma.shape)
        if luma[0, 0].size > self.room:
            raise MemoryError
        return super().__call__(luma)


def run(enlarger, tile):
    settings = pipeline.Settings(tile, "standard")
    return pipeline.enlarge(LightField(LUMA, is_luma=True), enlarger, settings).field.views[..., 0]


@given(st.integers(150, 6000), st.integers(8, 100))
def test_the_result_is_the_same_however_little_memory_there_is(room, tile):
    np.testing.assert_allclose(run(SmallCard(room), tile), resize.enlarge(LUMA, 2), atol=1e-6)


def test_a_size_that_ran_out_of_memory_is_not_tried_again(monkeypatch):
    monkeypatch.setattr(machine, "threads", lambda: 1)
    card = SmallCard(500)
    run(card, 30)
    failed = [h * w for *_, h, w in card.calls if h * w > 500]
    assert failed and failed == sorted(set(failed), reverse=True)


def test_a_failed_tile_stops_those_that_wait():
    class Failing(SmallCard):
        def __call__(self, luma, lattice=None):
            super().__call__(luma)
            raise LfsrError("broken")

    card = Failing(10**6)
    with pytest.raises(LfsrError, match="broken"):
        run(card, 1)
    assert len(card.calls) < 70 * 90


def test_no_room_at_all_is_an_error():
    with pytest.raises(LfsrError, match="smallest tile"):
        run(SmallCard(10), 32)


def test_tiles_shrink_with_the_free_memory_and_the_grid(monkeypatch):
    def side(free, views):
        monkeypatch.setattr(machine, "free_memory", lambda: free)
        return tiling.tile_size(Enlarger(4), (views, views, 4000, 4000))[0]

    assert side(8 * 10**9, 5) > side(10**9, 5) > side(10**9, 17)


def test_the_published_tiling_runs_32_at_stride_16():
    card = SmallCard(10_000)
    np.testing.assert_allclose(passes.as_published(card, LUMA), resize.enlarge(LUMA, 2), atol=1e-6)
    assert card.calls == [(2, 3, 32, 32)] * (5 * 6)
