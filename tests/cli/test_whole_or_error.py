"""A write is whole, or an error that names the file: under real signals and limits."""

import os
import resource
import signal
import stat
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import save_views, scene, snapshot

from lfsr_cli import LfsrError, LightField, read, write
from lfsr_cli.system import atomic

QUICK = ("-m", "bicubic", "-s", "2")
SIGNALLED_AT_CALL = """
import itertools, os, signal, sys
from lfsr_cli.cli.main import main
from lfsr_cli.system import atomic
signal.signal(signal.SIGINT, signal.default_int_handler)
number, name, fatal, can_exchange = (sys.argv.pop(1) for _ in range(4))
if can_exchange == "False":
    atomic._exchange = lambda first, second: False
owner = atomic if name == "_exchange" else os
real, calls = getattr(owner, name), itertools.count(1)
def then_signalled(*arguments):
    result = real(*arguments)
    if next(calls) == int(fatal):
        os.kill(os.getpid(), int(number))
    return result
setattr(owner, name, then_signalled)
main()
"""
STATUS = {signal.SIGINT: 130, signal.SIGTERM: 143, signal.SIGKILL: -signal.SIGKILL}


def enlarge_until(number, call, count, output, can_exchange=True):
    """Enlarge `scene` in a process that gets a signal right after its `count`th `call`."""
    script = [SIGNALLED_AT_CALL, int(number), call, count, can_exchange]
    command = [sys.executable, "-c", *script, "upscale", "scene", "-o", output, "--overwrite"]
    done = subprocess.run([*map(str, command), *QUICK], stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (STATUS[number], b"")


def leftovers():
    return list(Path().rglob(".lfsr-*"))


@contextmanager
def file_size_limit(size):
    """What `ulimit -f` does. Python ignores the signal that comes with it."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(("output", "count"), [("out", 9), ("out", 25), ("out.h5", 1)])
def test_a_kill_leaves_no_result_and_the_next_run_tidies_up(lfsr, folder, output, count):
    enlarge_until(signal.SIGKILL, "fsync", count, output)
    assert not Path(output).exists() and leftovers()
    lfsr("upscale", folder, "-o", output, "--skip-existing", *QUICK).ok()
    assert read(output).width == 96
    assert not leftovers()


@pytest.mark.parametrize("number", STATUS)
def test_a_signal_while_encoding_leaves_the_old_result(lfsr, folder, number):
    lfsr("convert", folder, "-o", "out").ok()
    before = snapshot(Path("out"))
    enlarge_until(number, "fsync", 20, "out")
    assert snapshot(Path("out")) == before
    assert number == signal.SIGKILL or not leftovers()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_request_to_stop_between_two_renames_waits_for_the_second(lfsr, folder, number):
    lfsr("convert", folder, "-o", "out").ok()
    enlarge_until(number, "rename", 1, "out", can_exchange=False)
    assert read("out").width == 96 and not leftovers()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux swaps folders in one step")
def test_a_kill_at_the_swap_leaves_the_new_result(lfsr, folder):
    lfsr("convert", folder, "-o", "out").ok()
    enlarge_until(signal.SIGKILL, "_exchange", 1, "out")
    assert read("out").width == 96


def test_after_a_kill_between_two_renames_the_old_result_comes_back(lfsr, folder):
    lfsr("convert", folder, "-o", "out").ok()
    before = snapshot(Path("out"))
    enlarge_until(signal.SIGKILL, "rename", 1, "out", can_exchange=False)
    lfsr("upscale", folder, "-o", "out", *QUICK).refused("out: exists")
    assert snapshot(Path("out")) == before and not leftovers()


def test_a_second_rename_that_fails_puts_the_old_result_back(lfsr, folder, monkeypatch):
    lfsr("convert", folder, "-o", "out").ok()
    before, rename = snapshot(Path()), os.rename
    monkeypatch.setattr(atomic, "_exchange", lambda first, second: False)
    monkeypatch.setattr(os, "rename", lambda a, b: rename(a, "no/such" if a.name == "new" else b))
    lfsr("upscale", folder, "-o", "out", "--overwrite", *QUICK).refused("out: cannot be written")
    assert snapshot(Path()) == before


@pytest.fixture
def among_mine(lfsr, folder):
    """A result in `out`, beside a file that lfsr did not write."""
    lfsr("convert", folder, "-o", "out").ok()
    Path("out/notes.txt").write_text("mine")


@pytest.mark.parametrize("count", [1, 2, 4, 17])
def test_a_kill_among_the_users_files_is_never_taken_for_a_result(lfsr, among_mine, count):
    enlarge_until(signal.SIGKILL, "replace", count, "out")
    lfsr("info", "out").refused("interrupted")
    lfsr("upscale", "scene", "-o", "out", "--overwrite", "--views", 3, *QUICK).ok()
    assert read("out").grid == (3, 3) and len(os.listdir("out")) == 9 + 2
    assert Path("out/notes.txt").read_text() == "mine"


def test_ctrl_c_among_the_users_files_waits_for_the_last_view(among_mine):
    enlarge_until(signal.SIGINT, "replace", 5, "out")
    assert read("out").views.shape == (5, 5, 80, 96, 3) and not leftovers()


IMAGES = ["png", "tiff", "jpg", "bmp", "ppm", "webp"]
OUTPUTS = [
    *[("out", {"format": format}) for format in IMAGES],
    *[(f"out.{format}", {"to": "tiled"}) for format in IMAGES],
    *[(f"out.{format}", {}) for format in ("mat", "h5", "npy", "npz")],
]


@pytest.mark.parametrize(("name", "settings"), OUTPUTS, ids=str)
def test_a_file_cut_short_anywhere_never_replaces_a_good_one(tmp_path, name, settings):
    field = LightField(scene((1, 2), (80, 96)))
    write(field, tmp_path / name, **settings)
    before = snapshot(tmp_path)
    largest = max(map(len, before.values()))
    for size in (1, 700, largest // 2, largest - 300, largest - 1):
        with pytest.raises(LfsrError, match=f"{name}: cannot be written"), file_size_limit(size):
            write(field, tmp_path / name, overwrite=True, **settings)
        assert snapshot(tmp_path) == before


def test_the_command_fails_under_a_limit_on_file_size(lfsr, folder):
    with file_size_limit(9000):
        outcome = lfsr("upscale", "scene", *QUICK, "-o", "out", "--format", "bmp")
    outcome.refused("out: cannot be written: File too large")
    assert os.listdir() == ["scene"]


@pytest.mark.parametrize(("name", "mode"), [("real", 0o2750), ("real.h5", 0o600)])
def test_replacing_keeps_a_link_and_the_permissions(lfsr, folder, name, mode):
    link = Path(name.replace("real", "link"))
    lfsr("convert", folder, "-o", name).ok()
    link.symlink_to(name)
    os.chmod(name, mode)
    lfsr("upscale", folder, "-o", link, "--overwrite", *QUICK).ok()
    assert link.is_symlink() and read(name).width == 96
    assert stat.S_IMODE(os.stat(name).st_mode) == mode


def test_an_empty_folder_keeps_its_permissions(lfsr, folder):
    os.mkdir("out", 0o700)
    lfsr("convert", folder, "-o", "out").ok()
    assert stat.S_IMODE(os.stat("out").st_mode) == 0o700


@pytest.mark.parametrize("output", ["loop", "loop/out", "file/out", "x" * 300])
def test_an_output_that_cannot_be_reached_gets_one_line(lfsr, tmp_path, output):
    save_views(tmp_path / "scene", scene((2, 2)))
    Path("loop").symlink_to("loop")
    Path("file").touch()
    lfsr("convert", "scene", "-o", output).refused(f"{output}: cannot be written")
