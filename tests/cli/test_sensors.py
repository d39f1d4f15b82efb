"""Sensor images through the commands."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from cameras import Camera
from support import SHARED, lenslet, needs_shared, save_image, scene, snapshot, tiled

from lfsr_cli import evaluate, read
from lfsr_cli.inference import survey
from lfsr_cli.io.sensor import reading
from lfsr_cli.lightfield import quantize
from lfsr_cli.models import catalog

CAMERA = Camera((260, 300), 8.3, True, -0.6)


def save_frame(path, camera=CAMERA, seed=0):
    light = camera.capture(scene(seed=seed) / np.float32(255))
    return save_image(path, quantize(0.9 * light + 0.04, 65535))


@pytest.fixture
def frame(tmp_path):
    return save_frame(tmp_path / "in/frame_1.tif")


@pytest.fixture
def calibration(tmp_path):
    white = save_image(tmp_path / "in/white.tif", quantize(0.9 * CAMERA.white + 0.04, 65535))
    dark = save_image(tmp_path / "in/dark.tif", quantize(0 * CAMERA.white + 0.04, 65535))
    return "--white", white, "--dark", dark


def test_info_tells_of_the_lenslets(lfsr, frame):
    (found,) = lfsr("info", "--json", frame).ok().json
    assert (found["layout"], found["bits"], found["channels"]) == ("sensor", 16, 3)
    assert found["lenslets"] == {
        "packing": "hexagonal",
        "pitch": pytest.approx(8.3, rel=1e-3),
        "rotation": pytest.approx(-0.6, abs=0.03),
    }
    assert lfsr("info", "--json", frame, "--grid", "3x5").ok().json[0]["grid"] == [3, 5]


def test_a_batch_gives_folders_and_resumes(lfsr, frame, tmp_path):
    save_frame(frame.with_name("frame_2.png"), seed=1)
    save_image(tmp_path / "in/mosaic.png", lenslet(scene()))
    made = lfsr("convert", "in", "--out-dir", "out", "--json").ok().json
    assert [row["output"] for row in made] == ["out/frame_1", "out/frame_2", "out/mosaic.png"]
    assert np.array_equal(read(tmp_path / "out/frame_1").views, read(frame).views)
    again = lfsr("convert", "in", "--out-dir", "out", "--json", "--skip-existing").ok().json
    assert [(row["output"], row["status"]) for row in again] == [
        (row["output"], "skipped") for row in made
    ]


def test_two_frames_of_one_name_do_not_share_a_folder(lfsr, frame, tmp_path):
    twin = save_frame(frame.with_suffix(".png"), seed=1)
    outcome = lfsr("convert", frame, twin, "--out-dir", "out", "--overwrite")
    assert (outcome.status, outcome.err.count("same name")) == (1, 2)
    assert not (tmp_path / "out/frame_1").exists()


def test_a_batch_measures_the_white_image_once(lfsr, frame, calibration, monkeypatch, tmp_path):
    save_frame(frame.with_name("frame_2.tif"), seed=1)
    calls, calibrate = [], reading.calibrate
    monkeypatch.setattr(reading, "calibrate", lambda *both: calls.append(1) or calibrate(*both))
    made = lfsr("convert", "in", "--out-dir", "out", *calibration).ok()
    assert (made.out.split(), len(calls)) == (["out/frame_1", "out/frame_2"], 1)
    expected = read(frame, white=calibration[1], dark=calibration[3])
    assert np.array_equal(read(tmp_path / "out/frame_1").views, expected.views)

    save_image(calibration[1], quantize(0.8 * CAMERA.white + 0.04, 65535))
    resumed = lfsr("convert", frame, "-o", "out/frame_1", "--skip-existing", *calibration)
    resumed.refused("another white image")


def test_white_and_dark_images_in_the_folder_are_not_scenes(lfsr, frame, calibration):
    files = {"white": calibration[1], "dark": calibration[3]}
    assert np.array_equal(read(frame.parent, **files).views, read(frame, **files).views)

    scores = lfsr("eval", "in", "-m", "bicubic", "-s", 2, "--json", *calibration).ok().json
    assert [row["scene"] for row in scores] == ["frame_1"]
    [row] = evaluate(sorted(frame.parent.iterdir()), "bicubic", 2, **files)
    [uncalibrated] = evaluate(frame, "bicubic", 2)
    assert row["psnr"] == scores[0]["psnr"] != uncalibrated["psnr"]

    save_frame(frame.with_name("frame_2.tif"), seed=1)
    tiny = ["-s", 2, "--steps", 1, "--config", "blocks=1", "--recipe", "patch=8"]
    lfsr("train", "in", "-o", "w.safetensors", *tiny, *calibration).ok()
    training = catalog.find("w.safetensors").training
    assert sorted(training["scenes"] + training["held_out"]) == ["frame_1.tif", "frame_2.tif"]


@pytest.mark.parametrize("command", ["convert --to tiled -o", "refocus -o", "eval --csv"])
def test_the_white_image_is_never_overwritten(lfsr, frame, calibration, tmp_path, command):
    before = snapshot(tmp_path)
    lfsr(*command.split(), calibration[1], frame, "--overwrite", *calibration).refused("white.tif")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "output", ["views", "a.mat", "a.h5", "a.npy", "a.png --to lenslet", "a.npz"]
)
def test_the_lattice_survives_convert(lfsr, frame, tmp_path, output):
    lfsr("convert", frame, "--crop", "3,2,28,26", "-o", *output.split()).ok()
    kept = read(tmp_path / output.split()[0], crop=(2, 1, 20, 20)).lattice
    expected = read(frame).lattice.maps(23, 25)[:, 3:, 5:]
    assert kept.maps(20, 20) == pytest.approx(expected, abs=1e-5)


def test_upscale_is_told_the_lattice_and_does_not_pass_it_on(lfsr, frame, tmp_path, monkeypatch):
    lfsr("convert", frame, "-o", "views", "--views", 3, "--crop", "0,0,16,16").ok()
    monkeypatch.setattr(survey, "find_lattice", lambda views: pytest.fail("it was searched for"))
    lfsr("upscale", "views", "-o", "large", "-s", 2).ok()
    assert read(tmp_path / "large").lattice is None


def test_changed_views_lose_the_lattice(lfsr, frame, tmp_path):
    lfsr("convert", frame, "-o", "views", "--views", 3).ok()
    for path in (tmp_path / "views").glob("view*"):
        cv2.imwrite(str(path), cv2.imread(str(path))[1:, 2:])
    assert "lattice" in json.loads((tmp_path / "views/.lfsr.json").read_text())["form"]
    assert read(tmp_path / "views").lattice is None


def test_mosaics_with_dark_corners_are_split_without_resampling(tmp_path):
    views = scene((9, 9), (40, 40))
    aperture = Camera((9, 9), 9, False, shift=0, vignetting=0).white
    dark_views = (views * aperture[:, :, None, None]).astype(np.uint8)
    vignette = Camera((40, 40), 40, False, shift=0, vignetting=0).white
    dark_corners = (views * vignette).astype(np.uint8)
    for layout, expected in ((lenslet, dark_views), (tiled, dark_corners)):
        field = read(save_image(tmp_path / "a.png", layout(expected)))
        assert field.storage.layout == layout.__name__
        assert np.array_equal(field.views, expected)


@pytest.mark.parametrize(
    ("pitch", "rotation", "shift"), [(10, 0, 0), (10, 0.3, 0.5), (10.04, 0, 0.5)]
)
def test_nearly_a_mosaic_is_a_sensor_image(tmp_path, pitch, rotation, shift):
    camera = Camera((300, 400), pitch, False, rotation, shift * (1 + 1j))
    assert read(save_frame(tmp_path / "a.png", camera)).storage.layout == "sensor"


def test_bad_input_gets_one_line(lfsr, frame, calibration, tmp_path):
    photo = save_image(tmp_path / "photo.png", cv2.resize(scene()[0, 0], CAMERA.size[::-1]))
    other = save_frame(tmp_path / "other.tif", replace(CAMERA, pitch=9))
    lfsr("info", photo, "--layout", "sensor").refused("photo.png", "no square or hexagonal")
    lfsr("info", photo, *calibration).refused("photo.png", "does not show the lenslets")
    lfsr("info", other, *calibration).refused("other.tif", "white.tif", "same camera")
    lfsr("info", frame, "--white", photo).refused("photo.png", "evenly lit")
    lfsr("info", frame, "--white", "gone.tif").refused("gone.tif")
    lfsr("info", frame, "--layout", "tiled", *calibration).refused("for sensor images")


def test_raw_files_are_inputs_unless_their_views_lie_beside_them(lfsr, tmp_path):
    np.save(tmp_path / "IMG_1__Decoded.npy", scene())
    for name in ("IMG_1.LFR", "IMG_2.LFR", "notes.raw"):
        (tmp_path / name).write_text("damaged")
    outcome = lfsr("info", ".")
    outcome.refused("IMG_2.LFR")
    assert "passed over IMG_1.LFR" in outcome.out


@needs_shared
@pytest.mark.parametrize(
    ("name", "packing", "pitch", "rotation"),
    [
        ("sensors/lytro-f01/IMG_2.jpg", "hexagonal", 9.930, -0.28),
        ("sensors/lytro-f01/IMG_4.jpg", "hexagonal", 9.930, -0.28),
        ("inputs/raw-hexagonal.jpg", "hexagonal", 9.93, -0.28),
        ("sensors/letters/letters_ULF_M1.png", "square", 48.24, 0.13),
    ],
)
def test_real_sensor_images(name, packing, pitch, rotation):
    found = read(SHARED / name, views=1).storage.lenslets
    assert found.packing == packing
    assert found.pitch == pytest.approx(pitch, rel=1e-3)
    assert found.rotation == pytest.approx(rotation, abs=0.03)
