"""Measure long batches, and the encoding of a large result.

    python benchmarks/writing.py SCENE [--only batches|large]

SCENE is a colour light field of 5x5 views or more, at least 512x512. Needs Linux or macOS.
"""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
import measure
from measure import Cost

import lfsr_cli as lfsr

Row = tuple[str, str]
_FEW, _MANY = 500, 5000


def with_cpu(cost: Cost) -> str:
    return f"{cost}, {cost.cpu_seconds:.2f} s of CPU"


def batches(truth: lfsr.LightField, folder: Path) -> Iterator[Row]:
    tiny = lfsr.LightField(truth.views[:2, :2, :16, :16])
    for kind, suffix in (("arrays", ".npy"), ("folders of views", "")):
        lfsr.write(tiny, original := folder / f"tiny{suffix}")
        costs = {}
        for count in (_FEW, _MANY):
            scenes = folder / f"{count} {kind}"
            scenes.mkdir()
            for index in range(count):
                copy = shutil.copy if suffix else shutil.copytree
                copy(original, scenes / f"scene{index}{suffix}")
            costs[count] = measure.lfsr("convert", scenes, "--out-dir", f"{scenes} out", "--quiet")
        few, many = costs[_FEW], costs[_MANY]
        ratios = f"{many.seconds / few.seconds:.1f}x, {many.cpu_seconds / few.cpu_seconds:.1f}x CPU"
        yield f"`convert` of {_FEW} tiny {kind}", with_cpu(few)
        yield f"Of {_MANY:,} (at most 11x)", f"{with_cpu(many)}: {ratios}"


def large(truth: lfsr.LightField, folder: Path) -> Iterator[Row]:
    source = folder / "large"
    lfsr.write(lfsr.upscale(truth, 4, "bicubic"), source)
    for label, output, *flags in (
        ("Only reading 5x5x2048x2048 (`--dry-run`)", "none", "--dry-run"),
        ("`convert` of it to views", "views"),
        ("To one tiled PNG", "tiled.png", "--to", "tiled"),
        ("To one lenslet PNG", "lenslet.png", "--to", "lenslet"),
        ("To `.mat`", "array.mat"),
        ("To `.h5`", "array.h5"),
    ):
        yield label, with_cpu(measure.lfsr("convert", source, "-o", folder / output, *flags))


@click.command(help=__doc__)
@click.argument("scene")
@click.option("--only", type=click.Choice(["batches", "large"]))
def main(scene: str, only: str | None) -> None:
    truth = lfsr.read(scene, views=5, crop=(0, 0, 512, 512))
    print("| | Measured |\n|---|---|")
    for part in (batches, large):
        if only in (None, part.__name__):
            with tempfile.TemporaryDirectory() as folder:
                for row in part(truth, Path(folder)):
                    print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
