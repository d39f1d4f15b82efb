"""Measure lfsr's speed and memory beside the way that DPT is usually run.

    python benchmarks/run.py SCENE [--large] [--device cuda]

SCENE is a colour light field of 5x5 views or more, at least 512x512. Needs Linux or macOS.
"""

import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

import lfsr_cli as lfsr
from lfsr_cli.cli.process import tune_process, tune_torch
from lfsr_cli.evaluation.metrics import psnr
from lfsr_cli.imaging import resize
from lfsr_cli.inference.network import open_network
from lfsr_cli.lightfield import quantize
from lfsr_cli.system import machine

Row = tuple[str, str, str]
SIDE = 128
_ENVIRONMENT = dict(os.environ)
"""As the user had it, before this process tuned itself."""
# A child's peak memory starts from its parent's, so a small process starts each command.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def command(*arguments: object, repeats: int = 1) -> Cost:
    """The best of some runs of lfsr as a process of its own."""
    costs = []
    for _ in range(repeats):
        line = [
            sys.executable,
            "-c",
            _LAUNCHER,
            sys.executable,
            "-m",
            "lfsr_cli",
            *map(str, arguments),
        ]
        seconds, peak = map(float, subprocess.check_output(line, env=_ENVIRONMENT).split())
        costs.append(Cost(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9))
    return min(costs)


def best_time(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def multiply_rate(device: str) -> float:
    """Float32 GFLOP/s on large matrices: the better of torch's BLAS and oneDNN."""
    matrix = torch.rand(2048, 2048, device=device)
    ways: list[Callable[[], object]] = [lambda: (matrix @ matrix)[0, 0].item()]
    if device == "cpu" and torch.backends.mkldnn.is_available():
        blocked = matrix.to_mkldnn()
        ways.append(lambda: torch._C._nn.mkldnn_linear(blocked, blocked, None))
    return 2 * len(matrix) ** 3 / min(best_time(way, 8) for way in ways) / 1e9


def gigaflops(model: str, side: int) -> float:
    network = lfsr.load_model(model)
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        network(torch.rand(1, 5, 5, 32, 32))
    return counter.get_total_flops() * (side / 32) ** 2 / 1e9


def stretched(views: np.ndarray, count: int, height: int, width: int) -> np.ndarray:
    """A larger light field of the same pixels, mirrored outwards along all four axes."""
    views = views[:, :, :height, :width]
    more = np.subtract((count, count, height, width, views.shape[4]), views.shape)
    return np.pad(views, [(0, n) for n in more], mode="reflect")


@dataclass
class Benchmark:
    truth: lfsr.LightField
    folder: Path
    device: str
    gantry_model: str

    def __post_init__(self) -> None:
        planes = resize.shrink(np.moveaxis(self.truth.views, -1, 2), 4) / self.truth.peak
        self.small = lfsr.LightField(quantize(np.moveaxis(planes, 2, -1), 255))

    def upscale(self, views: np.ndarray, *flags: object, repeats: int = 1, name: str = "") -> Cost:
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            source, output = Path(folder, f"in{name}"), Path(folder, f"out{name}")
            lfsr.write(lfsr.LightField(views), source, to="lenslet" if name else None)
            flags = ("-o", output, "--overwrite", "--device", self.device, *flags)
            return command("upscale", source, *flags, repeats=repeats)

    def baseline(self, luma: np.ndarray) -> tuple[float, np.ndarray]:
        small, large = self.folder / "small.npy", self.folder / "large.npy"
        np.save(small, luma)
        script = Path(__file__).with_name("baseline.py")
        line = [sys.executable, str(script), str(small), str(large), self.device]
        return float(subprocess.check_output(line, env=_ENVIRONMENT)), np.load(large)

    def speed(self) -> Iterator[Row]:
        rate, luma = multiply_rate(self.device), self.small.luma()
        baseline, expected = self.baseline(luma)
        # Twice, since a rate that a busy moment had lowered would flatter every share of it.
        rate = max(rate, multiply_rate(self.device))
        yield "Matrix-multiply rate", f"{rate:.0f} GFLOP/s", ""

        def share(work: float, seconds: float) -> str:
            speed = work / seconds
            return f"{seconds:.2f} s, {speed:.0f} GFLOP/s, {speed / rate:.0%} of the rate"

        yield "Baseline", share(4 * gigaflops("dpt", SIDE), baseline), ""

        self.usual = self.upscale(self.small.views, repeats=5)
        yield "`lfsr upscale`", f"{self.usual}: {baseline / self.usual.seconds:.1f}x faster", "15x"
        lite = open_network(lfsr.load_model("dpt-lite"), self.device)
        seconds = best_time(lambda: lite(luma), 5)
        yield "Its network alone", share(gigaflops("dpt-lite", SIDE), seconds), "50%"

        cost = self.upscale(self.small.views, "-m", "dpt")
        ours = lfsr.upscale(lfsr.LightField(luma, is_luma=True), 4, "dpt", device=self.device)
        change = np.mean(psnr(ours.luma(), self.truth.luma()) - psnr(expected, self.truth.luma()))
        yield (
            "`-m dpt`",
            f"{cost}: {baseline / cost.seconds:.1f}x faster, {change:+.3f} dB",
            "3x, 0.03 dB",
        )

        yield "`lfsr --help`", f"{command('--help', repeats=5).seconds:.2f} s", "0.3 s"
        lfsr.write(self.truth, self.folder / "truth")
        seconds = command("info", self.folder / "truth", repeats=3).seconds
        yield "`lfsr info`, 5x5x512x512", f"{seconds:.2f} s", "1.5 s"

    def growth(self) -> Iterator[Row]:
        for label, count, side in (
            ("10.0 times the pixels", 5, 405),
            ("10.2 times the views", 16, SIDE),
        ):
            cost = self.upscale(stretched(self.small.views, count, side, side))
            yield label, f"{cost}: {cost.seconds / self.usual.seconds:.1f}x the time", "11x"

    def memory(self) -> Iterator[Row]:
        views = quantize(self.truth.views / np.float32(self.truth.peak), 255)
        yield "9x9x512x512", str(self.upscale(stretched(views, 9, 512, 512))), "2.5 GB"
        eslf = stretched(np.pad(views, [(0, 0)] * 4 + [(0, 1)], constant_values=255), 14, 376, 541)
        eslf = eslf * np.uint16(257)
        cost = self.upscale(eslf, "-s", 2, name=".png")
        above = cost.gigabytes - 4 * eslf.nbytes / 1e9
        yield "14x14 16-bit ESLF, x2", f"{cost}: {above:.2f} GB above its result", "3 GB above"
        cost = self.upscale(stretched(views, 17, 1024, 1024), "-s", 2, "-m", self.gantry_model)
        yield f"17x17x1024x1024, x2, `-m {self.gantry_model}`", str(cost), "6 GB"


@click.command(help=__doc__)
@click.argument("scene")
@click.option("--large", is_flag=True, help="Measure memory on large light fields too; it is slow.")
@click.option("--gantry-model", default="dpt-lite", help="For the largest; bicubic is quick.")
@click.option("--device", default="cpu")
def main(scene: str, large: bool, gantry_model: str, device: str) -> None:
    tune_torch()
    truth = lfsr.read(scene, views=5, crop=(0, 0, 4 * SIDE, 4 * SIDE))
    print(f"{platform.machine()}, {machine.cores()} cores, {device}, torch {torch.__version__}\n")
    print("| | Measured | Target |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(truth, Path(folder), device, gantry_model)
        for part in (benchmark.speed, benchmark.growth, *([benchmark.memory] if large else [])):
            for row in part():
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    tune_process()  # In time for the huge pages, which torch decides on at its first use.
    main()
