"""What the benchmarks share: the time and memory of a whole process. Needs Linux or macOS."""

import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

Row = tuple[str, str]
"""What was measured, and the figures."""
ENVIRONMENT = dict(os.environ)
"""As the user had it, before this process tuned itself."""
# A child's peak memory starts from its parent's, so a small process starts each command.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_maxrss, used.ru_utime + used.ru_stime)
"""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    gigabytes: float
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def python(*arguments: object, repeats: int = 1, settings: Mapping[str, str] | None = None) -> Cost:
    """The best of some runs of Python with these arguments, and `settings` in its environment."""
    line = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    costs = []
    for _ in range(repeats):
        printed = subprocess.check_output(line, env={**ENVIRONMENT, **(settings or {})})
        seconds, peak, cpu_seconds = map(float, printed.split())
        costs.append(
            Cost(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9, cpu_seconds)
        )
    return min(costs)


def lfsr(*arguments: object, repeats: int = 1, settings: Mapping[str, str] | None = None) -> Cost:
    """The same for an `lfsr` command."""
    return python("-m", "lfsr_cli", *arguments, repeats=repeats, settings=settings)


def print_table(benchmark: object, parts: Iterable[str]) -> None:
    """Print the rows that the benchmark's methods of these names yield, as Markdown."""
    print("| | Measured |\n|---|---|")
    for part in parts:
        for label, measured in getattr(benchmark, part)():
            print(f"| {label} | {measured} |", flush=True)


def stretched(views: np.ndarray, count: int, height: int, width: int) -> np.ndarray:
    """A light field of `count` views a side, cut or mirrored outwards along all four axes."""
    views = views[:, :, :height, :width]
    more = np.subtract((count, count, height, width, views.shape[4]), views.shape)
    return np.pad(views, [(0, n) for n in more], mode="reflect")
