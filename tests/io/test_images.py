import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from support import save_image, scene

from lfsr_cli import LfsrError
from lfsr_cli.io.images import read_header, read_pixels

RGB = scene()[0, 0]
DEEP = np.random.default_rng(0).integers(0, 65536, (20, 30, 4), np.uint16)


def decoded(path):
    return read_pixels(read_header(path))


@pytest.mark.parametrize("suffix", ["png", "tiff"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_sixteen_bits_survive(tmp_path, suffix, channels):
    path = save_image(tmp_path / f"a.{suffix}", DEEP[..., :channels])
    np.testing.assert_array_equal(decoded(path), DEEP[..., :channels])


@pytest.mark.parametrize(
    "settings", [{"byteorder": ">"}, {"compression": "zlib"}, {"planarconfig": "separate"}]
)
def test_kinds_of_deep_tiff(tmp_path, settings):
    stored = np.moveaxis(DEEP[..., :3], -1, 0) if "planarconfig" in settings else DEEP[..., :3]
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", **settings)
    np.testing.assert_array_equal(decoded(tmp_path / "a.tif"), DEEP[..., :3])


@pytest.mark.parametrize("peak", [1023, 4095, 65535])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_ppm_keeps_its_maximum(tmp_path, peak, channels):
    pixels = DEEP[..., :channels] & peak
    head = f"P{5 if channels == 1 else 6}\n# a comment\n30 20\n{peak}\n".encode()
    (tmp_path / "a.ppm").write_bytes(head + pixels.astype(">u2").tobytes())
    assert read_header(tmp_path / "a.ppm").peak == peak
    np.testing.assert_array_equal(decoded(tmp_path / "a.ppm"), pixels)


@pytest.mark.parametrize(
    ("mode", "suffix"), [("P", "png"), ("P", "bmp"), ("P", "tif"), ("CMYK", "jpg"), ("CMYK", "tif")]
)
def test_palettes_and_inks_become_rgb(tmp_path, mode, suffix):
    Image.fromarray(RGB).convert(mode).save(tmp_path / f"a.{suffix}")
    expected = np.asarray(Image.open(tmp_path / f"a.{suffix}").convert("RGB"))
    np.testing.assert_array_equal(decoded(tmp_path / f"a.{suffix}"), expected)


@pytest.mark.parametrize("suffix", ["jpg", "tif", "webp"])
def test_a_picture_is_turned_as_viewers_show_it(tmp_path, suffix):
    exif = Image.Exif()
    exif[274] = 6
    settings = {"jpg": {"quality": 100, "subsampling": 0}, "webp": {"lossless": True}, "tif": {}}
    Image.fromarray(RGB).save(tmp_path / f"a.{suffix}", exif=exif, **settings[suffix])
    np.testing.assert_allclose(decoded(tmp_path / f"a.{suffix}"), np.rot90(RGB, -1), atol=5)


def test_the_content_counts_and_not_the_suffix(tmp_path):
    (tmp_path / "a.jpg").write_bytes(cv2.imencode(".png", DEEP[..., :1])[1])
    np.testing.assert_array_equal(decoded(tmp_path / "a.jpg"), DEEP[..., :1])


@pytest.mark.parametrize("share", [0, 0.01, 0.6])
@pytest.mark.parametrize(
    ("suffix", "deep"),
    [
        *((s, False) for s in ("png", "jpg", "bmp", "ppm", "tif", "webp")),
        *((s, True) for s in ("png", "ppm", "tif")),
    ],
)
def test_a_truncated_image_is_refused(tmp_path, suffix, deep, share):
    path = save_image(tmp_path / f"a.{suffix}", DEEP[..., :3] if deep else RGB)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(LfsrError, match=f"a.{suffix}.*copy it again"):
        decoded(path)
