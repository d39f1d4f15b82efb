"""What every architecture declares, so that one tiler and one trainer serve them all."""

from dataclasses import dataclass, fields
from typing import ClassVar

from torch import Tensor, nn

from lfsr_cli.errors import ModelError

SLOPE = 0.1
"""The slope of every leaky ReLU."""


@dataclass(frozen=True)
class Config:
    """Settings that shape a network. They are stored in its weights file."""

    scale: int = 4

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if type(value) is not type(field.default):
                raise ModelError(f"{field.name} must be like {field.default!r}, not {value!r}")
            if type(value) is int and not 1 <= value <= 256:
                raise ModelError(f"{field.name} must be from 1 to 256, not {value}")
        if self.scale not in (2, 4):
            raise ModelError(f"the scale must be 2 or 4, not {self.scale}")


class Model(nn.Module):
    """Maps studio luma [batch, rows, columns, h, w] to the same at `scale` times the size."""

    architecture: ClassVar[str]
    grid: ClassVar[int | None] = None
    """The one size of square grid that the network takes, or None for any grid."""
    margin: ClassVar[int]
    """The context, in input pixels, that a tile needs on each side."""
    alignment: ClassVar[int] = 1
    """Tiles start at multiples of this."""
    tile_memory: ClassVar[int] = 1 << 30
    """The bytes that a tile is worth: a larger one would save too little overlap to matter."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.scale = config.scale

    def bytes_per_pixel(self, rows: int, fuses: bool) -> int:
        """The peak memory of `infer` for each input pixel of each view, on a grid of `rows`."""
        raise NotImplementedError

    def start_from_bicubic(self) -> None:
        """Set a new network's weights for training: its first output is its bicubic alone."""
        raise NotImplementedError

    def infer(self, luma: Tensor) -> Tensor:
        """Enlarge a tile of any size, in time and memory that grow linearly with it."""
        result: Tensor = self(luma)
        return result
