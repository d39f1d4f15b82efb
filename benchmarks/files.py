"""Measure the reading, writing and showing of large light fields, and long batches.

    python benchmarks/files.py SCENE [--part NAME]...

SCENE is a colour light field of 5x5 views or more, at least 512x512. Needs Linux or macOS.
"""

import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import click
import measure
import numpy as np
from measure import Cost, Row, stretched

import lfsr_cli as lfsr
from lfsr_cli.imaging.synthetic import random_scene
from lfsr_cli.io.output import record

PARTS = ("reading", "writing", "batches", "pictures", "page")
_FEW, _MANY = 500, 5000


@dataclass
class Benchmark:
    truth: lfsr.LightField
    folder: Path

    @cached_property
    def large(self) -> Path:
        lfsr.write(lfsr.upscale(self.truth, 4, "bicubic"), path := self.folder / "large")
        return path

    def on_large(self, command: str, output: str, *flags: object, repeats: int = 1) -> Cost:
        flags = ("-o", self.folder / output, "--overwrite", *flags)
        return measure.lfsr(command, self.large, *flags, repeats=repeats)

    def reading(self) -> Iterator[Row]:
        rng = np.random.default_rng(0)
        plain = random_scene(rng, (9, 9), (512, 512), 1.5)
        colours = random_scene(rng, (14, 14), (376, 541), 0.7) * np.uint16(257)
        eslf = np.pad(colours, [(0, 0)] * 4 + [(0, 1)], constant_values=65535)
        for label, views, name, form in (
            ("9x9x512x512 as views", plain, "in", "views"),
            ("it as a tiled PNG", plain, "in.png", "tiled"),
            ("it as `.mat`", plain, "in.mat", "mat"),
            ("a 16-bit ESLF of 14x14x376x541", eslf, "eslf.png", "lenslet"),
        ):
            lfsr.write(lfsr.LightField(views), path := self.folder / name, to=form)
            # Without its record, the layout and the grid must be found as a stranger's are.
            made_by = path / record.FOLDER_RECORD if path.is_dir() else record.beside(path)
            made_by.unlink(missing_ok=True)
            start = time.perf_counter()
            found = lfsr.read(path)
            seconds = time.perf_counter() - start
            assert np.array_equal(found.views, views)
            yield f"`read` of {label}", f"{seconds:.2f} s"

    def writing(self) -> Iterator[Row]:
        for label, output, *flags in (
            ("Only reading 5x5x2048x2048 (`--dry-run`)", "none", "--dry-run"),
            ("`convert` of it to views", "views"),
            ("To one lenslet PNG", "lenslet.png", "--to", "lenslet"),
            ("To `.h5`", "array.h5"),
        ):
            yield label, str(self.on_large("convert", output, *flags))

    def batches(self) -> Iterator[Row]:
        tiny = lfsr.LightField(self.truth.views[:2, :2, :16, :16])
        for kind, suffix in (("arrays", ".npy"), ("folders of views", "")):
            lfsr.write(tiny, original := self.folder / f"tiny{suffix}")
            few, many = (_batch_of(original, count) for count in (_FEW, _MANY))
            yield f"`convert` of {_FEW} tiny {kind}", str(few)
            yield f"Of {_MANY:,}", f"{many}: {many.seconds / few.seconds:.1f}x"

    def pictures(self) -> Iterator[Row]:
        for label, command, output, *flags in (
            ("`refocus` of 5x5x2048x2048", "refocus", "photo.png"),
            ("With `--at`", "refocus", "photo.png", "--at", "1000,1000"),
            ("A stack of 16", "refocus", "stack.tif", "--stack", "16"),
            ("`preview` of it as WebP: 50 frames of 640x640", "preview", "film.webp"),
            ("As MP4", "preview", "film.mp4"),
        ):
            yield label, str(self.on_large(command, output, *flags, repeats=2))

    def page(self) -> Iterator[Row]:
        source, file = self.folder / "9x9", self.folder / "page.html"
        views = stretched(self.truth.views, 9, 512, 512)
        lfsr.write(lfsr.LightField(views, self.truth.peak), source)
        cost = measure.lfsr("preview", source, "-o", file)
        yield "The page for 9x9x512x512", f"{cost}: {file.stat().st_size / 1e6:.1f} MB of HTML"
        if browser := shutil.which("chromium"):
            yield "Opening it in Chromium, no GPU", f"{_opening_time(file, browser):.2f} s"


def _batch_of(original: Path, count: int) -> Cost:
    """The cost of converting so many copies of a light field."""
    scenes = original.with_name(f"{count} of {original.name}")
    scenes.mkdir()
    copy = shutil.copytree if original.is_dir() else shutil.copy
    for index in range(count):
        copy(original, scenes / f"scene{index}{original.suffix}")
    return measure.lfsr("convert", scenes, "--out-dir", f"{scenes} out", "--quiet")


def _opening_time(file: Path, browser: str) -> float:
    """From asking for the page until its picture is drawn."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=browser, args=["--disable-gpu"]).new_page()
        start = time.perf_counter()
        tab.goto(file.resolve().as_uri())
        tab.wait_for_selector("#stage[aria-busy=false]")
        tab.evaluate("new Promise(requestAnimationFrame)")
        return time.perf_counter() - start


@click.command(help=__doc__)
@click.argument("scene")
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS)
def main(scene: str, parts: list[str]) -> None:
    truth = lfsr.read(scene, views=5, crop=(0, 0, 512, 512))
    with tempfile.TemporaryDirectory() as folder:
        measure.print_table(Benchmark(truth, Path(folder)), parts)


if __name__ == "__main__":
    main()
