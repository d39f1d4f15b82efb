"""Sampling views from a sensor image: each is one fixed offset from every lenslet's centre."""

from dataclasses import dataclass

import cv2
import numpy as np

from lfsr_cli.io.sensor.calibration import Calibration
from lfsr_cli.io.sensor.image import SensorImage, sample, with_channels
from lfsr_cli.io.sensor.resampling import Raster, interpolate_rows
from lfsr_cli.system.threads import in_threads

_BLOCK_PIXELS = 512
"""The side of the part of the sensor that is sampled at once, which stays in the cache."""
_UNLIT = 0.04
"""Where the white image is darker than this, dividing by it would give only noise."""


@dataclass(frozen=True, eq=False)
class Sampler:
    image: SensorImage
    calibration: Calibration
    raster: Raster
    kernels: tuple[np.ndarray, np.ndarray]
    """The weights that each sample averages the sensor with, along x and along y."""

    def views(self, offsets: np.ndarray) -> np.ndarray:
        """Float32 [rows, columns, h, w, channels], with 1 for white.

        `offsets` is complex [rows, columns]: each view's place under a lenslet, in sensor pixels.
        """
        lenslets = self.raster.lenslets
        shape = (*offsets.shape, *self.raster.size, self.image.pixels.shape[2])
        views = np.empty(shape, np.float32)
        by_rows = views.swapaxes(2, 3) if lenslets.along_y else views
        side = int(_BLOCK_PIXELS / lenslets.pitch)
        blocks = [
            np.s_[top : top + side, left : left + side]
            for top in range(0, self.raster.shape[0], side)
            for left in range(0, self.raster.shape[1], side)
        ]
        in_threads(lambda block: self._fill(by_rows, offsets, *block), blocks)
        return views

    def _fill(self, views: np.ndarray, offsets: np.ndarray, rows: slice, columns: slice) -> None:
        centres, places = self.raster.block(rows, columns)
        region = self._region(centres)
        corner = complex(region[1].start, region[0].start)
        centres = (centres - corner).astype(np.complex64)
        light = self._filtered(self.image.light(region, self.calibration.dark))
        shading = self._shading(region)
        for row, row_offsets in enumerate(offsets.astype(np.complex64)):
            points = (row_offsets[:, None, None] + centres).reshape(-1, centres.shape[1])
            samples = np.atleast_3d(sample(light, points))
            # Dividing after interpolating lets a well lit pixel outweigh its dim, noisy neighbour.
            if shading is not None:
                samples /= np.maximum(np.atleast_3d(sample(shading, points)), _UNLIT)
            samples = samples.reshape(len(row_offsets), *centres.shape, -1)
            if self.raster.lenslets.hexagonal:
                samples = interpolate_rows(samples, places)
            views[row, :, rows, columns] = samples

    def _region(self, centres: np.ndarray) -> tuple[slice, slice]:
        """The part of the sensor that the samples around these centres draw on."""
        margin = self.raster.lenslets.pitch + 2
        ys, xs = (
            slice(max(int(values.min() - margin), 0), int(values.max() + margin) + 1)
            for values in (centres.imag, centres.real)
        )
        return ys, xs

    def _shading(self, region: tuple[slice, slice]) -> np.ndarray | None:
        """The share of the light that reaches each pixel of a region, if a white image tells."""
        white = self.calibration.white
        if white is None:
            return None
        light = white.image.light(region, self.calibration.dark)
        shares = np.atleast_3d(cv2.transform(light, np.diag(1 / white.level)))
        return self._filtered(with_channels(shares, self.image.pixels.shape[2]))

    def _filtered(self, part: np.ndarray) -> np.ndarray:
        if all(len(kernel) == 1 for kernel in self.kernels):
            return part
        return cv2.sepFilter2D(part, -1, *self.kernels)
