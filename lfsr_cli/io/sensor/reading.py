"""Sensor images, white images and dark images as files."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.io import images, limits
from lfsr_cli.io.formats.common.image import Header
from lfsr_cli.io.output import record
from lfsr_cli.io.sensor import lytro_files
from lfsr_cli.io.sensor.calibration import Calibration, calibrate
from lfsr_cli.io.sensor.image import SensorImage
from lfsr_cli.io.sensor.lytro import read_lytro
from lfsr_cli.lightfield import Storage
from lfsr_cli.system import atomic


@dataclass(frozen=True)
class CalibrationFiles:
    """What the user gave as `--white` and `--dark`."""

    white: Path | None = None
    dark: Path | None = None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.white, self.dark) if path]

    def captures(self, scenes: Collection[Path]) -> list[Path]:
        """The scenes without these two images, unless there are no others."""
        own = {atomic.real(path) for path in self.paths}
        return [scene for scene in scenes if atomic.real(scene) not in own] or list(scenes)

    @cached_property
    def digests(self) -> dict[str, str | None]:
        """The two images by their content, for a result's record."""
        roles = {"white_image_sha256": self.white, "dark_image_sha256": self.dark}
        return {key: record.digest([path]) if path else None for key, path in roles.items()}

    @cached_property
    def measured(self) -> Calibration:
        """Read when the first capture needs it, and kept for the rest."""
        return calibrate(*(load(path) if path else None for path in (self.white, self.dark)))


def load(path: Path) -> SensorImage:
    """A raw Lytro file, or an image in any format."""
    if lytro_files.is_lytro(path):
        return read_lytro(path)
    header = images.read_header(path)
    if header.stack:
        raise InputError(f"{path}: holds several pages; save each sensor image as a file")
    limits.check_memory(path, 3 * header.nbytes)
    return as_sensor_image(header, images.read_pixels(header))


def as_sensor_image(header: Header, pixels: np.ndarray) -> SensorImage:
    """An image file that has been read. Its views will get its format and colour profile."""
    storage = Storage(format=header.format, icc=header.icc)
    return SensorImage(header.path, pixels, header.peak, storage=storage)
