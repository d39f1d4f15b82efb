"""The table of file formats. A new format is one module in this folder and one entry here.

An image format's module has `read_header`, `read_pixels` and `write`; an array format's has
`variables` and `write`. Modules are imported on first use, so that `lfsr --help` is quick.
"""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Protocol

from lfsr_cli.choices import IMAGE_LAYOUTS

if TYPE_CHECKING:
    import numpy as np

    from lfsr_cli.io.formats.common.array import Variables
    from lfsr_cli.io.formats.common.image import Header, Picture
    from lfsr_cli.lightfield import LightField


class ImageCodec(Protocol):
    """What the module of an image format holds."""

    def read_header(self, path: Path) -> "Header":
        """What the file says of its image, without decoding it."""

    def read_pixels(self, header: "Header") -> "np.ndarray":
        """The values at their full depth, in the order [pages, height, width, channels]."""

    def write(self, file: BinaryIO, picture: "Picture") -> None:
        """Encode a picture that the format can hold."""


class ArrayCodec(Protocol):
    """What the module of an array format holds."""

    def variables(self, path: Path) -> AbstractContextManager["Variables"]:
        """The file's arrays, which can be loaded while it is open."""

    def write(self, path: Path, field: "LightField") -> None: ...


@dataclass(frozen=True)
class ImageFormat:
    name: str
    """What `--format` takes, the suffix that is written, and the name of its module."""
    title: str
    suffixes: tuple[str, ...]
    signature: bytes
    """A regular expression for the file's first bytes. They decide, whatever the suffix."""
    bits: int
    """The greatest depth; 32 means that it holds float32 too."""
    alpha: bool = False
    icc: bool = False
    any_peak: bool = False
    """Whether white can be any number, such as 1023, and not only 255 or 65535."""
    lossy: bool = False
    """Such a format is written only on request, and that request allows rounding to its depth."""
    longest_side: int = (1 << 31) - 1
    most_bytes: int = 1 << 62
    copies_in_memory: int = 0
    """How many times over its encoder holds the image; 0 if it works strip by strip."""

    @property
    def holds_floats(self) -> bool:
        return self.bits == 32

    @property
    def codec(self) -> ImageCodec:
        return import_module(f"{__name__}.{self.name}")


@dataclass(frozen=True)
class ArrayFormat:
    name: str
    """What `--to` takes, the suffix that is written, and the name of its module."""
    suffixes: tuple[str, ...]
    hdf5: bool = False
    """Whether it is written as HDF5, whose attributes keep the peak and mark studio luma."""
    rgb_floats: bool = False
    """Whether integers are stored as floats with three colours, as BasicLFSR loads them."""

    @property
    def codec(self) -> ArrayCodec:
        return import_module(f"{__name__}.{self.name}")


Format = ImageFormat | ArrayFormat

_TABLE: tuple[Format, ...] = (
    ImageFormat("png", "PNG", (".png",), rb"\x89PNG\r\n\x1a\n", bits=16, alpha=True, icc=True),
    ImageFormat(
        "tiff",
        "TIFF",
        (".tif", ".tiff"),
        rb"II[*+]\x00|MM\x00[*+]",
        bits=32,
        alpha=True,
        icc=True,
        copies_in_memory=2,
    ),
    ImageFormat(
        "jpg",
        "JPEG",
        (".jpg", ".jpeg"),
        rb"\xff\xd8\xff",
        bits=8,
        icc=True,
        lossy=True,
        longest_side=65500,
        copies_in_memory=3,
    ),
    ImageFormat(
        "bmp",
        "BMP",
        (".bmp",),
        rb"BM",
        bits=8,
        most_bytes=(1 << 32) - (1 << 20),
        copies_in_memory=3,
    ),
    ImageFormat("ppm", "PPM", (".ppm", ".pgm", ".pnm"), rb"P[1-6]", bits=16, any_peak=True),
    ImageFormat(
        "webp",
        "WebP",
        (".webp",),
        rb"(?s)RIFF....WEBP",
        bits=8,
        alpha=True,
        icc=True,
        longest_side=16383,
        copies_in_memory=6,
    ),
    ArrayFormat("mat", (".mat",), hdf5=True, rgb_floats=True),
    ArrayFormat("h5", (".h5", ".hdf5"), hdf5=True),
    ArrayFormat("npy", (".npy",)),
    ArrayFormat("npz", (".npz",)),
)

FORMATS = {entry.name: entry for entry in _TABLE}
IMAGE_FORMATS = {entry.name: entry for entry in _TABLE if isinstance(entry, ImageFormat)}
ARRAY_FORMATS = {entry.name: entry for entry in _TABLE if isinstance(entry, ArrayFormat)}
_BY_SUFFIX = {suffix: entry for entry in _TABLE for suffix in entry.suffixes}

Form = StrEnum("Form", [name.upper() for name in (*IMAGE_LAYOUTS, *ARRAY_FORMATS)])  # type: ignore[misc]
"""What `--to` takes: a layout of images, or an array format."""


def by_suffix(suffix: str) -> Format | None:
    """The format that a suffix such as `.TIF` names."""
    return _BY_SUFFIX.get(suffix.lower())


def named_as_image(path: Path) -> bool:
    return isinstance(by_suffix(path.suffix), ImageFormat)


def named_as_array(path: Path) -> bool:
    return isinstance(by_suffix(path.suffix), ArrayFormat)
