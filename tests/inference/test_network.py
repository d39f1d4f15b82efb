import numpy as np
import pytest
import torch
from support import drawn

from lfsr_cli import LightField, load_model, upscale
from lfsr_cli.evaluation.metrics import psnr
from lfsr_cli.imaging import resize
from lfsr_cli.inference.network import NetworkEnlarger

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA card")
TRUTH = LightField(drawn(1, size=(128, 160))).luma()
SMALL = resize.shrink(TRUTH, 4)


def test_torchs_out_of_memory_becomes_the_error_that_the_tiler_retries(monkeypatch):
    network = NetworkEnlarger(load_model("dpt-lite"), "cpu")
    for raised, expected in (
        (torch.OutOfMemoryError("CUDA out of memory."), MemoryError),
        (RuntimeError("something else"), RuntimeError),
    ):

        def fail(luma, error=raised):
            raise error

        monkeypatch.setattr(network.model, "infer", fail)
        with pytest.raises(expected):
            network(SMALL[None])


@pytest.mark.parametrize(("error", "kept"), [(1e-5, True), (1e-2, False), (np.nan, False)])
def test_half_precision_is_kept_only_where_it_is_faithful(monkeypatch, error, kept):
    network = NetworkEnlarger(load_model("dpt-lite"), "cpu")
    assert network.half is False
    tile = SMALL[None, ..., :16, :16]
    exact = network(tile)
    monkeypatch.setattr(network, "_run", lambda luma, half: exact + error if half else exact)
    network.half = None
    np.testing.assert_allclose(network(tile), exact, atol=2e-5)
    assert network.half is kept


@needs_cuda
@pytest.mark.parametrize("model", ["dpt-lite", "dpt"])
def test_cuda_scores_as_the_cpu_does(model):
    field = LightField(SMALL, is_luma=True)
    cpu, cuda = (upscale(field, 4, model, device=d, tile=16).views[..., 0] for d in ("cpu", "cuda"))
    assert psnr(cuda, TRUTH).mean() == pytest.approx(psnr(cpu, TRUTH).mean(), abs=0.01)


@needs_cuda
def test_a_nearly_full_card_still_finishes():
    field = LightField(np.tile(SMALL, (1, 1, 6, 6)), is_luma=True)
    expected = upscale(field, device="cuda").views
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1e8 / torch.cuda.mem_get_info()[1])
    try:
        assert np.abs(upscale(field, device="cuda").views - expected).mean() < 1e-3
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
