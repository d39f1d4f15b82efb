"""PSNR, SSIM and the error between views, on luma [rows, columns, h, w] with a peak of 1."""

from itertools import pairwise

import cv2
import numpy as np

from lfsr_cli.system.threads import in_threads

PSNR_CAP = 100.0
"""What identical images score, since infinity is not JSON."""
SSIM_WINDOW = 11
_SSIM_SIGMA = 1.5


def _decibels(squared_error: np.ndarray | float) -> np.ndarray:
    return np.asarray(-10 * np.log10(np.maximum(squared_error, 10 ** (-PSNR_CAP / 10))))


def _mean_square(image: np.ndarray) -> float:
    return float(np.square(image).mean(dtype=np.float64))


def psnr(result: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Each view's PSNR, [rows, columns], with no border removed."""
    errors = [_mean_square(result[place] - truth[place]) for place in np.ndindex(truth.shape[:2])]
    return _decibels(np.reshape(errors, truth.shape[:2]))


def epipolar_psnr(result: np.ndarray, truth: np.ndarray) -> float | None:
    """The PSNR of the epipolar images' derivative along the view axis; None for a single view.

    An error that all views share cancels in it. One that flickers from view to view counts twice.
    """
    errors = []
    for results, truths in ((result, truth), (result.swapaxes(0, 1), truth.swapaxes(0, 1))):
        for line in map(np.subtract, results, truths):
            errors += [_mean_square(b - a) for a, b in pairwise(line)]
    return float(_decibels(float(np.mean(errors)))) if errors else None


def ssim(result: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """Mean SSIM at the true data range of 1, and at the range of 2 that the papers use.

    It is scikit-image's with `gaussian_weights=True`, sample covariance included.
    """
    places = np.ndindex(truth.shape[:2])
    scores = in_threads(lambda place: _view_ssim(result[place], truth[place]), places)
    true, paper = np.mean(scores, axis=0)
    return float(true), float(paper)


def _view_ssim(a: np.ndarray, b: np.ndarray) -> list[float]:
    def mean(image: np.ndarray) -> np.ndarray:
        edge = SSIM_WINDOW // 2
        return cv2.GaussianBlur(image, (SSIM_WINDOW,) * 2, _SSIM_SIGMA)[edge:-edge, edge:-edge]

    # Centred, so that float32 keeps the variances' digits.
    level = float(b.mean())
    a, b = a - level, b - level
    mean_a, mean_b = mean(a), mean(b)
    unbiased = SSIM_WINDOW**2 / (SSIM_WINDOW**2 - 1)
    variances = unbiased * (mean(a * a + b * b) - mean_a**2 - mean_b**2)
    covariances = 2 * unbiased * (mean(a * b) - mean_a * mean_b)
    mean_a, mean_b = mean_a + level, mean_b + level
    products, squares = 2 * mean_a * mean_b, mean_a**2 + mean_b**2
    scores = []
    for data_range in (1, 2):
        c1, c2 = (0.01 * data_range) ** 2, (0.03 * data_range) ** 2
        image = (products + c1) * (covariances + c2) / ((squares + c1) * (variances + c2))
        scores.append(float(image.mean(dtype=np.float64)))
    return scores
