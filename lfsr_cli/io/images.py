"""Reading and writing one image at its full depth, in any image format of the table."""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import UnidentifiedImageError

from lfsr_cli.errors import InputError
from lfsr_cli.io import limits
from lfsr_cli.io.formats import IMAGE_FORMATS, ImageFormat
from lfsr_cli.io.formats.common.image import Header, Picture
from lfsr_cli.system import atomic

_SIGNATURE_BYTES = 16
_DAMAGE = (
    OSError,
    ValueError,
    SyntaxError,
    LookupError,
    EOFError,
    struct.error,
    zlib.error,
    cv2.error,
)
"""What the decoders raise on a damaged file."""


def read_header(path: Path) -> Header:
    """What a file says of its image. Its content tells the format, whatever its suffix."""
    with _blamed_on(path):
        header = _identify(path).codec.read_header(path)
    limits.check_image(path, header.height, header.width)
    return header


def read_pixels(header: Header) -> np.ndarray:
    """The image as [height, width, channels]."""
    with _blamed_on(header.path):
        pixels = IMAGE_FORMATS[header.format].codec.read_pixels(header)
        return pixels.reshape(header.height, header.width, header.channels)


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
    except _DAMAGE:
        raise InputError(f"{path}: the image is truncated or damaged; copy it again") from None
