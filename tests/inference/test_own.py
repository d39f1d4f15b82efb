import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from support import drawn, save_views, scene
from torch import nn

from lfsr_cli import LfsrError, LightField, Network, evaluate, upscale
from lfsr_cli.imaging import resize
from lfsr_cli.system import machine


def doubled(luma):
    return luma.repeat_interleave(2, -1).repeat_interleave(2, -2)


class Toy(nn.Module):
    """x2, with a bias and a dropout, so that exposure and the mode both show in its result."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.body = nn.Sequential(
            *(nn.Conv2d(1, 4, 5, padding=2), nn.BatchNorm2d(4), nn.ReLU(), nn.Dropout()),
            *(nn.Conv2d(4, 4, 5, padding=2), nn.PixelShuffle(2)),
        )

    def forward(self, luma):
        views = luma.reshape(-1, 1, *luma.shape[-2:])
        large = F.interpolate(views, scale_factor=2, mode="bicubic") + self.body(views) / 20
        return large.view(*luma.shape[:3], *large.shape[-2:])


def direct(module, luma):
    with torch.no_grad():
        return module.eval()(torch.from_numpy(luma.copy())[None])[0].numpy()


def luma_field(views):
    return LightField(LightField(views).luma(), is_luma=True)


def test_evaluate_agrees_with_eval_on_the_modules_own_output(lfsr, tmp_path):
    views = drawn(2, size=(64, 128)) // 3
    save_views(tmp_path / "truth", views)
    np.save("large.npy", direct(Toy(), resize.shrink(LightField(views).luma(), 2)))
    [printed] = lfsr("eval", "truth", "-s", 2, "--result", "large.npy", "--json").ok().json
    for settings in ({}, {"tile": 16}):
        [row] = evaluate("truth", Toy(), scale=2, **settings)
        assert (row["model"], row["psnr"]) == ("Toy", pytest.approx(printed["psnr"], abs=0.001))


@given(
    st.integers(1, 4), st.integers(1, 4), st.integers(1, 30), st.integers(1, 30), st.integers(1, 5)
)
def test_a_network_gets_only_the_grid_and_sizes_that_it_declares(rows, columns, h, w, multiple):
    def particular(luma):
        assert luma.shape[1:3] == (side, side)
        assert luma.shape[3] % multiple == luma.shape[4] % multiple == 0
        return doubled(luma)

    side = min(rows, columns)
    luma = np.random.default_rng(0).uniform(0.2, 0.8, (rows, columns, h, w, 1)).astype("f4")
    network = Network(particular, views=side, margin=1, multiple=multiple)
    large = upscale(LightField(luma, is_luma=True), 2, network, tile=12, orientation="standard")
    np.testing.assert_array_equal(large.views, luma.repeat(2, 2).repeat(2, 3))


def test_a_wider_margin_hides_the_tiles_of_a_network_that_reaches_further():
    def blur(luma):
        return doubled(F.pad(luma, (12, 12)).unfold(-1, 25, 1).mean(-1))

    field = luma_field(scene((1, 1), (32, 96)))
    whole = blur(torch.from_numpy(field.luma())[None])[0]

    def error(model):
        return np.abs(upscale(field, 2, model, tile=16).luma() - whole.numpy()).max()

    assert error(Network(blur, margin=12)) < 1e-6 < 0.01 < error(blur)


def test_it_sees_the_standard_orientation():
    def by_place(luma):
        return doubled(luma + torch.arange(25).view(5, 5, 1, 1) / 100)

    large = upscale(luma_field(scene()), 2, by_place).views
    swapped = upscale(luma_field(scene().swapaxes(0, 1)[::-1]), 2, by_place).views
    np.testing.assert_array_equal(swapped, large.swapaxes(0, 1)[::-1])


def test_a_module_runs_in_evaluation_mode_and_is_left_as_it_came():
    module, field = Toy().double(), luma_field(scene(size=(16, 16)))
    module.body[3].eval()
    modes = [layer.training for layer in module.modules()]
    state = {name: tensor.clone() for name, tensor in module.state_dict().items()}
    large = upscale(field, 2, module, device=torch.device("cpu"))
    assert [layer.training for layer in module.modules()] == modes
    torch.testing.assert_close(module.state_dict(), state, atol=0, rtol=0)
    np.testing.assert_allclose(large.luma(), direct(Toy(), field.luma()), atol=1e-5)


def test_a_module_is_never_called_twice_at_once(monkeypatch):
    class Forgetful(nn.Module):
        def forward(self, luma):
            self.kept = luma
            time.sleep(0.002)
            assert not self.training
            return doubled(self.kept)

    monkeypatch.setattr(machine, "threads", lambda: 4)
    module, field = Forgetful(), luma_field(scene((2, 2)))
    with ThreadPoolExecutor(2) as pool:
        for large in pool.map(lambda tile: upscale(field, 2, module, tile=tile), (12, 16)):
            np.testing.assert_array_equal(large.views, field.views.repeat(2, 2).repeat(2, 3))
    assert module.training


def test_what_a_module_caches_can_be_trained_with_afterwards():
    class Caching(nn.Module):
        mask = None

        def forward(self, luma):
            if self.mask is None:
                self.mask = torch.ones(1)
            return doubled(luma * self.mask)

    module, luma = Caching(), torch.ones(1, 1, 1, 2, 2, requires_grad=True)
    upscale(scene(size=(16, 16)), 2, module)
    module(luma).sum().backward()
    assert (luma.grad == 4).all()


def test_tiles_shrink_when_it_runs_out_of_memory():
    def small_card(luma):
        if luma.shape[-1] > 32:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return doubled(luma).numpy()

    field = luma_field(scene())
    large = upscale(field, 2, small_card)
    np.testing.assert_array_equal(large.views, field.views.repeat(2, 2).repeat(2, 3))


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (doubled, r"made \[1, 5, 5, 32, 32\].*x4 is \[1, 5, 5, 64, 64\]"),
        (lambda luma: (luma, luma), "tensor of floats, not a tuple"),
        (lambda luma: luma.byte(), "tensor of floats, not torch.uint8"),
        (lambda luma: doubled(doubled(luma)) / 0, "not finite"),
        (nn.Conv2d(1, 1, 1), r"Conv2d failed on luma \[1, 5, 5, 16, 16\] \(RuntimeError"),
        (Network(doubled, views=7), "7x7 views or more"),
    ],
)
def test_a_network_that_does_not_fit_is_told_why(model, words):
    with pytest.raises(LfsrError, match=words):
        upscale(scene(size=(16, 16)), model=model)
