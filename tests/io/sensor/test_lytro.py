"""Raw Lytro files, built as the cameras lay them out."""

import json
from dataclasses import replace

import imageio.v2 as imageio
import numpy as np
import pytest
from cameras import F01, ILLUM
from imageio.plugins import lytro as plugin
from support import SHARED, needs_shared

import lfsr_cli as lfsr
from lfsr_cli.errors import InputError

SIZE = (400, 480)
PATCHES = np.array(
    [[(0.7, 0.2, 0.2), (0.25, 0.6, 0.25)], [(0.2, 0.3, 0.7), (0.6, 0.6, 0.6)]], np.float32
)


@pytest.fixture(params=[F01, ILLUM], ids=["f01", "illum"])
def camera(request, monkeypatch):
    """One of the cameras with a small sensor, whose size imageio is told of."""
    name = "LYTRO_ILLUM_IMAGE_SIZE" if request.param.is_illum else "LYTRO_F01_IMAGE_SIZE"
    monkeypatch.setattr(plugin, name, SIZE)
    return replace(request.param, camera=replace(request.param.camera, size=SIZE, vignetting=0))


def chart(lytro):
    """The packed frame of four patches of colour."""
    views = PATCHES.repeat(40, 0).repeat(40, 1)[None, None]
    return lytro.frame(lytro.camera.capture(lytro.camera_rgb(views)))


def save(path, data):
    path.write_bytes(data)
    return path


def assert_chart(field, clean=slice(1, -1)):
    """No view is tinted, nor a `clean` one speckled. The outermost need a white image for that."""
    assert (field.storage.layout, field.bits, field.channels) == ("sensor", 16, 3)
    spans = slice(2, 12), slice(-12, -2)
    for row, column in np.ndindex(2, 2):
        errors = field.views[:, :, spans[row], spans[column]] / 65535 - PATCHES[row, column]
        assert np.abs(errors.mean((2, 3))).max() < 0.02
        assert errors[clean, clean].std((2, 3)).max() < 0.03


def test_a_container_comes_back_in_the_right_colours(camera, tmp_path):
    assert_chart(lfsr.read(save(tmp_path / "IMG_0001.LFR", camera.container(chart(camera)))))


def test_a_raw_white_image_does_not_tint_a_raw_capture(camera, tmp_path):
    capture = save(tmp_path / "a.raw", chart(camera))
    (tmp_path / "a_metadata.json").write_text(json.dumps(camera.metadata))
    white = save(tmp_path / "MOD_0001.RAW", camera.frame(camera.camera.white * [0.5, 0.9, 0.7]))
    as_in_the_camera = {"picture": {"frameArray": [{"frame": {"metadata": camera.metadata}}]}}
    (tmp_path / "MOD_0001.TXT").write_text(json.dumps({"master": as_in_the_camera}))
    assert_chart(lfsr.read(capture, white=white), clean=slice(None))


def test_imageio_agrees_with_the_simulated_files(camera, tmp_path):
    light = np.random.default_rng(0).random((*SIZE, 1)).repeat(3, 2)
    path = tmp_path / ("a.lfr" if camera.is_illum else "a.lfp")
    save(path, camera.container(camera.frame(light)))
    options = {"include_thumbnail": False} if camera.is_illum else {}
    read = imageio.imread(path, f"lytro-{path.suffix[1:]}", **options)
    black = 64 / 1023 if camera.is_illum else 168 / 4095
    assert np.abs(read - (black + light[..., 0] * (1 - black))).max() < 1e-3


@needs_shared
@pytest.mark.parametrize("camera", [ILLUM], indirect=True)
def test_real_illum_metadata(camera, tmp_path):
    metadata = json.loads((SHARED / "sensors/illum-frame-metadata.json").read_text())
    metadata["image"] |= {"height": SIZE[0], "width": SIZE[1]}
    assert_chart(lfsr.read(save(tmp_path / "a.lfr", camera.container(chart(camera), metadata))))


def test_bad_files_name_the_cause(camera, tmp_path):
    frame = bytes(len(chart(camera)))
    whole = camera.container(frame)
    colourless = {"image": {k: v for k, v in camera.metadata["image"].items() if k != "color"}}
    wide = {"image": camera.metadata["image"] | {"width": 999}}
    for name, data, cause in [
        ("cut.lfr", whole[: len(whole) // 2], "cut short"),
        ("depths.lfp", whole.replace(b"imageRef", b"depthRef"), "no sensor data"),
        ("short.lfr", camera.container(frame[:-60]), "bytes of sensor data"),
        ("colourless.lfr", camera.container(frame, colourless), "lacks 'color'"),
        ("wide.lfr", camera.container(frame, wide), "neither"),
        ("text.lfp", b"hello", "does not start as a Lytro file"),
        ("alone.raw", frame, "needs its metadata"),
        ("black.lfr", whole, "no square or hexagonal lattice"),
    ]:
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            lfsr.read(save(tmp_path / name, data))
