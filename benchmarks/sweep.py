"""Read hundreds of mosaics without flags, and count those misread and refused.

    python benchmarks/sweep.py ../shared [--seed N] [--zoom N]

Mosaics are small crops of every scene in the folder, and of test charts, stripes and flat frames:
tiled and under lenslets, on grids from 1x2 to 17x17, as PNG and as JPEG. The folder's single
pictures must all be refused, enlarged or compressed too.
The status is 1 if any is misread, or too many are refused.
"""

import argparse
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from lfsr_cli import LfsrError, read
from lfsr_cli.choices import Layout
from lfsr_cli.io import mosaic

Rng = np.random.Generator
Grid = tuple[int, int]

MOST_REFUSED = 0.03
REAL = "real scenes, 3x3 or more"
SMALL_GRIDS = [(1, 2), (2, 1), (2, 2), (1, 3), (1, 5), (5, 1), (2, 3), (2, 4)]
CHART_GRIDS = [*SMALL_GRIDS, (3, 3), (4, 4), (3, 5), (5, 5), (6, 6), (8, 8), (9, 9), (17, 17)]
CHARTS = ("checker", "turned checker", "dots", "stripes", "slanted stripes", "star", "flat")
SIDES = (48, 60, 64, 75, 80, 96)


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    image: np.ndarray
    suffix: str
    quality: int = 90
    truth: tuple[str, Grid] | None = None
    """The layout and the grid, or None for a picture that is no light field."""


def mosaics_of(group: str, name: str, views: np.ndarray, rng: Rng) -> Iterator[Case]:
    """The views in both layouts, one as PNG and the other as JPEG."""
    layouts = Layout.TILED, Layout.LENSLET
    for layout, suffix in zip(layouts, rng.permutation(["png", "jpg"]), strict=True):
        image = np.concatenate(list(mosaic.strips(views, layout)))
        quality = int(rng.choice([75, 85, 95]))
        yield Case(group, name, image, suffix, quality, (layout, views.shape[:2]))


def scene_cases(name: str, views: np.ndarray, rng: Rng, zoom: int = 1) -> Iterator[Case]:
    """Crops of one scene on several grids, half of them in another orientation."""
    side = min(views.shape[:2])
    sides = [side, side, *rng.integers(3, side + 1, side // 2 + 1)]
    grids = [(int(n), int(n)) for n in sides] + [(3, side), (side, side - 1)]
    grids += [SMALL_GRIDS[index] for index in rng.choice(len(SMALL_GRIDS), 2)]
    for rows, columns in grids:
        top, left = (side - rows) // 2, (side - columns) // 2
        part = _crop(views[top : top + rows, left : left + columns], rng, zoom)
        part = (part, part, part[:, ::-1], part.swapaxes(0, 1))[rng.integers(4)]
        group = REAL if min(rows, columns) >= 3 else "real scenes, smaller grids"
        yield from mosaics_of(group, name, part, rng)


def _crop(views: np.ndarray, rng: Rng, zoom: int) -> np.ndarray:
    """A random region, passing over those that are blank."""
    size = np.minimum(zoom * rng.choice(SIDES, 2), views.shape[2:4])
    for _ in range(20):
        y, x = rng.integers(views.shape[2:4] - size + 1)
        part = views[:, :, y : y + size[0], x : x + size[1]]
        if part[len(part) // 2, part.shape[1] // 2].std((0, 1)).max() > 8:
            break
    return part


def chart_cases(rng: Rng, repeats: int = 8) -> Iterator[Case]:
    """Flat charts seen by a grid of cameras, and by one."""
    for kind, _ in product(CHARTS, range(repeats)):
        grid = CHART_GRIDS[rng.integers(len(CHART_GRIDS))]
        size = rng.choice(SIDES[: 1 if grid[0] > 9 else None], 2)
        period = float(rng.choice([8, 12, 16, 19, 24, 30]))
        disparity = float(rng.choice([0, 0.2, 0.6, 1, -1.5]))
        name = f"{kind}, period {period:g}, disparity {disparity:g}"
        views = chart_views(kind, grid, tuple(size), period, disparity)
        yield from mosaics_of("charts", name, views, rng)
        y, x = np.indices(tuple(4 * size), np.float32)
        whole = _chart(kind, y, x, 2 * period)
        yield Case("single charts", name, whole, str(rng.choice(["png", "jpg"])))


def chart_views(kind: str, grid: Grid, size: Grid, period: float, disparity: float) -> np.ndarray:
    y, x = np.indices(size, np.float32)
    shifts = np.indices(grid, np.float32)[..., None, None] * disparity
    return _chart(kind, y - shifts[0], x - shifts[1], period)


def _chart(kind: str, y: np.ndarray, x: np.ndarray, period: float) -> np.ndarray:
    """A chart's uint8 grey at these coordinates, with an axis of channels added."""
    if kind in ("turned checker", "slanted stripes"):
        turn = 0.035 if kind == "turned checker" else 0.6
        x, y = x + turn * y, y - turn * x
    across, down = (np.sin(2 * np.pi * (each + 0.5) / period) for each in (x, y))
    if "checker" in kind:
        level = (3 * across).clip(-1, 1) * (3 * down).clip(-1, 1)
    elif kind == "dots":
        level = (6 * (1.2 - across - down)).clip(-1, 1)
    elif kind == "star":
        level = np.sin(period * np.arctan2(y - 25, x - 25))
    else:
        level = across * (kind != "flat")
    return (125 + 95 * level).astype(np.uint8)[..., None]


def shared_cases(shared: Path, rng: Rng, zoom: int = 1) -> Iterator[Case]:
    folders = {path.parent for path in shared.glob("lightfields/**/view_00_00.png")}
    inputs = [path for path in shared.glob("inputs/*") if path.is_dir() or "x" in path.stem[-3:]]
    for path in sorted([*folders, *inputs]):
        yield from scene_cases(path.name, read(path).views, rng, zoom)
    for path in sorted(shared.glob("lightfields/textures/*.png")):
        image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        assert image is not None
        yield Case("single pictures", path.name, image[..., None], "png")
        yield altered_picture(path.name, image, rng)


def altered_picture(name: str, image: np.ndarray, rng: Rng) -> Case:
    """A picture with a rhythm of its own: enlarged, coarsely compressed, or both."""
    scale = int(rng.integers(1, 5))
    method = int(rng.choice([cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC]))
    part = image[: 240 // scale, : 360 // scale]
    large = cv2.resize(part, None, fx=scale, fy=scale, interpolation=method)
    suffix = "jpg" if scale == 1 else str(rng.choice(["png", "png", "jpg"]))
    quality = int(rng.choice([10, 30, 60, 90]))
    return Case("altered pictures", f"{name} x{scale}", large[..., None], suffix, quality)


def outcome(case: Case, folder: Path) -> str:
    """`right`, `refused`, or what the case was misread as. A crash is left to propagate."""
    path = folder / f"mosaic.{case.suffix}"
    settings = [cv2.IMWRITE_JPEG_QUALITY, case.quality] if case.suffix == "jpg" else []
    cv2.imwrite(str(path), case.image[..., ::-1], settings)
    try:
        field = read(path)
    except LfsrError:
        return "refused"
    found = field.storage.layout, field.grid
    return "right" if found == case.truth else f"misread as {found[0]} {found[1]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--zoom", type=int, default=1, help="crop views N times as large")
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)

    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        for cases in (chart_cases(rng), shared_cases(arguments.shared, rng, arguments.zoom)):
            for case in cases:
                result = outcome(case, Path(folder))
                tallies[case.group][result.split()[0]] += 1
                if result.startswith("misread") or (result, case.group) == ("refused", REAL):
                    print(f"{case.name}, {case.truth}, {case.suffix}: {result}", file=sys.stderr)

    print("| Inputs | Tried | Right | Refused | Misread |\n|---|---|---|---|---|")
    for group, tally in tallies.items():
        counts = [tally.total(), tally["right"], tally["refused"], tally["misread"]]
        print("|", " | ".join([group, *map(str, counts)]), "|")
    misread = any(tally["misread"] for tally in tallies.values())
    return int(misread or tallies[REAL]["refused"] > MOST_REFUSED * tallies[REAL].total())


if __name__ == "__main__":
    sys.exit(main())
