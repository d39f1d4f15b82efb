"""Measure lfsr's speed and memory beside the way that DPT is usually run.

    python benchmarks/run.py SCENE [--part NAME]... [--device cuda]

SCENE is a colour light field of 5x5 views or more, at least 512x512. The slow parts, eslf and
gantry, run only if they are named.
"""

import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import click
import measure
import numpy as np
import torch
from measure import Cost, Row, stretched

import lfsr_cli as lfsr
from lfsr_cli.evaluation.metrics import psnr
from lfsr_cli.imaging import resize
from lfsr_cli.lightfield import quantize
from lfsr_cli.system import machine

PARTS = ("speed", "avx2", "busy", "growth", "commands", "memory", "eslf", "gantry")
LARGE, SMALL = 512, 128
_TILES_IN_LARGE = (LARGE // SMALL) ** 2
"""How many times the small job's tiles the baseline has on the large one. All cost the same."""
_AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
_API_CALLS = {
    "`read`": "lfsr.read(source)",
    "`read`, `upscale`": "lfsr.upscale(lfsr.read(source), model=model)",
    "`write` too": "lfsr.write(lfsr.upscale(lfsr.read(source), model=model), output)",
}


@dataclass
class Benchmark:
    truth: lfsr.LightField
    folder: Path
    device: str
    model: str

    @cached_property
    def large(self) -> np.ndarray:
        return quantize(self.truth.views / np.float32(self.truth.peak), 255)

    @cached_property
    def small(self) -> np.ndarray:
        planes = resize.shrink(np.moveaxis(self.truth.views, -1, 2), 4) / self.truth.peak
        return quantize(np.moveaxis(planes, 2, -1), 255)

    def upscale(
        self,
        views: np.ndarray,
        *flags: object,
        repeats: int = 1,
        suffix: str = "",
        settings: Mapping[str, str] | None = None,
    ) -> Cost:
        """The cost of enlarging a folder of these views, or with a `suffix` a lenslet mosaic."""
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            source, output = Path(folder, f"in{suffix}"), Path(folder, f"out{suffix}")
            lfsr.write(lfsr.LightField(views), source, to="lenslet" if suffix else None)
            usual = ("-o", output, "--overwrite", "--device", self.device, "-m", self.model)
            return measure.lfsr(
                "upscale", source, *usual, *flags, repeats=repeats, settings=settings
            )

    def baseline(self, settings: Mapping[str, str]) -> tuple[float, np.ndarray]:
        """Its seconds on the small job, and its result."""
        small, large = self.folder / "small.npy", self.folder / "large.npy"
        np.save(small, lfsr.LightField(self.small).luma())
        script = Path(__file__).with_name("baseline.py")
        line = [sys.executable, str(script), str(small), str(large), self.device]
        seconds = float(subprocess.check_output(line, env={**measure.ENVIRONMENT, **settings}))
        return seconds, np.load(large)

    def speed(self) -> Iterator[Row]:
        baseline, expected = self.baseline({})
        yield "Baseline, 5x5x128x128", f"{baseline:.1f} s"
        for label, flags in (("5x5x512x512", ()), ("in float32", ("--precision", "float32"))):
            cost = self.upscale(self.large, *flags, repeats=1 if flags else 3)
            yield label, _against(cost, baseline * _TILES_IN_LARGE)
        yield "5x5x128x128", _against(self.upscale(self.small, repeats=5), baseline)

        cost = self.upscale(self.small, "-m", "dpt")
        luma = lfsr.LightField(lfsr.LightField(self.small).luma(), is_luma=True)
        ours = lfsr.upscale(luma, 4, "dpt", device=self.device).luma()
        change = np.mean(psnr(ours, self.truth.luma()) - psnr(expected, self.truth.luma()))
        yield "5x5x128x128, `-m dpt`", f"{_against(cost, baseline)}, {change:+.3f} dB"

    def avx2(self) -> Iterator[Row]:
        baseline, _ = self.baseline(_AVX2)
        yield "Baseline, 5x5x128x128, AVX2 alone", f"{baseline:.1f} s"
        cost = self.upscale(self.large, settings=_AVX2)
        yield "5x5x512x512, AVX2 alone", _against(cost, baseline * _TILES_IN_LARGE)

    def busy(self) -> Iterator[Row]:
        others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2)]
        try:
            views = stretched(self.large, 5, 256, 256)
            usual, alone = self.upscale(views), self.upscale(views, "--threads", 1)
        finally:
            for other in others:
                other.kill()
        yield (
            "5x5x256x256 beside two busy processes",
            f"{usual.seconds:.2f} s; with `--threads 1`, {alone.seconds:.2f} s",
        )

    def growth(self) -> Iterator[Row]:
        for count, side in ((5, 405), (16, SMALL)):
            cost = self.upscale(stretched(self.small, count, side, side))
            yield f"{count}x{count}x{side}x{side}, ten times the small job", str(cost)

    def commands(self) -> Iterator[Row]:
        """Each on a small light field, and then on one with 16 times the pixels."""
        yield "`lfsr --help`", str(measure.lfsr("--help", repeats=3))
        costs = [dict(self._commands_on(views)) for views in (self.small, self.large)]
        for label in costs[0]:
            yield label, "; ".join(str(each[label]) for each in costs)

    def _commands_on(self, views: np.ndarray) -> Iterator[tuple[str, Cost]]:
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            source, result = Path(folder, "in"), Path(folder, "result")
            lfsr.write(lfsr.LightField(views), source)
            for label, call in _API_CALLS.items():
                program = (
                    f"import sys, lfsr_cli as lfsr; _, source, output, model = sys.argv; {call}"
                )
                yield f"Python: {label}", measure.python("-c", program, source, result, self.model)
            yield "`eval`, the input as truth", measure.lfsr("eval", source, "-m", self.model)
            yield "`info` on the result", measure.lfsr("info", result)
            for command, name, *flags in (
                ("convert", "mosaic.png", "--to", "tiled"),
                ("convert", "array.mat"),
                ("downscale", "shrunk"),
                ("preview", "sheet.png"),
                ("preview", "film.gif"),
            ):
                cost = measure.lfsr(command, result, "-o", Path(folder, name), *flags)
                yield f"`{command}` the result to `{name}`", cost

    def memory(self) -> Iterator[Row]:
        yield "9x9x512x512", str(self.upscale(stretched(self.large, 9, LARGE, LARGE)))

    def eslf(self) -> Iterator[Row]:
        with_alpha = np.pad(self.large, [(0, 0)] * 4 + [(0, 1)], constant_values=255)
        eslf = stretched(with_alpha, 14, 376, 541) * np.uint16(257)
        yield "14x14x376x541, 16-bit ESLF, x2", str(self.upscale(eslf, "-s", 2, suffix=".png"))

    def gantry(self) -> Iterator[Row]:
        cost = self.upscale(stretched(self.large, 17, 1024, 1024), "-s", 2)
        yield "17x17x1024x1024, x2", str(cost)


def _against(cost: Cost, baseline: float) -> str:
    return f"{cost}: {baseline / cost.seconds:.1f}x"


@click.command(help=__doc__)
@click.argument("scene")
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS[:6])
@click.option("-m", "--model", default="dpt-lite")
@click.option("--device", default="cpu")
def main(scene: str, parts: list[str], model: str, device: str) -> None:
    truth = lfsr.read(scene, views=5, crop=(0, 0, LARGE, LARGE))
    print(f"{platform.machine()}, {machine.cores()} cores, {device}, torch {torch.__version__}\n")
    with tempfile.TemporaryDirectory() as folder:
        measure.print_table(Benchmark(truth, Path(folder), device, model), parts)


if __name__ == "__main__":
    main()
