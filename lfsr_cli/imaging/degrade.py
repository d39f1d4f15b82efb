"""The ways in which real small images differ from the protocol's, for training and for scoring."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.imaging import resize
from lfsr_cli.imaging.color import BLACK, grey_to_luma, luma_to_grey

KERNELS = ("bicubic", "box", "bilinear", "aliased")


@dataclass(frozen=True)
class Degradation:
    """How ground truth becomes an input. The defaults are the published protocol."""

    kernel: str = "bicubic"
    blur: float = 0.0
    """A Gaussian's sigma, in small pixels."""
    noise: float = 0.0
    """A Gaussian's sigma, in 255ths."""
    jpeg: int = 0
    """The quality, or 0 for no compression."""
    jpeg_offset: tuple[int, int] = (0, 0)
    """How far above and left of the image its first 8x8 block starts, as after cropping."""
    rounded: bool = False
    """Whether the input is stored in 8 bits."""
    dark: float = 1.0
    """A gain on truth and input alike."""
    flat: float = 1.0
    """The contrast that is left, in truth and input alike."""
    uneven: float = 0.0
    """The largest share of its brightness that a view loses, in truth and input alike."""

    def apply(
        self, truth: np.ndarray, scale: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """From studio luma [rows, columns, h, w], make the small input and the truth for it."""
        if self.flat != 1:
            truth = (truth - truth.mean()) * self.flat + truth.mean()
        if self.dark != 1 or self.uneven:
            gain = self.dark * (1 - rng.uniform(0, self.uneven, (*truth.shape[:2], 1, 1)))
            truth = (truth - BLACK) * gain.astype(np.float32) + BLACK
        small = _shrink(truth, scale, self.kernel)
        if self.blur:
            small = each_view(
                small,
                lambda view: cv2.GaussianBlur(
                    view, (0, 0), self.blur, borderType=cv2.BORDER_REFLECT
                ),
            )
        if self.noise:
            small = small + rng.standard_normal(small.shape, np.float32) * (self.noise / 255)
        if self.rounded or self.jpeg:
            stored = np.rint(luma_to_grey(small) * 255).clip(0, 255).astype(np.uint8)
            if self.jpeg:
                stored = each_view(stored, self._compress)
            small = grey_to_luma(stored.astype(np.float32) / 255)
        return small, truth

    def _compress(self, view: np.ndarray) -> np.ndarray:
        top, left = self.jpeg_offset
        padded = cv2.copyMakeBorder(view, top, 0, left, 0, cv2.BORDER_REFLECT)
        _, data = cv2.imencode(".jpg", padded, [cv2.IMWRITE_JPEG_QUALITY, self.jpeg])
        return np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))[top:, left:]


# name: (the value when none is given, the least, the most)
_AMOUNTS = {
    "blur": (0.7, 0, 4),
    "noise": (8, 0, 64),
    "jpeg": (75, 1, 100),
    "dark": (0.2, 0.01, 1),
    "flat": (0.2, 0.01, 1),
    "uneven": (0.3, 0, 0.99),
}


def parse(text: str) -> Degradation:
    """Read a description such as `box,noise=4,jpeg`."""
    settings: dict[str, object] = {}
    for word in text.lower().split(","):
        name, _, value = (part.strip() for part in word.partition("="))
        if name in KERNELS and not value:
            settings["kernel"] = name
        elif name == "8bit" and not value:
            settings["rounded"] = True
        elif name in _AMOUNTS:
            default, least, most = _AMOUNTS[name]
            try:
                amount = float(value or default)
            except ValueError:
                amount = float("nan")
            if not least <= amount <= most:
                raise LfsrError(f"{name} takes a number from {least} to {most}, not {value!r}")
            settings[name] = round(amount) if name == "jpeg" else amount
        else:
            known = ", ".join([*KERNELS, "8bit", *(f"{name}[=N]" for name in _AMOUNTS)])
            raise LfsrError(f"unknown degradation {word!r}; choose from {known}")
    return Degradation(**settings)  # type: ignore[arg-type]


def each_view(
    views: Iterable[Iterable[np.ndarray]], function: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    return np.array([[function(np.ascontiguousarray(view)) for view in row] for row in views])


def _shrink(truth: np.ndarray, scale: int, kernel: str) -> np.ndarray:
    if kernel == "bicubic":
        return resize.shrink(truth, scale)
    if kernel == "bilinear":
        return resize.shrink(truth, scale, resize.triangle)
    # OpenCV's cubic has no low-pass filter, so it aliases.
    method = cv2.INTER_AREA if kernel == "box" else cv2.INTER_CUBIC
    size = (truth.shape[3] // scale, truth.shape[2] // scale)
    return each_view(truth, lambda view: cv2.resize(view, size, interpolation=method))
