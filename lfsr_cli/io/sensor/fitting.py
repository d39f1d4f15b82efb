"""Fitting a lenslet grid to an image, from a guess at its waves.

Each wave's phase is measured in overlapping blocks. A plane through those phases gives its exact
frequency and the lenslets' centres. How many blocks agree says whether the grid is there at all.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from lfsr_cli.io.sensor.grid import LensletGrid

_MOST_BLOCKS = 10
_BLOCK_STEP = 2
"""The least distance between blocks, in periods. A block is twice as wide."""
_DARK = 0.1
"""Parts darker than this share of the mean brightness count for less."""
_AGREEMENT = 0.12
"""In cycles: how far from the plane the phase of a block that agrees may be."""
_FAINT = 0.25
"""A block agrees only if its wave has this share of the usual amplitude."""
_SPOTS = 0.4
"""The weight of bright spots, against that of dark gaps. Only a narrow aperture makes spots."""
_HARMONICS, _HIGHEST_FREQUENCY = 5, 0.3
"""Higher harmonics follow the rims' shape, which changes across a real sensor."""
_IN_STEP = 0.7
"""The least mean cosine of a wave's misfits. A fit to noise reaches less."""


@dataclass(frozen=True)
class Fit:
    grid: LensletGrid
    waves: np.ndarray
    """The fitted frequencies, in the order of the guess."""
    agreement: float
    """The share of the lit part of the image that shows the grid."""
    coverage: float
    """The share of the whole image that does."""


@dataclass(frozen=True)
class _Wave:
    """A plane wave that was fitted to the blocks."""

    frequency: complex
    phase: float
    """In cycles, at the image's middle."""
    amplitude: np.ndarray
    misfit: np.ndarray
    """Each block's phase less the wave's, in cycles."""

    def agrees(self, light: np.ndarray) -> np.ndarray:
        """Which blocks show the wave. `light` weighs them."""
        usual = np.average(self.amplitude, weights=light)
        return (np.abs(self.misfit) < _AGREEMENT) & (self.amplitude > _FAINT * usual)

    @property
    def clarity(self) -> float:
        """The wave's power over that of the noise; nearly 0 where it may be noise itself."""
        in_step = np.average(np.cos(2 * np.pi * self.misfit), weights=self.amplitude + 1e-12)
        return in_step**2 / (1 + 1e-5 - in_step**2) if in_step > _IN_STEP else 1e-9


def ripple(grey: np.ndarray, pitch: float) -> tuple[np.ndarray, np.ndarray]:
    """The gaps and spots in `grey` that are under half a `pitch` wide, and the light around them.

    The first is a share of the second. A blur would mix the scene's edges into it; closing and
    opening leave those as they are, so they cancel.
    """
    square = np.ones((int(pitch / 2) | 1,) * 2, np.uint8)
    light = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square)
    relative: np.ndarray = cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, square)
    relative *= _SPOTS
    relative += grey
    relative -= light
    relative /= np.maximum(light, np.float32(_DARK * light[::8, ::8].mean() + 1e-12))
    return relative, light


def fit_grid(grey: np.ndarray, waves: np.ndarray) -> Fit:
    """The grid in float32 `grey` [h, w] whose waves are close to `waves`."""
    period = 1 / abs(waves[0])
    relative, around = ripple(grey, period)
    relative -= relative.mean()
    (down, ys), (along, xs) = (_blocks(side, period) for side in grey.shape)
    points = xs + 1j * ys[:, None]
    light = np.sqrt(down @ around @ along.T / max(float(around[::8, ::8].max()), 1e-12) + 1e-9)

    def measure(wave: complex) -> _Wave:
        return _fit_wave(wave, _demodulate(relative, down, along, wave), points)

    measured = [measure(wave) for wave in waves]
    agrees = np.all([wave.agrees(light) for wave in measured], axis=0)
    waves = np.array([_refined(wave, measure) for wave in measured])
    phases = np.array([wave.phase for wave in measured])
    grid = _grid(waves, phases, (grey.shape[0], grey.shape[1]))
    return Fit(grid, waves, float(np.average(agrees, weights=light)), float(agrees.mean()))


def _refined(wave: _Wave, measure: Callable[[complex], _Wave]) -> complex:
    """A wave's frequency, averaged with what its harmonics say of it.

    Those come from the lenslets' sharp rims, which the scene hardly disturbs.
    """
    frequency, total = wave.frequency, wave.clarity
    for order in range(2, min(int(_HIGHEST_FREQUENCY / abs(frequency)), _HARMONICS) + 1):
        harmonic = measure(order * frequency)
        weight = order * harmonic.clarity
        total += weight
        frequency += (harmonic.frequency / order - frequency) * weight / total
    return frequency


def _from_middle(side: int) -> np.ndarray:
    return np.arange(side) - (side - 1) / 2


def _blocks(side: int, period: float) -> tuple[np.ndarray, np.ndarray]:
    """Smooth windows [blocks, side] that each sum to 1, and their centres from the middle."""
    count = int(np.clip(side / (_BLOCK_STEP * period) - 1, 2, _MOST_BLOCKS))
    step = side / (count + 1)
    centres = _from_middle(count) * step
    distances = np.abs(_from_middle(side) - centres[:, None]) / step
    windows = 1 + np.cos(np.pi * np.minimum(distances, 1))
    return (windows / windows.sum(1, keepdims=True)).astype(np.float32), centres


def _demodulate(
    relative: np.ndarray, down: np.ndarray, along: np.ndarray, wave: complex
) -> np.ndarray:
    """The wave's complex amplitude in each block, with its phase taken at the image's middle."""
    height, width = relative.shape
    rows = down * np.exp(-2j * np.pi * wave.imag * _from_middle(height))
    columns = along * np.exp(-2j * np.pi * wave.real * _from_middle(width))
    # Two real products, since a complex one would copy the image.
    real, imaginary = (part.astype(np.float32) @ relative for part in (rows.real, rows.imag))
    return (real + 1j * imaginary) @ columns.T


def _fit_wave(guess: complex, signal: np.ndarray, points: np.ndarray) -> _Wave:
    """The wave whose phases lie closest to those that `_demodulate` gave for `guess`."""

    def cycles(values: np.ndarray) -> np.ndarray:
        return np.angle(values) / (2 * np.pi)

    terms = np.stack([points.real, points.imag, np.ones(points.shape)], axis=-1)

    def less(plane: np.ndarray) -> np.ndarray:
        return signal * np.exp(-2j * np.pi * (terms @ plane))

    # Steps between neighbours give a first slope, without any need to unwrap the phases.
    spacing = points[1, 1] - points[0, 0]
    plane = np.zeros(3)
    plane[0] = cycles(np.vdot(signal[:, :-1], signal[:, 1:])) / spacing.real
    plane[1] = cycles(np.vdot(signal[:-1], signal[1:])) / spacing.imag
    plane[2] = cycles(less(plane).sum())

    # The scene's edges shift the phase where they are, so blocks far from the plane count less.
    amplitude = np.abs(signal)
    strong = amplitude >= amplitude.mean()
    for _ in range(5):
        misfit = cycles(less(plane))
        spread = 2 * np.median(np.abs(misfit[strong])) + 1e-4
        weights = amplitude / np.hypot(1, misfit / spread)
        design = (terms * weights[..., None]).reshape(-1, 3)
        plane += np.linalg.lstsq(design, (misfit * weights).ravel())[0]
    return _Wave(guess + complex(*plane[:2]), float(plane[2]), amplitude, cycles(less(plane)))


def _grid(waves: np.ndarray, phases: np.ndarray, size: tuple[int, int]) -> LensletGrid:
    """The grid with a lenslet wherever all the waves have a crest."""
    hexagonal = len(waves) == 3
    if hexagonal:  # The third wave is the sum of the others: share out what it differs by.
        waves = waves[:2] + (waves[2] - waves[:2].sum()) / 3
        phases = phases[:2] + ((phases[2] - phases[:2].sum() + 0.5) % 1 - 0.5) / 3
    steps = np.array([1, 1j]) @ np.linalg.inv(np.column_stack([waves.real, waves.imag]))
    middle = complex(size[1] - 1, size[0] - 1) / 2
    along, to_next_row = complex(steps[0]), complex(steps[1])
    across = to_next_row - along / 2 if hexagonal else to_next_row
    return LensletGrid(hexagonal, complex(middle - steps @ phases), along, across, size)
