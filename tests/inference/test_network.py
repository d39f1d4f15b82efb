from unittest import mock

import numpy as np
import pytest
import torch
from support import drawn

from lfsr_cli import LfsrError, LightField, load_model, upscale
from lfsr_cli.evaluation.metrics import psnr
from lfsr_cli.imaging import resize
from lfsr_cli.inference.device import choose_device
from lfsr_cli.inference.network import CardEnlarger
from lfsr_cli.inference.precision import Arithmetic, Precision

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA card")
TRUTH = LightField(drawn(1, size=(128, 160))).luma()
SMALL = resize.shrink(TRUTH, 4)


def card(model=None):
    """The logic for a graphics card, with the CPU standing in for it."""
    return CardEnlarger(model or load_model("dpt-lite"), torch.device("cpu"))


@pytest.mark.parametrize(
    ("raised", "expected"),
    [
        (torch.OutOfMemoryError("CUDA out of memory."), MemoryError),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling"), MemoryError),
        (RuntimeError("something else"), RuntimeError),
    ],
)
def test_torchs_out_of_memory_becomes_the_error_that_the_tiler_retries(raised, expected):
    enlarger = card()
    enlarger.model.infer = mock.Mock(side_effect=raised)
    with pytest.raises(expected):
        enlarger(SMALL)


@pytest.mark.parametrize("quick", [Arithmetic.FLOAT16, Arithmetic.INT8])
@pytest.mark.parametrize(("error", "kept"), [(1e-5, True), (1e-2, False), (np.nan, False)])
def test_a_quick_arithmetic_is_kept_only_where_it_is_faithful(quick, error, kept):
    enlarger, tile = card(), SMALL[..., :16, :16]
    exact = enlarger(tile)
    enlarger.arithmetics = [quick, Arithmetic.FLOAT32]
    enlarger.run = lambda luma, how, lattice=None: exact + error if how is quick else exact
    enlarger.prepare(tile, Precision.AUTO)
    np.testing.assert_allclose(enlarger(tile), exact, atol=2e-5)
    assert (enlarger.arithmetic is quick) == kept
    enlarger.prepare(tile, Precision.FLOAT32)
    assert enlarger.arithmetic is Arithmetic.FLOAT32


def test_a_card_that_computes_other_pixels_is_refused():
    enlarger, tile = card(), SMALL[..., :16, :16]
    enlarger.prepare(tile, Precision.AUTO)
    with torch.no_grad():
        enlarger.model.upsampler.weight.mul_(0.5)
    with pytest.raises(LfsrError, match="other pixels than the CPU"):
        enlarger.prepare(tile, Precision.AUTO)


@pytest.mark.parametrize("cause", ["no kernel image is available", "out of memory"])
def test_auto_leaves_a_card_that_does_not_work(monkeypatch, caplog, cause):
    ones = torch.ones

    def failing(*size, device=None, **settings):
        if str(device) == "cuda":
            raise RuntimeError(f"CUDA error: {cause}\nCUDA kernel errors might be reported later")
        return ones(*size, device=device, **settings)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", failing)
    assert choose_device("auto").type == "cpu"
    assert caplog.messages == [
        f"device cuda does not work (CUDA error: {cause}); running on the CPU"
    ]
    with pytest.raises(LfsrError, match=cause):
        choose_device("cuda")


@needs_cuda
@pytest.mark.parametrize("model", ["dpt-lite", "dpt"])
def test_cuda_scores_as_the_cpu_does(model):
    field = LightField(SMALL, is_luma=True)
    cpu, cuda = (
        upscale(field, 4, model, device=d, tile=16, precision=p).views[..., 0]
        for d, p in (("cpu", "float32"), ("cuda", "auto"))
    )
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
