"""What scripts and clusters rely on: dry runs, logs, counts, and a batch that nothing ends."""

import logging
import os
import pty
import re
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import click
import numpy as np
import pytest
from support import lenslet, process, save_image, save_views, scene, snapshot

from lfsr_cli import LightField, read, write
from lfsr_cli.batch import jobs, memory
from lfsr_cli.cli import main, progress
from lfsr_cli.errors import DeviceError
from lfsr_cli.inference import device, pipeline
from lfsr_cli.io import writer
from lfsr_cli.io.reader import ReadOptions
from lfsr_cli.system import machine

QUICK = ("-m", "bicubic", "-s", "2")


@pytest.fixture
def three(tmp_path):
    return [save_views(tmp_path / name, scene((2, 3))).name for name in "abc"]


def test_a_dry_run_says_what_would_happen_and_writes_nothing(lfsr, three):
    job = ("upscale", "--out-dir", "o", "--to", "mat", "--skip-existing", *QUICK)
    lfsr(*job, "a").ok()
    Path("o/c.mat").touch()
    before = snapshot(Path())
    outcome = lfsr(*job, *three, "--dry-run")
    assert outcome.out.splitlines() == [
        "a -> o/a.mat: up to date",
        "b (2x3 views of 48x40, 8-bit, png views) -> "
        "o/b.mat (2x3 views of 96x80, float, mat array)",
    ]
    assert outcome.status == 1 and "o/c.mat: exists" in outcome.err
    assert outcome.err.endswith("lfsr: 1 to write, 1 to skip, 1 failed\n")
    entries = lfsr(*job, *three, "--dry-run", "--json").json
    assert [entry["status"] for entry in entries] == ["skipped", "planned", "failed"]
    lfsr("convert", "a", "-o", "new/folder", "--dry-run").ok()
    assert snapshot(Path()) == before and not Path("new").exists()


def test_verbose_gives_a_line_for_each_input(lfsr, three):
    outcome = lfsr("upscale", "a", "b", "--out-dir", "o", "--verbose", *QUICK).ok()
    *lines, counts = outcome.err.splitlines()
    for name, line in zip("ab", lines, strict=True):
        assert line.startswith(f"lfsr: {name} (2x3 views of 48x40, 8-bit, png views) -> o/{name}")
        assert re.search(r": device cpu, precision float32, \d+\.\d\d s$", line)
    assert counts == "lfsr: 2 written, 0 skipped, 0 failed"
    assert outcome.out == "o/a\no/b\n"


def test_a_warning_is_one_line_and_quiet_leaves_only_errors(lfsr, three, monkeypatch):
    def falling_back(*arguments, opener=pipeline.open_enlarger):
        device.fall_back(DeviceError("device cuda is\nfull; use --device cpu"))
        return opener(*arguments)

    monkeypatch.setattr(pipeline, "open_enlarger", falling_back)
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    job = ("upscale", "a", "absent", "--out-dir", "o", "--overwrite", *QUICK)
    quiet = lfsr(*job, "--quiet")
    assert re.fullmatch("lfsr: absent: .*\n", quiet.err) and quiet.out == "o/a\n"
    assert lfsr(*job).err.count("lfsr: device cuda is\\nfull; running on the CPU\n") == 1
    assert not logging.getLogger("lfsr_cli").handlers


def test_a_log_gets_a_line_a_minute(monkeypatch):
    clock, lines = SimpleNamespace(monotonic=lambda: now), []
    monkeypatch.setattr(progress, "time", clock)
    now = 0
    log = progress.Log("run", lines.append)
    log.advance(0.5)  # As a resumed run does.
    for now in range(10, 140, 10):
        log.advance(0.01, f"second {now}")
    assert lines == [
        "run: 56%, about 0:07:20 left, second 60",
        "run: 62%, about 0:06:20 left, second 120",
    ]


def test_a_batch_logs_its_progress_off_a_terminal(lfsr, three, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    err = lfsr("convert", "a", "absent", "c", "--out-dir", "o").err
    percents = [int(each) for each in re.findall(r"batch: (\d+)%", err)]
    assert percents == sorted(percents) and (percents[0], percents[-1]) == (0, 100)
    assert re.search("batch: 67%, .*3 of 3: c\n", err) and "\x1b" not in err


def screen_after(command, folder):
    """The lines that stay on a terminal, which obeys the few controls that a bar needs."""
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run(command, cwd=folder, stdout=theirs, stderr=theirs, env=environment, check=True)
    os.close(theirs)
    written = os.read(ours, 1 << 16).decode()
    os.close(ours)
    lines, row = [""], 0
    for piece in re.split(r"(\n|\x1b\[[0-9;?]*[A-Za-z])", written.replace("\r", "")):
        row += {"\n": 1, "\x1b[1A": -1}.get(piece, 0)
        lines += [""] * (row + 1 - len(lines))
        if piece == "\x1b[2K":
            lines[row] = ""
        elif not piece.startswith(("\n", "\x1b")):
            lines[row] += piece
    return written, [line for line in lines if line]


def test_lines_are_printed_clear_of_the_bar(tmp_path):
    script = """
from lfsr_cli.cli import terminal
with terminal.progress("working") as advance:
    advance(0.5)
    terminal.remark("[step 1]")
    terminal.emit_path("out/a")
"""
    written, screen = screen_after([sys.executable, "-c", script], tmp_path)
    assert "working" in written and screen == ["lfsr: [step 1]", "out/a"]


def test_no_input_ends_a_batch(lfsr, three):
    Path("loop").symlink_to("loop")
    Path("zeroed.npy").write_bytes(bytes(999))
    damaged = save_image(Path("damaged.tif"), lenslet(scene()))
    damaged.write_bytes(damaged.read_bytes()[:8] + bytes(999))
    save_image(Path("black.png"), np.zeros((200, 240, 3), "u1"))
    bad = ["loop", "zeroed.npy", "damaged.tif", "black.png", "x" * 300]
    outcome = lfsr("upscale", *bad, "a", "--out-dir", "o", "--json", *QUICK)
    assert [entry["status"] for entry in outcome.json] == ["failed"] * 5 + ["ok"]
    for name, line in zip(bad, outcome.err.splitlines()[:-1], strict=True):
        assert name in line and "has a bug" not in line


@pytest.mark.parametrize(
    ("owner", "step"), [(jobs, "find_scenes"), (ReadOptions, "read"), (writer, "store")]
)
def test_not_even_a_bug_ends_a_batch(lfsr, three, monkeypatch, owner, step):
    steps = iter([getattr(owner, step), lambda *a, **k: 1 / 0, getattr(owner, step)])
    monkeypatch.setattr(owner, step, lambda *a, **k: next(steps)(*a, **k))
    outcome = lfsr("convert", *three, "--out-dir", "o")
    assert (outcome.status, outcome.out, sorted(os.listdir("o"))) == (1, "o/a\no/c\n", ["a", "c"])
    assert outcome.err.startswith("lfsr: b: lfsr has a bug (ZeroDivisionError")


def test_a_picture_that_is_passed_over_is_named(lfsr, tmp_path):
    save_views(tmp_path / "data/scene", scene((2, 3)))
    save_image(tmp_path / "data/depth.png", scene()[0, 0])
    Path("data/notes.txt").touch()
    for output in (["--out-dir", "o"], ["-o", "one"]):
        err = lfsr("convert", "data", *output).ok().err
        assert "data: passed over depth.png" in err and "notes" not in err


def test_an_input_that_changes_after_it_was_read_is_not_taken_as_done(lfsr, three, monkeypatch):
    def changing(*arguments, opener=pipeline.open_enlarger):
        save_views(Path("a"), scene((2, 3), seed=1))
        return opener(*arguments)

    monkeypatch.setattr(pipeline, "open_enlarger", changing)
    job = ("upscale", "a", "-o", "out", "--skip-existing", *QUICK)
    lfsr(*job).ok()
    lfsr(*job).refused("another source")


def test_a_wrong_device_ends_a_batch_at_once(lfsr, three):
    lfsr("upscale", *three, "--out-dir", "o", "--device", "abacus").refused("abacus")


def test_no_output_lists_the_folder_of_results(lfsr, three, monkeypatch):
    """That would make a batch's time grow with the square of its length."""
    listed = []
    for name in ("listdir", "scandir"):
        lister = getattr(os, name)
        monkeypatch.setattr(os, name, lambda at=".", of=lister: listed.append(str(at)) or of(at))
    for flags in ([], ["--skip-existing"], ["--overwrite"], ["--to", "h5"]):
        lfsr("convert", *three, "--out-dir", "results", *flags).ok()
    names = {Path(each).name for each in listed}
    assert "a" in names and "results" not in names


@pytest.mark.parametrize("has_room", [True, False])
def test_the_next_input_is_read_meanwhile_if_memory_allows(lfsr, three, monkeypatch, has_room):
    was_read, overlapped = threading.Event(), []
    reader, store = ReadOptions.read, writer.store

    def noting(options, path):
        if path.name == "b":
            was_read.set()
        return reader(options, path)

    def waiting(*arguments):
        overlapped.append(was_read.wait(20 if has_room else 0.2))
        store(*arguments)

    monkeypatch.setattr(ReadOptions, "read", noting)
    monkeypatch.setattr(writer, "store", waiting)
    monkeypatch.setattr(machine, "free_memory", lambda: 10**9 if has_room else 10**6)
    lfsr("convert", "a", "b", "--out-dir", "o").ok()
    assert overlapped == [has_room, True]


@pytest.mark.parametrize(
    "inputs", [["sets/A", "sets/B"], ["sets"]], ids=["the data sets", "the folder above"]
)
def test_ntires_data_sets_keep_their_names(lfsr, inputs):
    write(LightField(scene(seed=0)), "sets/A/inference/x.mat")
    write(LightField(scene(seed=1)), "sets/B/inference/y.mat")
    outcome = lfsr("convert", *inputs, "--out-dir", "o", "--naming", "ntire").ok()
    assert outcome.out == "o/A/x\no/B/y\n" and Path("o/A/x/View_4_4.bmp").is_file()
    np.testing.assert_array_equal(read("o/B/y").views, scene(seed=1))


def test_torch_is_not_loaded_for_a_mistake_a_dry_run_or_a_finished_job(lfsr, tmp_path):
    save_views(tmp_path / "a", scene((2, 2), (8, 8)))
    lfsr("upscale", "a", "-o", "done").ok()
    script = """
import sys
from lfsr_cli.cli.main import lfsr
print([lfsr(line.split(), standalone_mode=False) for line in sys.argv[1:]], "torch" in sys.modules)
"""
    mistakes = [
        "upscale absent -o out",
        "upscale a -o done",
        "upscale a -o out.gif",
        "upscale a -o out -m absent",
        "eval absent",
        "train absent -o w.safetensors --steps 1",
        "weights import absent -o w.safetensors",
    ]
    no_work = ["upscale a -o done --skip-existing", "upscale a -o out --dry-run"]
    done = subprocess.run([sys.executable, "-c", script, *mistakes, *no_work], capture_output=True)
    assert done.stdout.decode().endswith(f"{[1] * 7 + [None] * 2} False\n"), done.stderr


def test_a_scratch_file_has_no_name_to_delete(lfsr, three, monkeypatch):
    """Windows cannot delete a file that is mapped, so lfsr must never need to."""
    lfsr("upscale", "a", "-o", "in-memory", *QUICK).ok()
    files, store = set(snapshot(Path())), writer.store

    def checking(field, *arguments):
        assert not field.views.flags.owndata
        assert {Path(name).name for name in snapshot(Path()).keys() - files} == {"lock"}
        store(field, *arguments)

    monkeypatch.setattr(memory, "_LARGEST_IN_MEMORY", 0)
    monkeypatch.setattr(writer, "store", checking)
    lfsr("upscale", "a", "-o", "mapped", *QUICK).ok()
    assert snapshot(Path("mapped")) == snapshot(Path("in-memory"))


def test_wildcards_are_expanded_on_windows(three, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(main, "tune_process", lambda: None)
    monkeypatch.setattr(sys, "argv", ["lfsr", "convert", "?", "--out-dir", "out"])
    with pytest.raises(SystemExit, match="0"):
        main.main()
    assert sorted(os.listdir("out")) == three


def test_a_console_that_lacks_a_names_letters_gets_escapes(tmp_path):
    save_views(tmp_path / "é光", scene((2, 2)))
    done = process("info", "é光", cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.returncode == 0 and done.stdout.decode("cp1252").startswith("é\\u5149: 2x2")
