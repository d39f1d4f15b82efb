"""The ways in which real small images differ from the protocol's, for training and for scoring."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np

from lfsr_cli.errors import InputError, LfsrError
from lfsr_cli.imaging import lattice as lenslets
from lfsr_cli.imaging import resize
from lfsr_cli.imaging.color import BLACK, grey_to_luma, luma_to_grey
from lfsr_cli.imaging.filters import blurred, each_view
from lfsr_cli.imaging.lattice import Lattice
from lfsr_cli.imaging.sharpening import Sharpening

KERNELS = ("bicubic", "box", "bilinear", "aliased")
Rng = np.random.Generator


@dataclass(frozen=True)
class Rig:
    """Cameras that are off their places on a close, even grid. Sizes are in pixels of the truth.

    Views move by whole pixels, so each stays an exact truth.
    """

    jitter: int = 0
    """Each view moves at random by up to this much, along x and along y."""
    per_row: tuple[float, float] = (0, 0)
    """How much further along y and x each row of views moves than the last."""
    per_column: tuple[float, float] = (0, 0)
    """The same for each column of views."""

    def offsets(self, grid: tuple[int, ...], rng: Rng) -> np.ndarray:
        """How far each view's window moves along y and x: whole numbers [rows, columns, 2]."""
        offsets = self._steady_offsets(grid)
        if self.jitter:
            offsets += rng.integers(-self.jitter, self.jitter + 1, offsets.shape)
        return offsets

    def margin(self, grid: tuple[int, ...]) -> int:
        """What `move` cuts from each side. It is even, so multiples of 4 stay multiples of 4."""
        furthest = int(np.abs(self._steady_offsets(grid)).max()) + self.jitter
        return furthest + furthest % 2

    def move(self, truth: np.ndarray, rng: Rng) -> np.ndarray:
        """Views [rows, columns, h, w], each cut to a window that is `margin` smaller all round."""
        margin = self.margin(truth.shape[:2])
        if not margin:
            return truth
        height, width = (n - 2 * margin for n in truth.shape[2:])
        if min(height, width) < 4:
            raise InputError(f"moving these views takes {margin} pixels a side; they are too small")
        corners = margin + self.offsets(truth.shape[:2], rng)
        return np.array(windows(truth, corners, height, width))

    def _steady_offsets(self, grid: tuple[int, ...]) -> np.ndarray:
        from_centre = np.moveaxis(np.indices(grid), 0, -1) - np.array(grid) // 2
        return np.rint(from_centre @ np.array([self.per_row, self.per_column])).astype(int)


def windows(
    views: np.ndarray, corners: np.ndarray, height: int, width: int
) -> list[list[np.ndarray]]:
    """Rows of windows, one in each view, whose tops and lefts are `corners` [rows, columns, 2]."""
    return [
        [view[y : y + height, x : x + width] for view, (y, x) in zip(row, places, strict=True)]
        for row, places in zip(views, corners, strict=True)
    ]


@dataclass(frozen=True)
class Degradation:
    """How ground truth becomes an input. The defaults are the published protocol."""

    kernel: str = "bicubic"
    blur: float = 0.0
    """A Gaussian's sigma, in small pixels."""
    noise: float = 0.0
    """A Gaussian's sigma, in 255ths."""
    shared: float = 0.0
    """The correlation of that noise between neighbouring views."""
    pattern: float = 0.0
    """The sigma, in 255ths, of noise that is the same on every view."""
    sharpened: Sharpening | None = None
    lattice: Lattice | None = None
    """Hexagonal lenslets that record the truth, in place of `kernel`."""
    aperture: tuple[float, float] = (1.0, 1.0)
    """The height and width that each of them averages, in lenslets."""
    jpeg: int = 0
    """The quality, or 0 for no compression."""
    jpeg_offset: tuple[int, int] = (0, 0)
    """How far above and left of the image its first 8x8 block starts, as after cropping."""
    rounded: bool = False
    """Whether the input is stored in 8 bits."""
    rig: Rig = Rig()
    soft: float = 0.0
    """The sigma, in large pixels, of a blur on truth and input alike."""
    dark: float = 1.0
    """A gain on truth and input alike."""
    flat: float = 1.0
    """The contrast that is left, in truth and input alike."""
    uneven: float = 0.0
    """The largest share of its brightness that a view loses, in truth and input alike."""

    def apply(self, truth: np.ndarray, scale: int, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
        """From studio luma [rows, columns, h, w], make the small input and the truth for it."""
        truth = self._scene(truth, rng)
        return self._stored(self._recorded(truth, scale, rng)), truth

    def _scene(self, truth: np.ndarray, rng: Rng) -> np.ndarray:
        """The changes that the truth shares."""
        truth = _blurred(self.rig.move(truth, rng), self.soft)
        if self.flat != 1:
            truth = (truth - truth.mean()) * self.flat + truth.mean()
        if self.dark != 1 or self.uneven:
            gain = self.dark * (1 - rng.uniform(0, self.uneven, (*truth.shape[:2], 1, 1)))
            truth = (truth - BLACK) * gain.astype(np.float32) + BLACK
        return truth

    def _recorded(self, truth: np.ndarray, scale: int, rng: Rng) -> np.ndarray:
        """What the lens and the sensor make of it."""
        if self.lattice is None:
            return self._noisy(_blurred(_shrink(truth, scale, self.kernel), self.blur), rng)
        focused = _blurred(truth, self.blur * scale)
        samples = self._noisy(lenslets.record(focused, scale, self.lattice, self.aperture), rng)
        return lenslets.interpolate(samples, self.lattice, truth.shape[3] // scale)

    def _noisy(self, views: np.ndarray, rng: Rng) -> np.ndarray:
        if self.noise:
            noise = rng.standard_normal(views.shape, np.float32)
            views = views + _correlated(noise, self.shared) * (self.noise / 255)
        if self.pattern:
            views = views + rng.standard_normal(views.shape[2:], np.float32) * (self.pattern / 255)
        return views

    def _stored(self, small: np.ndarray) -> np.ndarray:
        """What software then does to it."""
        if self.sharpened:
            small = each_view(small, self.sharpened.applied)
        if not (self.rounded or self.jpeg):
            return small
        stored = np.rint(luma_to_grey(small) * 255).clip(0, 255).astype(np.uint8)
        if self.jpeg:
            stored = each_view(stored, self._compress)
        return grey_to_luma(stored.astype(np.float32) / 255)

    def _compress(self, view: np.ndarray) -> np.ndarray:
        top, left = self.jpeg_offset
        padded = cv2.copyMakeBorder(view, top, 0, left, 0, cv2.BORDER_REFLECT)
        _, data = cv2.imencode(".jpg", padded, [cv2.IMWRITE_JPEG_QUALITY, self.jpeg])
        return np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))[top:, left:]


class _Amount(NamedTuple):
    default: float
    least: float
    most: float


_AMOUNTS = {
    "blur": _Amount(0.7, 0, 4),
    "noise": _Amount(8, 0, 64),
    "shared": _Amount(0.5, 0, 1),
    "pattern": _Amount(4, 0, 64),
    "sharpened": _Amount(0.6, 0, 4),
    "hexagonal": _Amount(1, 0.5, 2),
    "jpeg": _Amount(75, 1, 100),
    "jitter": _Amount(1, 0, 64),
    "unequal": _Amount(1, -64, 64),
    "wide": _Amount(10, -64, 64),
    "soft": _Amount(3, 0, 16),
    "dark": _Amount(0.2, 0.0001, 1),
    "flat": _Amount(0.2, 0.01, 1),
    "uneven": _Amount(0.3, 0, 0.99),
}
_SCORED_LATTICE = Lattice(phase=0.3)


def parse(text: str) -> Degradation:
    """Read a description such as `box,noise=4,jpeg`."""
    settings: dict[str, Any] = {}
    for word in text.lower().split(","):
        name, _, value = (part.strip() for part in word.partition("="))
        if name in KERNELS and not value:
            settings["kernel"] = name
        elif name == "8bit" and not value:
            settings["rounded"] = True
        elif name in _AMOUNTS:
            settings[name] = _amount(name, value)
        else:
            known = ", ".join([*KERNELS, "8bit", *(f"{name}[=N]" for name in _AMOUNTS)])
            raise LfsrError(f"unknown degradation {word!r}; choose from {known}")
    if "shared" in settings and "noise" not in settings:
        raise LfsrError("shared says how alike the views' noise is; add noise")
    if aperture := settings.pop("hexagonal", None):
        if "kernel" in settings:
            raise LfsrError(f"hexagonal and {settings['kernel']} both shrink the truth; choose one")
        settings |= {"lattice": _SCORED_LATTICE, "aperture": (aperture, aperture)}
    if amount := settings.pop("sharpened", None):
        settings["sharpened"] = Sharpening(amount)
    jitter, unequal, wide = (settings.pop(name, 0) for name in ("jitter", "unequal", "wide"))
    # A window that moves one way shows a scene that moves the other.
    settings["rig"] = Rig(round(jitter), per_row=(-wide, 0), per_column=(0, -wide - unequal))
    settings["jpeg"] = round(settings.get("jpeg", 0))
    return Degradation(**settings)


def _amount(name: str, text: str) -> float:
    default, least, most = _AMOUNTS[name]
    try:
        amount = float(text or default)
    except ValueError:
        amount = float("nan")
    if not least <= amount <= most:
        raise LfsrError(f"{name} takes a number from {least} to {most}, not {text!r}")
    return amount


def _blurred(views: np.ndarray, sigma: float) -> np.ndarray:
    return each_view(views, lambda view: blurred(view, sigma)) if sigma else views


def _correlated(noise: np.ndarray, correlation: float) -> np.ndarray:
    """Noise [rows, columns, h, w] as strong as it was, but alike from view to view.

    Views that are d apart correlate by `correlation ** d²`, as after a Gaussian blur over the grid.
    """
    if not correlation:
        return noise
    for axis in (0, 1):
        places = np.arange(noise.shape[axis])
        variances, directions = np.linalg.eigh(correlation ** np.square(places[:, None] - places))
        mixing = (directions * np.sqrt(variances.clip(0))) @ directions.T
        noise = np.moveaxis(np.tensordot(mixing.astype(np.float32), noise, (1, axis)), 0, axis)
    return noise


def _shrink(truth: np.ndarray, scale: int, kernel: str) -> np.ndarray:
    if kernel == "bicubic":
        return resize.shrink(truth, scale)
    if kernel == "bilinear":
        return resize.shrink(truth, scale, resize.triangle)
    # OpenCV's cubic has no low-pass filter, so it aliases.
    method = cv2.INTER_AREA if kernel == "box" else cv2.INTER_CUBIC
    size = (truth.shape[3] // scale, truth.shape[2] // scale)
    return each_view(truth, lambda view: cv2.resize(view, size, interpolation=method))
