"""How an input is understood, as `lfsr info` tells it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lfsr_cli.choices import Layout, Orientation
from lfsr_cli.geometry.orientation import find_orientation
from lfsr_cli.io.reader import ReadOptions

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
        }

    def __str__(self) -> str:
        rows, columns = self.grid
        depth = f"float{self.bits}" if self.is_float else f"{self.bits}-bit"
        channels = "studio luma" if self.is_luma else _CHANNEL_NAMES[self.channels]
        return (
            f"{self.path}: {rows}x{columns} views of {self.width}x{self.height}, "
            f"{depth} {channels}, layout {self.layout}, orientation {self.orientation}"
        )


def summarize(path: Path, options: ReadOptions) -> Summary:
    """Read as much of one scene as it takes to describe it."""
    selection = replace(options.selection, central_cross_suffices=True)
    field = replace(options, selection=selection).read(path)
    return Summary(
        path=path,
        layout=field.storage.layout,
        grid=field.grid,
        width=field.width,
        height=field.height,
        bits=field.bits,
        channels=field.channels,
        orientation=find_orientation(field.views),
        is_float=field.is_float,
        is_luma=field.is_luma,
    )
