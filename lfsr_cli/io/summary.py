"""How an input is understood, as `lfsr info` tells it."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from lfsr_cli.choices import Layout, Orientation
from lfsr_cli.geometry.disparity import disparity_range
from lfsr_cli.geometry.lenslets import find_lattice
from lfsr_cli.geometry.orientation import find_orientation, to_standard_keeping_x
from lfsr_cli.io import contents
from lfsr_cli.io.contents import PassedOver
from lfsr_cli.io.reader import ReadOptions
from lfsr_cli.lightfield import Lenslets

_CHANNEL_NAMES = {1: "grey", 2: "grey and alpha", 3: "RGB", 4: "RGBA"}


@dataclass(frozen=True)
class Summary:
    path: Path
    layout: Layout
    grid: tuple[int, int]
    width: int
    height: int
    bits: int
    channels: int
    orientation: Orientation
    is_float: bool
    is_luma: bool
    has_lattice: bool
    lenslets: Lenslets | None
    disparity: tuple[float, float] | None
    """The least and the most, in pixels along x from one view to the next as they are stored."""
    passed_over: list[PassedOver]

    def as_json(self) -> dict[str, Any]:
        return {
            "input": str(self.path),
            "layout": self.layout,
            "grid": self.grid,
            "width": self.width,
            "height": self.height,
            "bits": self.bits,
            "channels": self.channels,
            "orientation": self.orientation,
            "lattice": self.has_lattice,
            **({"lenslets": asdict(self.lenslets)} if self.lenslets else {}),
            "disparity": self.disparity and [round(each, 2) for each in self.disparity],
            "passed_over": [
                {"path": str(each.path), "reason": each.reason} for each in self.passed_over
            ],
        }

    def __str__(self) -> str:
        rows, columns = self.grid
        depth = f"float{self.bits}" if self.is_float else f"{self.bits}-bit"
        channels = "studio luma" if self.is_luma else _CHANNEL_NAMES[self.channels]
        disparity = "{:.2f} to {:.2f}".format(*self.disparity) if self.disparity else "unknown"
        lattice = "hexagonal lattice" if self.has_lattice else "no lattice"
        return (
            f"{self.path}: {rows}x{columns} views of {self.width}x{self.height}, "
            f"{depth} {channels}, layout {self.layout}, orientation {self.orientation}, "
            f"disparity {disparity}, {self.lenslets or lattice}"
        )


def summarize(path: Path, options: ReadOptions) -> Summary:
    """Read as much of one scene as it takes to describe it."""
    selection = replace(options.selection, central_cross_suffices=True)
    field = replace(options, selection=selection, any_range=True).read(path)
    orientation = find_orientation(field.views)
    return Summary(
        path=path,
        layout=field.storage.layout,
        grid=field.grid,
        width=field.width,
        height=field.height,
        bits=field.bits,
        channels=field.channels,
        orientation=orientation,
        is_float=field.is_float,
        is_luma=field.is_luma,
        has_lattice=bool(field.lattice or find_lattice(field.views)),
        disparity=disparity_range(to_standard_keeping_x(field.views, orientation)),
        lenslets=field.storage.lenslets,
        passed_over=contents.passed_over(path) if path.is_dir() else [],
    )
