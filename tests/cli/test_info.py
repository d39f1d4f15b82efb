import subprocess
import sys

import numpy as np
import pytest
from support import SHARED, drawn, needs_shared, save_views, scene

from lfsr_cli import LightField, read, write
from lfsr_cli.geometry.lenslets import find_lattice
from lfsr_cli.imaging.degrade import Degradation
from lfsr_cli.imaging.lattice import Lattice
from lfsr_cli.io import folder as folder_module
from lfsr_cli.io import images


def test_info_as_json_and_as_text(lfsr, folder):
    assert lfsr("info", "scene", "--json").ok().json == [
        {
            "input": "scene",
            "layout": "views",
            "grid": [5, 5],
            "width": 48,
            "height": 40,
            "bits": 8,
            "channels": 3,
            "orientation": "standard",
            "lattice": False,
            "disparity": pytest.approx([-0.6, 0.9], abs=0.15),
            "passed_over": [],
        }
    ]
    outcome = lfsr("info", "absent", "scene")
    outcome.refused("absent", "No such file")
    assert outcome.out.startswith("scene: 5x5 views of 48x40, 8-bit RGB")


def test_reorient_writes_the_standard_orientation(lfsr, tmp_path):
    save_views(tmp_path / "in", scene((3, 4)).swapaxes(0, 1)[::-1])
    assert lfsr("info", "in", "--json").json[0]["orientation"] == "swapped-mirrored"
    lfsr("convert", "in", "-o", "out", "--reorient").ok()
    np.testing.assert_array_equal(read("out").views, scene((3, 4)))


@pytest.mark.parametrize(
    ("arguments", "barred"), [(["--help"], "numpy"), (["info", "scene"], "torch")]
)
def test_quick_commands_import_nothing_heavy(folder, arguments, barred):
    code = "import sys; from lfsr_cli.cli.main import lfsr\n"
    code += f"sys.exit(lfsr({arguments}, standalone_mode=False) or {barred!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=folder.parent).returncode == 0


@needs_shared
@pytest.mark.parametrize(
    ("name", "layout", "side", "width", "height", "orientation"),
    [
        ("hci-benchmark", "views", 9, 96, 96, "standard"),
        ("stanford-gantry", "views", 17, 80, 64, "mirrored"),
        ("inria-from-3", "views", 9, 80, 60, "standard"),
        ("running-index", "views", 9, 99, 61, "standard"),
        ("serpentine-index", "views", 10, 64, 64, "swapped"),
        ("lenslet-5x5.png", "lenslet", 5, 112, 80, "swapped"),
        ("tiled-5x5.png", "tiled", 5, 112, 80, "standard"),
        ("lenslet-13x13.png", "lenslet", 13, 64, 64, None),
    ],
)
def test_real_samples(lfsr, name, layout, side, width, height, orientation):
    [found] = lfsr("info", SHARED / "inputs" / name, "--json").ok().json
    assert [found[key] for key in ("layout", "grid", "width", "height")] == [
        layout,
        [side, side],
        width,
        height,
    ]
    assert orientation in (None, found["orientation"])


@needs_shared
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("processed-lytro.lfp", "no sensor data"),
        ("ordinary-photo.png", "ordinary"),
    ],
)
def test_real_samples_that_are_not_light_fields(lfsr, name, cause):
    lfsr("info", SHARED / "inputs" / name).refused(name, cause)


def test_a_large_folder_is_understood_from_its_central_row_and_column(lfsr, tmp_path, monkeypatch):
    save_views(tmp_path / "in", scene()[::-1])
    decoded, decode_one = [], images.read_pixels
    monkeypatch.setattr(folder_module, "_MOST_PIXELS_DECODED_WHOLE", 0)
    monkeypatch.setattr(images, "read_pixels", lambda h: decoded.append(h) or decode_one(h))
    assert lfsr("info", "in", "--json").ok().json[0]["orientation"] == "mirrored"
    assert len(decoded) == 9


@pytest.mark.parametrize("form", ["views", "npy", "tiled"])
def test_a_lattice_is_found_on_the_whole_input_and_follows_the_selection(lfsr, form):
    truth = LightField(drawn(grid=(3, 3), size=(192, 192))).luma()
    luma, _ = Degradation(lattice=Lattice(0.3)).apply(truth, 2, np.random.default_rng(0))
    name = {"views": "in", "npy": "in.npy", "tiled": "in.png"}[form]
    write(LightField(luma), name, to=form)
    whole = find_lattice(read(name).views)
    part = read(name, views=1, crop=(13, 5, 16, 16))
    assert find_lattice(part.views) is None and part.lattice == whole.cropped(5, 13)
    assert lfsr("info", name, "--crop", "13,5,16,16", "--json").ok().json[0]["lattice"] is True
