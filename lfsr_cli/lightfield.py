"""The one light-field type, from reader to writer."""

from dataclasses import dataclass, field, replace
from math import isqrt
from numbers import Real

import cv2
import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError
from lfsr_cli.imaging.color import RGB_TO_YCBCR, grey_to_luma
from lfsr_cli.imaging.lattice import Lattice

BRIGHTEST_FLOAT = 2
"""Floats up to this have 1 for white, with some overshoot. Above it, white is unknown."""
_MOST_CHANNELS = 4


@dataclass(frozen=True)
class Lenslets:
    """The lenslets that were found in a sensor image."""

    packing: str
    """`square` or `hexagonal`."""
    pitch: float
    """Sensor pixels from one to the next along a row."""
    rotation: float
    """In degrees, positive where a row descends to the right."""

    def __str__(self) -> str:
        return f"{self.packing} lenslets of {self.pitch:.3f} pixels at {self.rotation:+.2f} degrees"


@dataclass(frozen=True)
class Storage:
    """How a light field was stored, so that it can be written back the same way."""

    layout: Layout = Layout.VIEWS
    format: str = "png"
    """A name in the table of `io.formats`."""
    names: np.ndarray | None = None
    """The views' file names, [rows, columns], if it was a folder.

    Outside a round aperture a view does not exist: it is black, and its name is "".
    """
    icc: bytes | None = None
    ppm_peak: int | None = None
    """The maximum of the PPM files that it was converted from, for the way back."""
    integer_mat: bool = False
    """Whether it was a .mat file of integers, as LFToolbox writes them."""
    quilt_grid: tuple[int, int] | None = None
    """The rows and columns of tiles, if it was a quilt."""
    lenslets: Lenslets | None = None
    """If it was a sensor image."""


@dataclass(frozen=True, eq=False)
class LightField:
    """A grid of views.

    `views` is [rows, columns, height, width, channels]: uint8, uint16, or floats with 1 for white.
    The channels are grey, grey and alpha, RGB, or RGBA. A missing channel axis is added.
    """

    views: np.ndarray
    peak: int = 0
    """The value of white. Left out, it follows the type; 10-bit data is uint16 with 1023."""
    is_luma: bool = False
    """Whether the one channel is studio-range luma already, rather than grey."""
    storage: Storage = field(default_factory=Storage)
    lattice: Lattice | None = None
    """The lenslets behind the pixels, where a decoder or the uncropped views have told of them."""

    def __post_init__(self) -> None:
        if not isinstance(self.views, np.ndarray):
            raise InputError(_not_an_array(self.views))
        if self.views.ndim == 4:
            if 0 < self.views.shape[3] <= _MOST_CHANNELS:
                raise InputError(_not_a_grid(self.views.shape))
            object.__setattr__(self, "views", self.views[..., None])
        shape, dtype = self.views.shape, self.views.dtype
        if len(shape) != 5 or shape[4] > _MOST_CHANNELS or 0 in shape:
            raise InputError(f"views must be [rows, columns, height, width, 1 to 4], not {shape}")
        if dtype not in (np.uint8, np.uint16, np.float32, np.float64):
            raise InputError(f"views must be uint8, uint16, float32 or float64, not {dtype}")
        if self.is_luma and shape[4] > 1:
            raise InputError(f"luma has one channel, not {shape[4]}; leave out is_luma")
        if not self.peak:
            object.__setattr__(self, "peak", 1 if self.is_float else int(np.iinfo(dtype).max))
        most = np.inf if self.is_float else np.iinfo(dtype).max
        is_held = isinstance(self.peak, Real) and (self.is_float or self.peak % 1 == 0)
        if not (is_held and 0 < self.peak <= most):
            raise InputError(f"peak must be a value above 0 that {dtype} holds, not {self.peak!r}")
        if self.peak % 1 == 0:  # It may have come as a float or a numpy scalar.
            object.__setattr__(self, "peak", int(self.peak))

    @property
    def grid(self) -> tuple[int, int]:
        """Rows and columns of views."""
        return self.views.shape[0], self.views.shape[1]

    @property
    def height(self) -> int:
        return int(self.views.shape[2])

    @property
    def width(self) -> int:
        return int(self.views.shape[3])

    @property
    def channels(self) -> int:
        return int(self.views.shape[4])

    @property
    def has_alpha(self) -> bool:
        return self.channels in (2, 4)

    @property
    def is_float(self) -> bool:
        return self.views.dtype.kind == "f"

    @property
    def bits(self) -> int:
        return 8 * self.views.itemsize if self.is_float else self.peak.bit_length()

    def view_luma(self, row: int, column: int) -> np.ndarray:
        """One view's studio-range luma, float32 [height, width], not rounded."""
        view = self.views[row, column].astype(np.float32) / self.peak
        if self.channels >= 3:
            return cv2.transform(np.ascontiguousarray(view[..., :3]), RGB_TO_YCBCR[:1])
        return view[..., 0] if self.is_luma else grey_to_luma(view[..., 0])

    def central_luma(self) -> np.ndarray:
        """`view_luma` of the central view."""
        return self.view_luma(self.grid[0] // 2, self.grid[1] // 2)

    def luma(self) -> np.ndarray:
        """Every view's studio-range luma, float32 [rows, columns, height, width]."""
        result = np.empty(self.views.shape[:4], np.float32)
        for row, column in np.ndindex(self.grid):
            result[row, column] = self.view_luma(row, column)
        return result

    def as_floats(self) -> "LightField":
        """The same light field in floats, with 1 for white."""
        if self.is_float and self.peak == 1:
            return self
        storage = replace(self.storage, integer_mat=False)
        return replace(self, views=self.views / np.float32(self.peak), peak=1, storage=storage)

    def select(self, rows: slice, columns: slice) -> "LightField":
        """Some of the views, under their names."""
        storage = self.storage
        if storage.names is not None:
            storage = replace(storage, names=storage.names[rows, columns])
        return replace(self, views=self.views[rows, columns], storage=storage)

    def crop(self, ys: slice, xs: slice) -> "LightField":
        """The same region of every view."""
        rows, columns = range(self.height)[ys], range(self.width)[xs]
        lattice = None
        if self.lattice and rows.step == columns.step == 1:
            lattice = self.lattice.cropped(rows.start, columns.start)
        return replace(self, views=self.views[:, :, ys, xs], lattice=lattice)


def _not_an_array(views: object) -> str:
    is_tensor = hasattr(views, "detach")
    cure = ".detach().cpu().numpy()" if is_tensor else "numpy.asarray"
    return (
        "views must be a numpy array [rows, columns, height, width, channels], "
        f"not a {type(views).__name__}; convert it with {cure}"
    )


def _not_a_grid(shape: tuple[int, ...]) -> str:
    """For four axes whose last could be channels, as in a stack of images."""
    count, *view = shape
    rows = max(n for n in range(1, isqrt(count) + 1) if count % n == 0) if count else 0
    grid = (rows, count // max(rows, 1), *view)
    return (
        f"views must be a grid, and {shape} is a stack of {count} images; give it rows and "
        f"columns, as in views.reshape{grid}, or add a channel axis if it is grey"
    )


def central(grid: tuple[int, ...], count: int) -> tuple[slice, slice]:
    """The central `count` rows and columns of a grid, or all that it has."""
    top, left = (max(length - count, 0) // 2 for length in grid[:2])
    return slice(top, top + count), slice(left, left + count)


def green_or_grey(pixels: np.ndarray) -> np.ndarray:
    """The one channel of `pixels` [..., channels] that best stands for their brightness."""
    return pixels[..., 1 if pixels.shape[-1] >= 3 else 0]


def dtype_for(peak: int) -> np.dtype:
    """The type that a file's pixels have, given their white; 1 means floats."""
    if peak == 1:
        return np.dtype(np.float32)
    return np.dtype(np.uint8 if peak < 256 else np.uint16)


def quantize(values: np.ndarray, peak: int) -> np.ndarray:
    """Values in 0..1 as whole numbers in 0..peak."""
    return np.rint(values * peak).clip(0, peak).astype(np.uint8 if peak < 256 else np.uint16)
