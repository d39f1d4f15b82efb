"""What every architecture declares, so that one tiler and one trainer serve them all."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar

from torch import Tensor, nn

from lfsr_cli.errors import ModelError

LEAKY_SLOPE = 0.1


@dataclass(frozen=True)
class Config:
    """Settings that shape a network. They are stored in its weights file.

    A default is what a file that lacks the setting means, so it never changes. `Model.design` has
    the settings for new networks.
    """

    scale: int = 4
    exposure: bool = False
    """Whether it was trained for input that is brought to a normal range."""
    unsharpen: bool = False
    """Whether a filter that sharpened the input is found and undone before it."""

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

    config_class: ClassVar[type[Config]]
    architecture: ClassVar[str]
    design: ClassVar[Mapping[str, Any]] = {}
    """The settings of a network that is trained from scratch, where they differ from `Config`'s."""
    recipe: ClassVar[Mapping[str, Any]] = {}
    """Where its default training recipe differs from `Recipe`'s own."""
    paces: ClassVar[Mapping[str, float]] = {}
    """Parameters whose names match one of these patterns get that share of SOAP's rate."""
    subpixel_tensors: ClassVar[tuple[str, ...]]
    """Tensors whose first axis ends in the scale x scale pixels that one input pixel becomes."""
    validation_side: ClassVar[int]
    """The side, in input pixels, of a region that it enlarges in about a second on one core."""

    grid: ClassVar[int | None] = None
    """The one size of square grid that the network takes, or None for any grid."""
    margin: ClassVar[int]
    """The context, in input pixels, that a tile needs on each side."""
    alignment: ClassVar[int] = 1
    """Tiles start at multiples of this."""
    tile_memory: ClassVar[int] = 3 << 28
    """The most bytes to spend on a tile: a larger one would save too little overlap to matter."""
    worth_halving: ClassVar[int] = 64
    """The side from which a tile for each of two threads gains more than their overlap costs."""

    takes_lattice = False
    """Whether `forward` and `infer` take a lattice's maps, [batch, 2, h, w], after the luma."""
    takes_views = False
    """Whether `forward` takes indices among a batch's views, and returns those alone, for less."""
    takes_shifts = False
    """Whether it was trained on wrong geometry, so that shifting wide baselines helps it."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.scale = config.scale

    def bytes_per_pixel(self) -> int:
        """The peak memory of `infer` for each input pixel of each view."""
        raise NotImplementedError

    def start_from_bicubic(self) -> None:
        """Set a new network's weights for training: its first output is its bicubic alone."""
        raise NotImplementedError

    def inherit(self, tensors: Mapping[str, Tensor], config: Config) -> dict[str, Tensor]:
        """Weights for this network from those of a relative, which has that `config`."""
        return dict(tensors)

    def infer(self, luma: Tensor, *lattice: Tensor) -> Tensor:
        """Enlarge a tile of any size, in time and memory that grow linearly with it."""
        return self(luma, *lattice)
