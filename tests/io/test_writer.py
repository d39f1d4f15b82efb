import tempfile
from pathlib import Path

import cv2
import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms
from support import lenslet, save_views, scene, tiled

from lfsr_cli import LfsrError, LightField, read, upscale, write
from lfsr_cli.io import mosaic
from lfsr_cli.lightfield import Storage
from lfsr_cli.system import machine

# Each lossless image format, with the peaks and channels that it holds.
IMAGES = {
    "png": ((255, 65535), (1, 2, 3, 4)),
    "tiff": ((255, 65535), (1, 2, 3, 4)),
    "ppm": ((255, 1023, 65535), (1, 3)),
    "bmp": ((255,), (1, 3)),
    "webp": ((255,), (3, 4)),
}
FORMS = [(to, format) for to in ("views", "lenslet", "tiled") for format in IMAGES]
FORMS += [("mat", None), ("h5", None), ("npy", None)]
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def name_of(to, format):
    return "there" if to == "views" else f"there.{format or to}"


@pytest.mark.parametrize(("to", "format"), FORMS)
@settings(max_examples=8)
@given(st.data())
def test_there_and_back_bit_for_bit(to, format, data):
    peaks, counts = IMAGES.get(format, IMAGES["png"])
    peak, channels = data.draw(st.sampled_from(peaks)), data.draw(st.sampled_from(counts))
    shape = [data.draw(st.integers(*span)) for span in ((1, 3), (2, 3), (5, 9), (5, 9))]
    views = np.random.default_rng(shape).integers(0, peak + 1, (*shape, channels))
    field = LightField(
        views.astype("u1" if peak == 255 else "u2"), peak, storage=Storage(icc=PROFILE)
    )
    with tempfile.TemporaryDirectory() as folder:
        write(field, Path(folder, name_of(to, format)), to=to, format=format)
        back = read(Path(folder, name_of(to, format)))
    np.testing.assert_array_equal(back.views, field.views, strict=True)
    assert (back.peak, back.storage.icc) == (peak, PROFILE)


def test_every_form_upscales_to_the_same_pixels(lfsr, tmp_path):
    views = scene((3, 3), (24, 32))
    save_views(tmp_path / "in", views)
    expected = upscale(LightField(views), 2).views
    for index, (to, format) in enumerate(FORMS):
        there = Path(str(index), name_of(to, format))
        lfsr(
            "convert", "in", "-o", there, "--to", to, *(["--format", format] if format else [])
        ).ok()
        for record in there.parent.rglob(".*.json"):
            record.unlink()  # The files must do by themselves.
        lfsr("upscale", there, "-s", 2, "--out-dir", f"large{index}").ok()
        np.testing.assert_array_equal(read(Path(f"large{index}", there.name)).views, expected)
        lfsr("convert", there, "-o", f"back{index}", "--format", "png").ok()
        np.testing.assert_array_equal(read(f"back{index}").views, views)


@pytest.mark.parametrize("layout", [lenslet, tiled])
def test_other_programs_read_our_mosaics(tmp_path, layout, monkeypatch):
    monkeypatch.setattr(mosaic, "_STRIP_BYTES", 5000)
    monkeypatch.setattr(machine, "threads", lambda: 3)
    views = scene((3, 4)).astype("u2") * 201
    write(LightField(views, storage=Storage(icc=PROFILE)), tmp_path / "a.png", to=layout.__name__)
    np.testing.assert_array_equal(cv2.imread(tmp_path / "a.png", -1)[..., ::-1], layout(views))
    with Image.open(tmp_path / "a.png") as image:
        assert image.info["icc_profile"] == PROFILE


@pytest.mark.parametrize("between", ["views", "a.npy", "a.mat", "a.h5"])
def test_ten_bits_fill_a_png_and_come_back(tmp_path, between):
    views = np.arange(4 * 16 * 16, dtype="u2").reshape(2, 2, 16, 16, 1)
    write(LightField(views, 1023), tmp_path / between)
    write(read(tmp_path / between), tmp_path / "png")
    assert cv2.imread(tmp_path / "png" / "view_01_01.png", -1).max() == 65535
    write(read(tmp_path / "png"), tmp_path / "ppm", format="ppm")
    np.testing.assert_array_equal(read(tmp_path / "ppm").views, views)


def test_floats_fill_a_png_and_stay_floats_in_a_tiff(tmp_path):
    field = LightField(scene() / np.float32(255))
    write(field, tmp_path / "png")
    np.testing.assert_array_equal(read(tmp_path / "png").views, scene().astype("u2") * 257)
    write(field, tmp_path / "tiff", format="tif")
    np.testing.assert_array_equal(read(tmp_path / "tiff").views, field.views)


def test_jpeg_comes_back_as_png_unless_asked_for(tmp_path):
    field = read(save_views(tmp_path / "in", scene(), lambda r, c, i: f"Cam{i}.JPG"))
    write(field, tmp_path / "a")
    assert read(tmp_path / "a").storage.names[0, 1] == "Cam1.png"
    np.testing.assert_array_equal(read(tmp_path / "a").views, field.views)
    write(field, tmp_path / "b", format="jpeg")
    assert Image.open(tmp_path / "b" / "Cam1.JPG").format == "JPEG"


def test_ntire_naming_gives_8_bit_rgb_bitmaps(tmp_path):
    write(
        LightField(np.concatenate([scene(), scene()[..., :1]], -1) / 255), tmp_path, naming="ntire"
    )
    np.testing.assert_array_equal(Image.open(tmp_path / "View_4_3.bmp"), scene()[4, 3])


@pytest.mark.parametrize(
    ("views", "name", "flags", "message"),
    [
        (np.zeros((2, 2, 8, 8, 3), "u2"), "a", {"format": "bmp"}, "8 bits"),
        (np.zeros((2, 2, 8, 8, 4), "u1"), "a", {"format": "jpg"}, "alpha"),
        (np.zeros((2, 2, 8, 9000, 3), "u1"), "a.webp", {"to": "tiled"}, "18000x16"),
        (np.zeros((2, 2, 8, 8, 3), "u1"), "a.png", {}, "--to lenslet"),
        (np.zeros((2, 2, 8, 8, 3), "u1"), "a.png", {"to": "mat"}, "ends in .mat"),
        (np.zeros((2, 2, 8, 8, 3), "u1"), "a", {"format": "gif"}, "unknown format"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, views, name, flags, message):
    with pytest.raises(LfsrError, match=message):
        write(LightField(views), tmp_path / name, **flags)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
def test_a_mat_file_holds_the_axes_in_reverse(tmp_path, monkeypatch, threads, dtype):
    monkeypatch.setattr(machine, "threads", lambda: threads)
    views = scene((2, 3), (9, 70))[::-1, :, :, ::-1]
    field = LightField((views / 255 if "f" in dtype else views).astype(dtype))
    write(field, tmp_path / "a.mat")
    with h5py.File(tmp_path / "a.mat") as file:
        np.testing.assert_allclose(file["LF"][()].T, field.views / field.peak, rtol=1e-6)
