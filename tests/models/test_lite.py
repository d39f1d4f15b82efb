import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from lfsr_cli import load_model
from lfsr_cli.imaging import resize
from lfsr_cli.models import epipolar
from lfsr_cli.models.lite import DPTLite
from lfsr_cli.models.store import build
from lfsr_cli.training.transfer import transfer


def small_model(scale=2):
    torch.manual_seed(0)
    return build("dpt-lite", {"scale": scale, "width": 16, "blocks": 3})


@pytest.mark.parametrize("scale", [2, 4])
def test_the_shipped_network_is_within_its_budget(scale):
    model = load_model("dpt-lite", scale)
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        model(torch.rand(1, 5, 5, 32, 32))
    assert sum(p.numel() for p in model.parameters()) <= 1_000_000
    assert 1e9 < counter.get_total_flops() <= 24e9


@pytest.mark.parametrize("scale", [2, 4])
def test_a_new_network_is_matlabs_bicubic(scale):
    model, luma = small_model(scale), torch.rand(2, 2, 3, 9, 7)
    model.start_from_bicubic()
    np.testing.assert_allclose(model(luma).detach(), resize.enlarge(luma.numpy(), scale), atol=1e-6)


def test_the_design_for_new_networks_is_within_its_budget():
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        build("dpt-lite", DPTLite.design)(torch.rand(1, 5, 5, 32, 32), torch.rand(1, 2, 32, 32))
    assert 20e9 < counter.get_total_flops() <= 24e9


@pytest.mark.parametrize(("old", "new"), [(1, 3), (3, 3), (4, 9), (10, 16)])
def test_a_grown_network_starts_as_its_parent(old, new):
    parent = build("dpt-lite", {"width": 4, "blocks": old})
    grown = build("dpt-lite", {"width": 4, "blocks": new, "lattice": True})
    transfer(parent, grown)
    luma = torch.rand(1, 2, 3, 9, 8)
    torch.testing.assert_close(grown(luma, torch.rand(1, 2, 9, 8)), parent(luma))


def test_the_lattice_matters_only_where_there_is_one():
    model = build("dpt-lite", {"width": 4, "blocks": 3, "lattice": True})
    luma, maps = torch.rand(1, 2, 3, 9, 8), torch.rand(1, 2, 9, 8)
    assert torch.equal(model(luma, 0 * maps), model(luma))
    assert (model(luma, maps) - model(luma)).abs().mean() > 1e-4


@pytest.mark.parametrize("grid", [(17, 2), (1, 13), (7, 8)])
def test_attention_in_pieces_equals_attention_at_once(monkeypatch, grid):
    model, luma = small_model(), torch.rand(1, *grid, 11, 21)
    with torch.inference_mode():
        pieces = model.infer(luma)
    monkeypatch.setattr(epipolar, "_VIEWS_AT_ONCE", 17)
    torch.testing.assert_close(pieces, model(luma).detach(), atol=1e-5, rtol=0)


def test_the_work_per_view_does_not_grow_with_the_grid():
    def work(views):
        with torch.no_grad(), FlopCounterMode(display=False) as counter:
            small_model()(torch.rand(1, 1, views, 8, 8))
        return counter.get_total_flops() / views

    assert work(96) < 1.02 * work(24)


def test_its_reach_is_bounded():
    luma = torch.rand(1, 3, 3, 8, 96, requires_grad=True)
    small_model()(luma)[..., 0].sum().backward()
    assert luma.grad[..., :8].abs().min() > 0
    assert not luma.grad[..., 32:].any()


@pytest.mark.parametrize("grid", [(2, 2), (1, 2), (2, 1), (5, 5)])
def test_bfloat16_gradients_agree_with_float32(grid):
    model, luma = small_model(), torch.rand(8, *grid, 8, 8)
    gradients = []
    for half in (False, True):
        model.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=half):
            model(luma).square().mean().backward()
        gradients.append(torch.cat([p.grad.ravel() for p in model.parameters()]))
    assert (gradients[0] - gradients[1]).norm() < 0.1 * gradients[0].norm()
