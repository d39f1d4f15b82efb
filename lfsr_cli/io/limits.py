"""The largest inputs that are read. Each is checked from headers, before any pixel is decoded."""

from collections.abc import Sequence
from math import prod

from lfsr_cli.errors import InputError
from lfsr_cli.system import machine

MAX_VIEWS = 4096
MAX_IMAGE_PIXELS = 1 << 30
MAX_PIXELS = 1 << 31


def check_views(source: object, count: int) -> None:
    if count > MAX_VIEWS:
        raise InputError(
            f"{source}: {count:,} views are past the limit of {MAX_VIEWS:,}; use fewer"
        )


def check_image(source: object, height: int, width: int) -> None:
    if height * width > MAX_IMAGE_PIXELS:
        raise InputError(
            f"{source}: {width}x{height} is past the limit of {MAX_IMAGE_PIXELS:,} pixels in one "
            "image; split it into a folder of smaller views"
        )


def check_light_field(source: object, shape: Sequence[int], itemsize: int) -> None:
    """`shape` is [rows, columns, height, width, channels]."""
    check_views(source, shape[0] * shape[1])
    if prod(shape[:4]) > MAX_PIXELS:
        raise InputError(
            f"{source}: {prod(shape[:4]):,} pixels are past the limit of {MAX_PIXELS:,}; "
            "use fewer or smaller views"
        )
    check_memory(source, prod(shape) * itemsize)


def check_memory(source: object, needed: int) -> None:
    if needed > (free := machine.free_memory()):
        raise InputError(
            f"{source}: reading it takes {machine.describe_bytes(needed)} of memory and "
            f"{machine.describe_bytes(free)} is free; use fewer or smaller views"
        )
