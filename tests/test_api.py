import numpy as np
import pytest
import torch
from support import drawn, save_views, scene

from lfsr_cli import LfsrError, LightField, Network, evaluate, load_model, read, upscale, write

VIEWS = scene(size=(16, 16))
FIELD = LightField(VIEWS)


def test_upscale_takes_arrays_and_paths(tmp_path):
    folder = save_views(tmp_path / "scene", VIEWS)
    expected = upscale(FIELD, 2, "bicubic").views
    for given in (VIEWS, folder, str(folder)):
        large = upscale(given, np.int64(2), "bicubic")
        assert isinstance(large, LightField)
        np.testing.assert_array_equal(large.views, expected)


@pytest.mark.parametrize("output", ["views", "a.npy", "a.mat", "a.h5"])
@pytest.mark.parametrize(
    ("dtype", "peak", "is_luma"),
    [("u1", 0, True), ("f4", 255, False), ("f8", 254.5, True), ("u2", np.uint16(255), False)],
)
def test_every_type_and_white_keeps_its_values(tmp_path, output, dtype, peak, is_luma):
    field = LightField(VIEWS[..., :1].clip(30, 220).astype(dtype), peak, is_luma)
    large = upscale(field, 2, "bicubic")
    assert (large.views.dtype, large.peak) == (field.views.dtype, field.peak)
    assert large.views.mean() == pytest.approx(field.views.mean(), abs=0.1)
    write(field, tmp_path / output)
    np.testing.assert_allclose(read(tmp_path / output).luma(), field.luma(), atol=1e-4)


MISTAKES = [
    (lambda: upscale(torch.zeros(5, 5, 8, 8)), r"not a Tensor.*\.numpy\(\)"),
    (lambda: upscale([[1, 2]]), "not a list"),
    (lambda: upscale(None), "numpy array"),
    (lambda: upscale("missing"), "missing"),
    (lambda: upscale(VIEWS[0]), "stack of 5 images"),
    (lambda: upscale(VIEWS.astype(float)), "0..1"),
    (lambda: upscale(LightField(VIEWS * np.nan)), "NaN"),
    (lambda: upscale(FIELD, "dpt"), "scale must be 2 or 4, not 'dpt'"),
    (lambda: upscale(FIELD, 2.0), "scale must be 2 or 4"),
    (lambda: upscale(FIELD, 2, None), "a model is"),
    (lambda: upscale(FIELD, 2, VIEWS), "a model is"),
    (lambda: upscale(FIELD, 2, torch.nn.Identity), "an instance"),
    (lambda: upscale(FIELD, tile=0), "tile must be"),
    (lambda: upscale(FIELD, tile=2.5), "tile must be"),
    (lambda: upscale(FIELD, device=7), "unknown device"),
    (lambda: upscale(FIELD, precision=None), "unknown precision"),
    (lambda: upscale(FIELD, 2, "bicubic", orientation="up"), "unknown orientation"),
    (lambda: LightField(VIEWS, peak=1023), "peak"),
    (lambda: LightField(VIEWS, is_luma=True), "one channel"),
    (lambda: read(None), "path must be"),
    (lambda: read("x" * 5000), "too long"),
    (lambda: read("a", grid=5), r"\(rows, columns\)"),
    (lambda: read("a", crop=(1, 2)), "crop must be"),
    (lambda: read("a", views="5"), "views must be"),
    (lambda: write(VIEWS, "a"), "LightField"),
    (lambda: write("a", FIELD), "LightField"),
    (lambda: write(FIELD, "a", format=1), "format must be"),
    (lambda: load_model(4), "name or a path"),
    (lambda: Network(abs, margin=-1), "margin must be"),
    (lambda: evaluate([], "bicubic"), "empty"),
    (lambda: evaluate([FIELD], "bicubic"), "must be a path"),
    (lambda: evaluate("missing", "bicubic"), "missing"),
    (lambda: evaluate(FIELD, ["dpt", "bicubic"]), "a model is"),
    (lambda: evaluate(FIELD, {}), "nothing to score"),
    (lambda: evaluate(FIELD, {"bicubic": "dpt"}), "another name"),
    (lambda: evaluate(FIELD, result=FIELD), "result must be a path"),
    (lambda: evaluate(FIELD, degrade="fog"), "unknown degradation"),
    (lambda: evaluate(FIELD, as_published=True, tile=8), "as_published"),
]


@pytest.mark.parametrize(("mistake", "words"), MISTAKES)
def test_every_mistake_is_one_line_of_lfsr_error(mistake, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(LfsrError, match=words) as raised:
        mistake()
    assert "\n" not in str(raised.value)


def without_times(rows):
    return [{**row, "seconds": None} for row in rows]


def test_evaluate_returns_the_rows_that_eval_prints(lfsr, tmp_path):
    for seed in (0, 1):
        save_views(tmp_path / "set" / str(seed), drawn(seed, size=(32, 32)))
    flags = ["-s", 2, "--views", 3, "--degrade", "noise", "--result", "same=set"]
    printed = lfsr("eval", "set", "-m", "dpt-lite", *flags, "--json").ok().json
    rows = evaluate("set", "dpt-lite", scale=2, views=3, degrade="noise", result={"same": "set"})
    assert len(rows) == 4
    assert without_times(rows) == without_times(printed)


def test_a_loaded_model_sets_the_scale_and_views_in_memory_score_as_files_do(tmp_path):
    views = drawn(size=(32, 32))
    [loaded] = evaluate(views, load_model("dpt-lite", 2))
    [named] = evaluate(save_views(tmp_path / "a", views), scale=2)
    assert (loaded["model"], loaded["scale"], loaded["psnr"]) == ("dpt-lite", 2, named["psnr"])
