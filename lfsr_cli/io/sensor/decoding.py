"""Decoding a sensor image into views."""

from dataclasses import replace

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError
from lfsr_cli.io import limits
from lfsr_cli.io.selection import Selection
from lfsr_cli.io.sensor import brightness, filters
from lfsr_cli.io.sensor.aperture import Aperture
from lfsr_cli.io.sensor.calibration import Calibration
from lfsr_cli.io.sensor.grid import LensletGrid
from lfsr_cli.io.sensor.image import SensorImage
from lfsr_cli.io.sensor.resampling import Raster
from lfsr_cli.io.sensor.sampling import Sampler
from lfsr_cli.lightfield import LightField, quantize
from lfsr_cli.system.threads import in_threads

Grid = tuple[int, int]


def decode(
    image: SensorImage,
    calibration: Calibration,
    grid: Grid | None = None,
    views: int | None = None,
    lenslets: LensletGrid | None = None,
) -> LightField:
    """The views in a sensor image, at its depth.

    `grid` is how many views span the aperture, and only the central `views` a side of those are
    made. `lenslets` saves finding them again.
    """
    aperture = calibration.aperture(image, lenslets)
    lenslets = aperture.lenslets
    grid = grid or (aperture.view_count, aperture.view_count)
    _check_grid(image.source, lenslets, grid)
    offsets = _offsets(aperture, grid)[Selection(views).places(image.source, grid)]

    raster = Raster.within(lenslets, aperture.reach + 0.5)
    if min(raster.shape) < 1:
        raise InputError(f"{image.source}: no row of its lenslets spans it; crop it to a square")
    shape = (*offsets.shape, *raster.size, image.pixels.shape[2])
    limits.check_light_field(image.source, shape, 4 + image.pixels.itemsize)

    smooth = filters.has_bayer_pattern(image.pixels)
    along_y, along_x = (filters.view_kernel(aperture.view_spacing(n), smooth) for n in grid)
    sampler = Sampler(image, calibration, raster, (along_x, along_y))
    linear = sampler.views(offsets)
    evening = None
    if calibration.white is None:
        centre = sampler.views(np.zeros((1, 1), complex))[0, 0]
        evening = brightness.Evening.towards(centre, aperture.black / image.peak)

    storage = replace(image.storage, layout=Layout.SENSOR, lenslets=lenslets.summary)
    finished = _finish(image, linear, evening)
    return LightField(finished, image.peak, storage=storage, lattice=raster.lattice)


def _check_grid(source: object, lenslets: LensletGrid, grid: Grid) -> None:
    most = round(lenslets.pitch) + 1
    if max(grid) > most:
        raise InputError(
            f"{source}: --grid {grid[0]}x{grid[1]} does not fit lenslets of "
            f"{lenslets.pitch:.1f} pixels; use 1 to {most} views a side"
        )


def _offsets(aperture: Aperture, grid: Grid) -> np.ndarray:
    """Each view's offset from a lenslet's centre, in sensor pixels: complex [rows, columns]."""
    down, right = ((np.arange(n) - (n - 1) / 2) * aperture.view_spacing(n) for n in grid)
    x_axis, y_axis = aperture.lenslets.axes
    return right * x_axis + down[:, None] * y_axis


def _finish(
    image: SensorImage, linear: np.ndarray, evening: brightness.Evening | None
) -> np.ndarray:
    """The sampler's float views, evened out, developed if they are raw, at the image's depth."""
    is_float = image.pixels.dtype.kind == "f"
    views = linear if is_float else np.empty(linear.shape, image.pixels.dtype)

    def finish(place: tuple[int, ...]) -> None:
        view = linear[place]
        if evening:
            view = evening.apply(view)
        if image.color:
            view = image.color.develop(view)
        views[place] = view if is_float else quantize(view, image.peak)

    in_threads(finish, np.ndindex(linear.shape[:2]))
    return views
