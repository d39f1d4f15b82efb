"""Deciding the form of a result, and whether that form can hold it."""

from dataclasses import dataclass, replace
from math import prod
from pathlib import Path

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import OutputError
from lfsr_cli.imaging.color import luma_to_grey
from lfsr_cli.io import arrays, decode, names
from lfsr_cli.io.encode import CAPACITIES
from lfsr_cli.lightfield import LightField, Storage, quantize

IMAGE_LAYOUTS = ("views", "lenslet", "tiled")
ARRAY_FORMATS = ("mat", "h5", "npy")
NAMINGS = ("source", "grid", "ntire")


@dataclass(frozen=True)
class WriteOptions:
    """How the user wants a result written. What is left out follows the input."""

    to: str | None = None
    """One of `IMAGE_LAYOUTS` or `ARRAY_FORMATS`."""
    format: str | None = None
    bits: int | None = None
    alpha: bool = True
    naming: str = "source"

    def __post_init__(self) -> None:
        for name, value, allowed in (
            ("form", self.to, (None, *IMAGE_LAYOUTS, *ARRAY_FORMATS)),
            ("format", self._format, (None, *CAPACITIES)),
            ("depth", self.bits, (None, 8, 16)),
            ("naming", self.naming, NAMINGS),
        ):
            if value not in allowed:
                choices = ", ".join(str(choice) for choice in allowed if choice)
                raise OutputError(f"unknown {name} {value!r}; choose from {choices}")
        if self.to in ARRAY_FORMATS and self.format:
            raise OutputError(f"--to {self.to} is not an image; leave out --format")
        if self.naming == "ntire" and self.to not in (None, "views"):
            raise OutputError("--naming ntire is for a folder of views; leave out --to")

    @property
    def _format(self) -> str | None:
        return self.format and decode.SUFFIXES.get(f".{self.format.lower()}", self.format)

    def name_for(self, source: Path) -> str:
        """The name of the result of `source`, in a folder of results."""
        if source.is_dir():
            stem, suffix = source.name, ""
        else:
            stem, suffix = source.stem, source.suffix
        came_as = decode.SUFFIXES.get(suffix.lower()) or arrays.SUFFIXES.get(suffix.lower())
        wants_views = self.naming == "ntire" or (came_as in ARRAY_FORMATS and self.format)
        if self.to == "views" or (self.to is None and (source.is_dir() or wants_views)):
            return stem
        if self.to in ARRAY_FORMATS or (self.to is None and came_as in ARRAY_FORMATS):
            goes_as = self.to or came_as
        else:
            goes_as = self._format or (
                came_as if came_as in CAPACITIES and came_as != "jpg" else "png"
            )
        return stem + (suffix if goes_as == came_as else f".{goes_as}")

    def form(self, came: Storage, path: Path) -> Storage:
        """The form to write at `path`, whose suffix has a say."""
        suffix = path.suffix.lower()
        image, array = decode.SUFFIXES.get(suffix), arrays.SUFFIXES.get(suffix)
        if self.to or self.naming == "ntire":
            to = self.to or "views"
        elif array:
            to = array
        elif image:
            if came.layout not in ("lenslet", "tiled"):
                raise OutputError(f"{path}: for one image, give --to lenslet or --to tiled")
            to = came.layout
        elif suffix[1:].isalpha() and came.layout != "views" and not self.format:
            raise OutputError(
                f"{path}: lfsr writes no {suffix} files; for a folder, give --to views"
            )
        else:
            to = "views"
        kept = came.format if came.format in CAPACITIES and came.format != "jpg" else "png"
        if to == "views":
            format = self._format or ("bmp" if self.naming == "ntire" else kept)
            return replace(came, layout=Layout.VIEWS, format=format)
        format = to if to in ARRAY_FORMATS else self._format or image or kept
        if format != (image or array) or (array and self.format):
            raise OutputError(f"{path}: give it a name that ends in .{self._format or format}")
        layout = Layout.ARRAY if array else Layout(to)
        return replace(
            came, layout=layout, format=format, integer_mat=came.integer_mat and not self.to
        )

    def plan(self, field: LightField, path: Path, scale: int = 1) -> "OutputPlan":
        """How `field`, once enlarged by `scale`, is to be stored; or why it cannot be."""
        form = self.form(field.storage, path)
        ntire = self.naming == "ntire"
        channels = field.channels - (field.has_alpha and (ntire or not self.alpha))
        shape = (*field.grid, field.height * scale, field.width * scale, channels)
        peak = self._peak(field, form.format)
        if form.layout != "array":
            _check_capacity(path, form, shape, peak)
        if form.layout == "views":
            form = replace(form, names=self._names(field, form.format))
        if not self.bits and field.peak not in (1, 255, 65535):
            form = replace(form, ppm_peak=field.peak)
        return OutputPlan(form, shape, peak)

    def _peak(self, field: LightField, format: str) -> int:
        if bits := self.bits or (8 if format == "jpg" or self.naming == "ntire" else None):
            return (1 << bits) - 1
        if format == "ppm":
            return 65535 if field.is_float else field.storage.ppm_peak or field.peak
        if field.peak == 255 or format in ("mat", "h5"):
            return field.peak
        return 1 if field.is_float and format in ("tiff", "npy") else 65535

    def _names(self, field: LightField, format: str) -> np.ndarray:
        if field.storage.names is None or self.naming != "source":
            return names.default_names(field.grid, f".{format}", self.naming == "ntire")

        def renamed(name: Path) -> str:
            same = decode.SUFFIXES[name.suffix.lower()] == format
            return name.name if same else f"{name.stem}.{format}"

        return np.array([[renamed(Path(n)) for n in row] for row in field.storage.names], object)


@dataclass(frozen=True)
class OutputPlan:
    storage: Storage
    shape: tuple[int, ...]
    """[rows, columns, height, width, channels]."""
    peak: int

    @property
    def size(self) -> int:
        """Bytes on disk before compression."""
        if self.storage.format == "mat" and not self.storage.integer_mat:
            return prod(self.shape[:4]) * max(self.shape[4], 3) * 4
        return prod(self.shape) * (4 if self.peak == 1 else 1 if self.peak < 256 else 2)

    def keeps_luma(self, field: LightField) -> bool:
        """Images and .npy files cannot say that they hold studio luma, so they get grey."""
        return field.is_luma and self.peak == 1 and self.storage.format in ("mat", "h5")

    def convert(self, field: LightField, pixels: np.ndarray) -> np.ndarray:
        """Any part of `field`'s pixels [..., channels], as they are to be stored."""
        pixels = pixels[..., : self.shape[4]]
        if field.is_luma and not self.keeps_luma(field):
            pixels = luma_to_grey(pixels)
        if self.peak != field.peak:
            exact: np.ndarray = pixels.astype(np.float64 if field.is_float else np.float32)
            return quantize(exact / field.peak, self.peak)
        if field.is_float and self.storage.format == "tiff":
            return pixels.astype(np.float32)
        return pixels


def _check_capacity(path: Path, form: Storage, shape: tuple[int, ...], peak: int) -> None:
    capacity = CAPACITIES[form.format]
    rows, columns = (1, 1) if form.layout == "views" else shape[:2]
    height, width = rows * shape[2], columns * shape[3]
    if peak.bit_length() > capacity.bits:
        problem = f"more than {capacity.bits} bits; use --format png, or --bits 8 to round"
    elif shape[4] in (2, 4) and not capacity.alpha:
        problem = "alpha; use --format png, or --no-alpha to drop it"
    elif max(height, width) > capacity.side or height * width * shape[4] > capacity.size:
        problem = f"{width}x{height} pixels; use --format png, or --to views"
    else:
        return
    raise OutputError(f"{path}: {form.format.upper()} cannot hold {problem}")
