import re

import numpy as np
import pytest
import torch

from lfsr_cli import LfsrError
from lfsr_cli.models.store import build
from lfsr_cli.training.transfer import transfer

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


def test_chosen_views_are_those_of_the_whole_result_but_for_the_leak():
    torch.manual_seed(0)
    model = build("dpt", {"scale": 2, "width": 4})
    luma = torch.rand(2, 5, 5, 9, 8)
    views = torch.tensor([3, 12, 49, 25])
    inner = np.s_[..., 4:-4, 4:-4]
    torch.testing.assert_close(model(luma, views)[inner], model(luma).flatten(0, 2)[views][inner])


def test_nothing_leaks_into_a_chosen_view():
    model = build("dpt", {"scale": 2, "width": 4})
    model.start_from_bicubic()
    levels = torch.linspace(0, 1, 25)
    large = model(levels.view(1, 5, 5, 1, 1).expand(1, 5, 5, 6, 6), torch.arange(25))
    torch.testing.assert_close(large, levels.view(25, 1, 1).expand(25, 12, 12))


@pytest.mark.parametrize("lit", [0, 7, 12, 13, 23])
def test_a_new_network_hands_each_view_its_differences_from_its_neighbours(lit):
    torch.manual_seed(0)
    model = build("dpt", {"scale": 2})
    model.start_from_bicubic()
    alignment = model.content.alignment
    torch.nn.init.zeros_(alignment.pyramid.out.weight)
    features = torch.zeros(25, 36, 1, 1)
    features[lit, :2, 0, 0] = torch.tensor([-1.0, 1.0])
    with torch.no_grad():
        aligned = alignment(features).view(5, 5, 36) * 16

    values = features[:, 0].view(5, 5)
    right, two_up = torch.zeros(2, 5, 5)
    right[:, :-1] = 2 * (values[:, 1:] - values[:, :-1])
    two_up[2:] = values[:-2] - values[2:]
    torch.testing.assert_close(aligned[..., 4], right)
    torch.testing.assert_close(aligned[..., 9], two_up)


@pytest.mark.parametrize("width", [1, 2, 5, 41])
def test_a_network_of_any_width_starts_as_its_bicubic(width):
    model = build("dpt", {"scale": 2, "width": width, "depth": 3})
    model.start_from_bicubic()
    torch.testing.assert_close(
        model(torch.full((1, 5, 5, 3, 3), 0.4)), torch.full((1, 5, 5, 6, 6), 0.4)
    )


@pytest.mark.parametrize("fusion", ["attention", "image"])
def test_a_content_branch_keeps_its_result_when_the_gradient_branch_joins(fusion):
    torch.manual_seed(0)
    alone = build("dpt", {"scale": 2, "width": 8, "gradient": False})
    whole = build("dpt", {"scale": 2, "width": 8, "fusion": fusion})
    blank = build("dpt", {"scale": 2, "width": 8})
    blank.start_from_bicubic()
    transfer(alone, whole)
    luma = torch.rand(1, 5, 5, 8, 8)
    detail = alone(luma) - blank(luma)
    assert (whole(luma) - alone(luma)).norm() < 0.01 * detail.norm()


def test_every_pace_names_parameters_and_no_two_name_one():
    model = build("dpt", {"width": 4})
    names = [name for name, _ in model.named_parameters()]
    matches = np.array([[bool(re.search(p, name)) for name in names] for p in model.paces])
    assert matches.any(1).all()
    assert matches.sum(0).max() == 1
