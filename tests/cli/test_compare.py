"""`lfsr eval` on several methods."""

import csv
import re
import shutil
import string
import subprocess
import sys
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
from support import drawn, save_image, save_views

from lfsr_cli import LightField, write

SCENES = [("EPFL", "ISO_Chart_1__Decoded"), ("EPFL", "Bikes 2 & 3"), ("HCI_old", "buddha")]


def views(index, error=0):
    """A scene's truth, or that off by `error` 255ths."""
    return drawn(index, size=(16, 16)).clip(0, 200) + np.uint8(error)


def psnr_of(error):
    return -20 * np.log10(error * 219 / 255**2)


@pytest.fixture
def methods(lfsr, tmp_path):
    """The truth, results in BasicLFSR's tree that are off by 2, and in NTIRE's by 1, 1 and 8."""
    for index, (dataset, name) in enumerate(SCENES):
        write(LightField(views(index)), f"truth/{dataset}/test/{name}.mat")
        folder = tmp_path / "basic" / dataset / name
        save_views(folder / "views", views(index, 2), lambda r, c, i, n=name: f"{n}_{r}_{c}.bmp")
        save_image(folder / f"{name}_CenterView.bmp", views(index, 2)[2, 2])
        folder = tmp_path / "ntire" / dataset / name
        save_views(folder, views(index, (1, 1, 8)[index]), lambda r, c, i: f"View_{r}_{c}.bmp")
    return ["truth", "--result", "basic", "--result", "B=ntire"]


def test_results_repeat_and_pair_in_both_trees(lfsr, methods):
    rows = lfsr("eval", *methods, "-m", "bicubic", "--json").ok().json
    assert [row["model"] for row in rows] == ["bicubic", "basic", "B"] * 3
    assert sorted({(row["dataset"], row["scene"]) for row in rows}) == sorted(SCENES)
    psnrs = [row["psnr"] for row in rows if row["model"] != "bicubic"]
    assert psnrs == pytest.approx([psnr_of(error) for error in (2, 1, 2, 1, 2, 8)], abs=1e-3)
    one = ["truth/HCI_old", "--result", "basic/HCI_old/buddha", "--json"]
    assert lfsr("eval", *one).ok().json[0]["model"] == "result"


def test_names_must_differ_and_a_path_may_hold_an_equals_sign(lfsr, methods):
    lfsr("eval", *methods, "--result", "B=basic").refused("two methods are named B")
    lfsr("eval", "truth", "--result", "bicubic=basic").refused("named bicubic")
    lfsr("eval", "truth", "--result", "A=gone").refused("gone", "no such")
    Path("ntire").rename("rate=1")
    rows = lfsr("eval", "truth", "--result", "rate=1", "--result", "A=rate=1", "--json").ok().json
    assert [row["model"] for row in rows[:2]] == ["rate=1", "A"]


def test_scenes_of_one_name_pair_by_their_data_set(lfsr, tmp_path):
    for index, kind in enumerate(["Real", "Synth"]):
        write(LightField(views(index)), f"truth/NTIRE_Val_{kind}/test/001.mat")
    write(LightField(views(0)), "sent/Real/001", naming="ntire")
    lfsr("eval", "truth", "--result", "sent").refused("no result", "NTIRE_Val_Synth/001")
    write(LightField(views(1)), "sent/Synth/001", naming="ntire")
    rows = lfsr("eval", "truth", "--result", "sent", "--json").ok().json
    assert [row["psnr"] for row in rows] == [100, 100]


def test_one_channel_is_scored_as_luma_or_as_grey_whichever_it_is(lfsr):
    luma = LightField(views(0)).luma()
    np.save("truth.npy", views(0))
    np.save("luma.npy", luma)
    np.save("grey.npy", (luma * 255 - 16) / 219)
    rows = lfsr("eval", "truth.npy", "--result", "luma.npy", "--result", "grey.npy", "--json").json
    assert [row["psnr"] for row in rows] == [100, 100]


def test_a_scene_that_fails_halfway_is_in_no_output(lfsr, methods):
    Path("ntire/HCI_old/buddha/View_1_1.bmp").write_bytes(b"BM")
    outcome = lfsr("eval", *methods, "--json", "--csv", "a.csv", "--report", "a.html")
    outcome.refused("buddha")
    rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert len(rows) == 4
    assert [(row["scene"], row["model"], float(row["psnr"])) for row in rows] == [
        (row["scene"], row["model"], row["psnr"]) for row in outcome.json
    ]
    tables = [lfsr("eval", *methods, *flags).out for flags in ([], ["--table", "markdown"])]
    for text in (Path("a.html").read_text(), *tables):
        assert "EPFL" in text
        assert "HCI" not in text


def test_the_papers_table_has_means_of_data_sets_and_the_best_in_bold(lfsr, methods):
    lines = lfsr("eval", *methods, "--table", "markdown").ok().out.splitlines()
    heading, _, bicubic, basic, b = (line[2:-2].split(" | ") for line in lines[:5])
    assert heading == ["Method, x4", "Parameters", "Multiply-adds", "EPFL", r"HCI\_old", "Mean"]
    assert (bicubic[:3], "**" in "".join(bicubic)) == (["bicubic", "-", "-"], False)
    one, two, eight = map(psnr_of, (1, 2, 8))
    assert [cell.split("/")[0] for cell in basic[3:]] == [f"{two:.2f}", *[f"**{two:.2f}**"] * 2]
    assert [cell.split("/")[0] for cell in b[3:]] == [
        *(f"**{one:.2f}**", f"{eight:.2f}", f"{fmean([one, eight]):.2f}")
    ]
    lfsr("eval", *methods, "--table", "latex", "--json").refused("--json", status=2)


def test_our_models_show_their_size(lfsr):
    from lfsr_cli.models import store

    model = store.build("dpt", {"scale": 4, "width": 4})
    store.save(model, Path("tiny.safetensors"), {})
    np.save("truth.npy", views(0))
    out = lfsr("eval", "truth.npy", "-m", "tiny.safetensors", "--table", "latex").ok().out
    parameters, operations = re.search(r"tiny.safetensors & (.*?)M & (.*?)G", out).groups()
    assert parameters == f"{sum(p.numel() for p in model.parameters()) / 1e6:.2f}"
    # Each of ten attention layers has two products of 320 tokens of 784 numbers, in five sequences.
    attention = 10 * 2 * 5 * 320**2 * 784 / 1e9
    assert attention < float(operations) < attention + 1.5


@pytest.mark.parametrize(
    ("language", "escaped"),
    [
        ("markdown", r"| \[a\_b\] \& 5% \<i\>\|\\?x | - |"),
        ("latex", r"{[}a\_b] \& 5\% \textless{}i\textgreater{}\textbar{}\textbackslash{}?x & - &"),
    ],
)
def test_names_stay_text_in_the_papers_table(lfsr, language, escaped):
    np.save("a.npy", views(0))
    out = lfsr("eval", "a.npy", "--result", "[a_b] & 5% <i>|\\\nx=a.npy", "--table", language).out
    assert escaped in out


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")
def test_the_latex_table_compiles_whatever_the_names(lfsr, methods):
    signs = string.punctuation.replace("=", "")
    results = [f"--result={name}=ntire" for name in (signs, "[a]", "*a--b", "\N{DEGREE SIGN}é")]
    table = lfsr("eval", *methods, *results, "-m", "dpt-lite", "--table", "latex").ok().out
    assert re.search(r"^dpt-lite & [\d.]+M & [\d.]+G", table, re.MULTILINE)
    assert "a-{}-b" in table
    document = f"\\documentclass{{article}}\\begin{{document}}\n{table}\\end{{document}}"
    Path("a.tex").write_text(document, encoding="utf-8")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "a.tex"], capture_output=True)
    assert done.returncode == 0, done.stdout


def test_numbers_stay_whole_on_a_terminal_of_80_columns(lfsr, methods, monkeypatch):
    arguments = ["eval", *methods, "--result", f"{'a-long-name-' * 4}=truth"]
    wide = lfsr(*arguments).ok().out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "xterm")
    narrow = re.sub(r"\x1b\[[\d;]*m", "", lfsr(*arguments).ok().out)
    assert max(map(len, narrow.splitlines())) <= 80 < max(map(len, wide.splitlines()))

    def figures(table):
        """Each row's, less the time."""
        return [line.split(" x4 ")[1].split()[:-1] for line in table.splitlines() if " x4 " in line]

    assert len(figures(wide)) == 20
    assert figures(narrow) == figures(wide)


def test_shipped_dpt_weights_are_said_not_to_be_the_authors(lfsr):
    np.save("a.npy", views(0))
    out = lfsr("eval", "a.npy", "-m", "dpt", "--csv", "a.csv", "--report", "a.html").ok().out
    listed = lfsr("weights", "list").ok().out
    for text in (out, listed, Path("a.csv").read_text(), Path("a.html").read_text()):
        assert text.count("not the DPT authors") == 1
    for row in lfsr("weights", "list", "--json").ok().json:
        assert bool(row["note"]) == (row["architecture"] == "dpt")
