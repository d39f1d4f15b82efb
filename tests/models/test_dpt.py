import numpy as np
import pytest
import torch

from lfsr_cli import LfsrError
from lfsr_cli.models.store import build

PUBLISHED_PARAMETERS = 3_777_915
UNUSED_PARAMETERS = 8 * (36 * 72 + 36) + 2 * (108 * 216 + 108)


def test_it_has_the_published_parameters_less_the_unused():
    count = sum(p.numel() for p in build("dpt", {"scale": 4}).parameters())
    assert count == PUBLISHED_PARAMETERS - UNUSED_PARAMETERS


def test_infer_is_forward_on_a_mirrored_tile():
    model = build("dpt", {"scale": 2, "width": 8})
    model.start_from_bicubic()
    torch.nn.init.normal_(model.upsampler.expand.weight, std=0.1)
    luma = torch.rand(1, 5, 5, 11, 14)
    padded = torch.tensor(np.pad(luma, [(0, 0)] * 3 + [(4, 4)] * 2, mode="symmetric"))
    expected = model(padded)[..., 8:-8, 8:-8].detach()
    with torch.inference_mode():
        torch.testing.assert_close(model.infer(luma), expected, atol=1e-4, rtol=0)


def test_other_grids_are_refused():
    with pytest.raises(LfsrError, match="5x5 views, not 3x3"):
        build("dpt", {"width": 8})(torch.rand(1, 3, 3, 8, 8))
