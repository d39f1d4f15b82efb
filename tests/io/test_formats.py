"""Checks that every entry of the table gets, so that a new format is held to what it declares."""

import numpy as np
import pytest
from support import scene

from lfsr_cli import LightField, read, write
from lfsr_cli.io import formats, images
from lfsr_cli.io.formats.common.image import Picture


@pytest.mark.parametrize("format", formats.IMAGE_FORMATS.values(), ids=lambda format: format.name)
def test_an_image_format_holds_what_its_entry_says(tmp_path, format):
    pixels = scene()[0, 0][..., [1, 1, 1, 0] if format.alpha else [1, 1, 1]]
    peak = {8: 255, 16: 1023 if format.any_peak else 65535, 32: 1}[format.bits]
    pixels = (pixels / 255 * peak).astype({8: "u1", 16: "u2", 32: "f4"}[format.bits])
    picture = Picture(np.array_split(pixels, 3), *pixels.shape[:2], peak, b"a profile")
    images.write_image(tmp_path / "no suffix", format.name, picture)

    header = images.read_header(tmp_path / "no suffix")
    assert (header.format, header.peak, bool(header.icc)) == (format.name, peak, format.icc)
    np.testing.assert_allclose(images.read_pixels(header), pixels, atol=6 if format.lossy else 0)


@pytest.mark.parametrize("format", formats.ARRAY_FORMATS.values(), ids=lambda format: format.name)
def test_an_array_format_is_a_form_under_each_of_its_suffixes(tmp_path, format):
    for suffix in format.suffixes:
        write(LightField(scene()), tmp_path / f"a{suffix}", to=format.name)
        np.testing.assert_array_equal(read(tmp_path / f"a{suffix}").views, scene())
