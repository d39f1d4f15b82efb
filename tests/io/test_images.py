import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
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


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["png", "deep png", "tif", "deep tif"])
def test_every_orientation_in_every_depth(tmp_path, kind, orientation):
    pixels = DEEP[..., 0] if "deep" in kind else RGB[..., 0]
    image = Image.fromarray(pixels)
    image.getexif()[274] = orientation
    upright = np.asarray(ImageOps.exif_transpose(image))
    image.save(tmp_path / f"a.{kind[-3:]}", exif=image.getexif())
    np.testing.assert_array_equal(decoded(tmp_path / f"a.{kind[-3:]}")[..., 0], upright)


@pytest.mark.parametrize("planes", ["contig", "separate"])
@pytest.mark.parametrize("compression", ["lzw", "zstd", "packbits", "lzma"])
@pytest.mark.parametrize("dtype", ["u2", "f2", "f4", "f8"])
def test_tiff_in_any_compression_and_plane_order(tmp_path, dtype, compression, planes):
    pixels = (DEEP[..., :3] // 64).astype(dtype)
    tifffile.imwrite(
        tmp_path / "a.tif",
        np.moveaxis(pixels, -1, 0) if planes == "separate" else pixels,
        photometric="rgb",
        planarconfig=planes,
        compression=compression,
        predictor=compression == "lzw",
    )
    np.testing.assert_array_equal(decoded(tmp_path / "a.tif"), pixels)


def test_tiff_that_is_not_plain_grey_or_rgb(tmp_path):
    path, grey = tmp_path / "a.tif", RGB[..., 1]
    tifffile.imwrite(path, 255 - grey, photometric="miniswhite")
    np.testing.assert_array_equal(decoded(path)[..., 0], grey)
    Image.fromarray(grey > 128).save(path, compression="group4")
    np.testing.assert_array_equal(decoded(path)[..., 0], 255 * (grey > 128))
    tifffile.imwrite(path, RGB, compression="jpeg", compressionargs={"level": 100})
    assert np.abs(decoded(path) - RGB.astype(int)).mean() < 3
    with tifffile.TiffWriter(path) as file:
        file.write(RGB[::4, ::4], subfiletype=1)
        file.write(RGB)
    np.testing.assert_array_equal(decoded(path), RGB)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_deep_pngs_transparent_colour_is_alpha(tmp_path, channels):
    pixels = DEEP[..., :channels]
    data = save_image(tmp_path / "a.png", pixels).read_bytes()
    chunk = b"tRNS" + pixels[3, 4].astype(">u2").tobytes()
    chunk = (2 * channels).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    (tmp_path / "a.png").write_bytes(data[:33] + chunk + data[33:])
    alpha = 65535 * (pixels != pixels[3, 4]).any(2)
    np.testing.assert_array_equal(decoded(tmp_path / "a.png"), np.dstack([pixels, alpha]))


@pytest.mark.parametrize(("mode", "settings"), [("1", {}), ("LA", {}), ("P", {"transparency": 3})])
def test_shallow_kinds_of_png(tmp_path, mode, settings):
    Image.fromarray(RGB).convert(mode).save(tmp_path / "a.png", **settings)
    expected = Image.open(tmp_path / "a.png").convert({"1": "L", "LA": "LA", "P": "RGBA"}[mode])
    np.testing.assert_array_equal(decoded(tmp_path / "a.png"), np.atleast_3d(expected))


@pytest.mark.parametrize(
    "data", [b"P1 3 1\n101", b"P2 3 1 15\n0 15\n0", b"P4 3 1\n\xa0", b"P5 3#c\n1 3\n\0\3\0"]
)
def test_the_small_kinds_of_pnm(tmp_path, data):
    (tmp_path / "a.pnm").write_bytes(data)
    assert decoded(tmp_path / "a.pnm").ravel().tolist() == [0, 255, 0]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", ["png", "jpg", "bmp", "ppm", "tif", "webp"])
def test_damage_anywhere_gives_pixels_or_one_line(tmp_path, capfd, suffix):
    path = save_image(tmp_path / f"a.{suffix}", RGB[:12, :12])
    whole, rng, refusals = path.read_bytes(), np.random.default_rng(0), 0
    for start in [*range(0, 40, 2), *rng.integers(len(whole), size=40)]:
        path.write_bytes(whole[:start] + bytes(6) + whole[start + 6 :])
        try:
            decoded(path)
        except LfsrError as error:
            assert path.name in str(error)
            refusals += 1
    assert refusals and capfd.readouterr().err == ""
