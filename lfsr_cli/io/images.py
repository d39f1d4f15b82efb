"""Reading and writing one image at its full depth, in any image format of the table."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import UnidentifiedImageError

from lfsr_cli.errors import InputError, LfsrError
from lfsr_cli.io import limits
from lfsr_cli.io.formats import IMAGE_FORMATS, ImageFormat
from lfsr_cli.io.formats.common.image import Header, Picture
from lfsr_cli.system import atomic

_SIGNATURE_BYTES = 16
_UPSIDE_DOWN, _RIGHT_TO_LEFT = (3, 4, 7, 8), (2, 3, 6, 7)
"""The values of the orientation tag that need each flip, after any transposition."""

# They log what they mend, and what they go on to raise. Without a handler that would be printed.
for _library in ("tifffile", "imagecodecs"):
    logging.getLogger(_library).addHandler(logging.NullHandler())


def read_header(path: Path) -> Header:
    """What a file says of its image. Its content tells the format, whatever its suffix."""
    with _blamed_on(path):
        header = _identify(path).codec.read_header(path)
        if min(header.stored_size) < 1:
            raise ValueError("no pixels")
    limits.check_image(path, header.height, header.width)
    return header


def read_pixels(header: Header) -> np.ndarray:
    """The upright image as [height, width, channels], after the axes of `header.stack`."""
    with _blamed_on(header.path):
        pixels = IMAGE_FORMATS[header.format].codec.read_pixels(header)
        pixels = pixels.reshape(*header.stack, *header.stored_size, header.channels)
    if header.is_turned:
        pixels = pixels.swapaxes(-3, -2)
    if header.orientation in _UPSIDE_DOWN:
        pixels = np.flip(pixels, -3)
    if header.orientation in _RIGHT_TO_LEFT:
        pixels = np.flip(pixels, -2)
    return np.ascontiguousarray(pixels)


def write_image(path: Path, format: str, picture: Picture) -> None:
    with atomic.create(path) as file:
        IMAGE_FORMATS[format].codec.write(file, picture)


def _identify(path: Path) -> ImageFormat:
    with path.open("rb") as file:
        start = file.read(_SIGNATURE_BYTES)
    for format in IMAGE_FORMATS.values():
        if re.match(format.signature, start):
            return format
    raise UnidentifiedImageError


@contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    """Turn whatever a decoder raises into one line that names the file."""
    try:
        yield
    except (PermissionError, FileNotFoundError, IsADirectoryError) as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnidentifiedImageError:
        *others, last = (format.title for format in IMAGE_FORMATS.values())
        raise InputError(
            f"{path}: not a {', '.join(others)} or {last} image; if it should be, copy it again"
        ) from None
    except (LfsrError, MemoryError):
        raise
    except Exception:  # Damage can make a decoder raise anything.
        raise InputError(f"{path}: the image is truncated or damaged; copy it again") from None
