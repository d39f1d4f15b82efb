"""Measure `refocus` and `preview` on large light fields.

    python benchmarks/pictures.py SCENE

SCENE is a colour light field of 5x5 views or more, at least 512x512. Needs Linux or macOS.
"""

import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import click
import measure
from measure import Cost, stretched

import lfsr_cli as lfsr

Row = tuple[str, str, str]
_ONLY_READ = """
import lfsr_cli.cli.main
from lfsr_cli.cli.process import tune_process
tune_process()
import sys, lfsr_cli
lfsr_cli.read(sys.argv[1])
"""


def large(truth: lfsr.LightField, folder: Path) -> Iterator[Row]:
    source = folder / "large"
    lfsr.write(lfsr.upscale(truth, 4, "bicubic"), source)

    def cost_of(name: str, output: str, *flags: object, repeats: int = 3) -> Cost:
        flags = ("-o", folder / output, "--overwrite", *flags)
        return measure.lfsr(name, source, *flags, repeats=repeats)

    reading = measure.python("-c", _ONLY_READ, source, repeats=3)
    yield "Reading 5x5x2048x2048, start-up included", str(reading), ""
    for label, flags in (("`refocus`", ()), ("`refocus --at`", ("--at", "1000,1000"))):
        cost = cost_of("refocus", "photo.png", *flags)
        yield f"{label} of it", f"{cost}: {cost.seconds / reading.seconds:.2f}x the reading", "1.5x"
    yield "A stack of 16", str(cost_of("refocus", "stack.tif", "--stack", 16, repeats=1)), "2 GB"
    for name in ("film.gif", "film.webp", "film.mp4"):
        yield f"`preview -o {name}`: 50 frames of 640x640", str(cost_of("preview", name)), ""


def page(truth: lfsr.LightField, folder: Path) -> Iterator[Row]:
    source, file = folder / "9x9", folder / "page.html"
    lfsr.write(lfsr.LightField(stretched(truth.views, 9, 512, 512), truth.peak), source)
    cost = measure.lfsr("preview", source, "-o", file)
    yield "The page for 9x9x512x512", f"{cost}: {file.stat().st_size / 1e6:.1f} MB of HTML", "15 MB"
    if browser := shutil.which("chromium"):
        yield "Opening it in Chromium, no GPU", f"{opening_time(file, browser):.2f} s", "3 s"


def opening_time(file: Path, browser: str) -> float:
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
def main(scene: str) -> None:
    truth = lfsr.read(scene, views=5, crop=(0, 0, 512, 512))
    print("| | Measured | Target |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for part in (large, page):
            for row in part(truth, Path(folder)):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
