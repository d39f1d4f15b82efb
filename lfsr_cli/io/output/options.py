"""How the user wants results written, and the name, layout and format that follow from it."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from lfsr_cli.choices import MOSAIC_LAYOUTS, Layout, Naming
from lfsr_cli.errors import OutputError
from lfsr_cli.io import formats
from lfsr_cli.io.formats import ARRAY_FORMATS, IMAGE_FORMATS, ArrayFormat, Form, Format, ImageFormat
from lfsr_cli.lightfield import Storage

View = Literal["central"] | tuple[int, int]
"""One view of a grid: the central one, or its row and column from 0."""
_FILE_SUFFIX = re.compile(r"\.([a-z]+|[a-z]{2}[0-9]|[a-z][0-9][a-z]|7z)", re.IGNORECASE)
"""Such as .gif, .mp4 or .j2k, but not the ends of `scene.x4` and `rate_0.5`."""


@dataclass(frozen=True)
class WriteOptions:
    """What is left out follows the input. Records keep these fields, under these names."""

    to: Form | None = None
    format: str | None = None
    """An image format as the user spelled it, such as `tif`."""
    bits: int | None = None
    alpha: bool = True
    naming: Naming = Naming.SOURCE
    view: View | None = None
    """Write this view alone, as an ordinary picture."""

    @classmethod
    def checked(
        cls,
        to: str | None,
        format: str | None,
        bits: int | None,
        alpha: bool,
        naming: str,
        view: View | None = None,
    ) -> "WriteOptions":
        """The options from what a user gave, or an error if they are unknown or clash."""
        if to is not None:
            _check_choice("form", to, Form)
        if format is not None and _image_format(format) is None:
            _check_choice("format", format, IMAGE_FORMATS)
        if bits is not None:
            _check_choice("depth", bits, (8, 16))
        _check_choice("naming", naming, Naming)
        options = cls(Form(to) if to else None, format, bits, alpha, Naming(naming), view)
        if view and (to or naming != Naming.SOURCE):
            raise OutputError("--view writes one picture; leave out --to and --naming")
        if options.array_format and format:
            raise OutputError(f"--to {to} is not an image; leave out --format")
        if options.for_ntire and options.layout not in (None, Layout.VIEWS):
            raise OutputError("--naming ntire is for a folder of views; leave out --to")
        return options

    @property
    def layout(self) -> Layout | None:
        """The layout that is asked for. One view is a mosaic of one tile."""
        if self.view:
            return Layout.TILED
        if self.to is None:
            return None
        return Layout.ARRAY if self.array_format else Layout(self.to)

    @property
    def array_format(self) -> ArrayFormat | None:
        return ARRAY_FORMATS.get(self.to) if self.to else None

    @property
    def image_format(self) -> ImageFormat | None:
        return _image_format(self.format) if self.format else None

    @property
    def for_ntire(self) -> bool:
        return self.naming == Naming.NTIRE

    def gives_folder(self, source: Path) -> bool:
        """Whether the result of `source`, in a folder of results, is a folder of views."""
        if self.layout:
            return self.layout == Layout.VIEWS
        array_as_images = bool(self.format) and formats.named_as_array(source)
        return os.path.isdir(source) or self.for_ntire or array_as_images

    def name_for(self, source: Path) -> str:
        """The name of the result of `source`, in a folder of results."""
        stem, suffix = (source.name, "") if os.path.isdir(source) else (source.stem, source.suffix)
        came_as = formats.by_suffix(suffix)
        if self.gives_folder(source):
            return stem
        if self.layout is None and isinstance(came_as, ArrayFormat):
            return source.name
        goes_as = self.array_format or self.image_format or _lossless_like(came_as)
        return source.name if goes_as is came_as else f"{stem}.{goes_as.name}"

    def storage_for(self, came: Storage, path: Path) -> Storage:
        """How a light field that `came` one way is stored at `path`, whose suffix has a say."""
        named = formats.by_suffix(path.suffix)
        layout = self.layout or self._implied_layout(came, path, named)
        like_the_input = _lossless_like(formats.FORMATS.get(came.format))
        if layout == Layout.VIEWS:
            default = IMAGE_FORMATS["bmp"] if self.for_ntire else like_the_input
            return replace(came, layout=layout, format=(self.image_format or default).name)

        format: Format | None
        if layout == Layout.ARRAY:
            # With an image format as well, the array's suffix is the mistake.
            format = self.image_format or self.array_format or named
        else:
            format = self.image_format or (named if isinstance(named, ImageFormat) else None)
        format = format or like_the_input
        if format is not named:
            raise OutputError(f"{path}: give it a name that ends in .{format.name}")
        integer_mat = came.integer_mat and not self.to
        return replace(came, layout=layout, format=format.name, integer_mat=integer_mat)

    def _implied_layout(self, came: Storage, path: Path, named: Format | None) -> Layout:
        """The layout without `to`. `named` is the format that the suffix of `path` names."""
        if isinstance(named, ArrayFormat) and not self.for_ntire:
            return Layout.ARRAY
        if isinstance(named, ImageFormat) and not self.for_ntire:
            stays_a_stack = came.layout == Layout.PAGES and named.name == came.format
            if came.layout not in MOSAIC_LAYOUTS and not stays_a_stack:
                raise OutputError(
                    f"{path}: for one image, give --to lenslet, --to tiled or --view central"
                )
            return came.layout
        if names_a_file(path):
            raise OutputError(
                f"{path}: this result cannot be a {path.suffix} file; "
                "for a folder of that name, give --to views"
            )
        return Layout.VIEWS


def names_a_file(path: Path) -> bool:
    """Whether `path` has a file's suffix, so that making a folder of that name would surprise."""
    has_suffix = formats.by_suffix(path.suffix) or _FILE_SUFFIX.fullmatch(path.suffix)
    return bool(has_suffix) and not os.path.isdir(path)


def _check_choice(what: str, given: object, choices: Iterable[object]) -> None:
    if given not in list(choices):
        raise OutputError(f"unknown {what} {given!r}; choose from {', '.join(map(str, choices))}")


def _image_format(spelling: str) -> ImageFormat | None:
    format = formats.by_suffix(f".{spelling}")
    return format if isinstance(format, ImageFormat) else None


def _lossless_like(format: Format | None) -> ImageFormat:
    """`format` itself if it is an image format that loses nothing, and otherwise PNG."""
    if isinstance(format, ImageFormat) and not format.lossy:
        return format
    return IMAGE_FORMATS["png"]
