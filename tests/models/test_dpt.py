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


@pytest.mark.parametrize(
    ("config", "absent"),
    [
        ({"gradient": False}, ("gradient.", "fusion.")),
        ({"fusion": "sum"}, ("fusion.",)),
        ({"depth": 1}, ("content.transformers.1",)),
    ],
)
def test_ablations_drop_their_parts_and_use_the_rest(config, absent):
    model = build("dpt", {"scale": 2, "width": 8, **config})
    model(torch.rand(1, 5, 5, 6, 7)).sum().backward()
    for name, parameter in model.named_parameters():
        assert not name.startswith(absent)
        assert parameter.grad is not None, name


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
