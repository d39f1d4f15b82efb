"""Unsharp masking, as cameras and decoders apply it, and its inverse."""

from dataclasses import dataclass
from math import ceil, log

import numpy as np

from lfsr_cli.imaging.filters import blurred

_LEFT_OVER = 1e-3
"""The share of the sharpening that undoing it may leave."""


@dataclass(frozen=True)
class Sharpening:
    """Adds `amount` times a view's difference from its blur, whose sigma is `radius` pixels."""

    amount: float
    radius: float = 1.0

    def applied(self, view: np.ndarray) -> np.ndarray:
        return view + self.amount * (view - blurred(view, self.radius))

    def undone(self, view: np.ndarray) -> np.ndarray:
        """The view that `applied` makes this one from.

        That is a mixture of this one and of its own blur, and mixing repeatedly approaches it.
        """
        share = self.amount / (1 + self.amount)
        plain = view
        for _ in range(ceil(log(_LEFT_OVER) / log(share))):
            plain = view + share * (blurred(plain, self.radius) - view)
        return plain
