"""Simulated plenoptic cameras and Lytro's raw files, for the benchmark and the tests.

Nothing here uses the decoder's code, so that the two check each other.
"""

import hashlib
import json
import struct
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np


@dataclass(frozen=True)
class Camera:
    """A sensor behind lenslets. Points are complex numbers x + iy."""

    size: tuple[int, int]
    pitch: float
    hexagonal: bool
    rotation: float = 0.0
    """In degrees, positive where a row descends to the right."""
    shift: complex = 0.3 + 0.2j
    """From the middle of the sensor to a lenslet's centre, in pitches."""
    radius: float = 0.47
    """Of the aperture's picture, in pitches."""
    vignetting: float = 0.3
    """The share of the light that the sensor's corners lose."""

    @property
    def row_step(self) -> float:
        """Sensor pixels between rows of lenslets, which is the side of a view's pixel."""
        return self.pitch * (3**0.5 / 2 if self.hexagonal else 1)

    @cached_property
    def rays(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's lenslet and its offset from that, unturned and in pitches."""
        y, x = (np.arange(side, dtype=np.float32) - (side - 1) / 2 for side in self.size)
        turn = complex(np.exp(-1j * np.radians(self.rotation))) / self.pitch
        points = (x + 1j * y[:, None] - self.shift * self.pitch) * turn
        if not self.hexagonal:
            return np.round(points), points - np.round(points)
        # A hexagonal lattice is two rectangular ones.
        even, odd = (
            np.rint(points.real - half)
            + half
            + 3**0.5 * 1j * (np.rint(points.imag / 3**0.5 - half) + half)
            for half in (0, 0.5)
        )
        centres = np.where(np.abs(points - even) < np.abs(points - odd), even, odd)
        return centres, points - centres

    @cached_property
    def white(self) -> np.ndarray:
        """The share of the light that reaches each pixel: float32 [h, w, 1]."""
        centres, offsets = self.rays
        distance, outwards = np.abs(offsets), np.abs(centres) ** 2
        edge = ((self.radius - distance) * self.pitch / 1.5 + 0.5).clip(0.02, 1)
        shading = (
            edge * (1 - distance**2) * (1 - self.vignetting * outwards / max(outwards.max(), 1))
        )
        return shading[..., None].astype(np.float32)

    def capture(self, views: np.ndarray) -> np.ndarray:
        """The light [h, w, channels] on the sensor from float32 views that span a lenslet.

        The views are centred on the sensor, with one of their pixels between rows of lenslets.
        """
        centres, offsets = self.rays
        rows, columns, height, width, channels = views.shape
        places = centres * (self.pitch / self.row_step)
        x = (places.real + (width - 1) / 2).clip(0, width - 1)
        y = (places.imag + (height - 1) / 2).clip(0, height - 1)
        x += width * np.floor((offsets.real + 0.5) * columns).clip(0, columns - 1)
        y += height * np.floor((offsets.imag + 0.5) * rows).clip(0, rows - 1)
        tiles = views.swapaxes(1, 2).reshape(rows * height, columns * width, channels)
        return np.atleast_3d(cv2.remap(tiles, x, y, cv2.INTER_LINEAR)) * self.white


def restored_psnr(decoded: np.ndarray, truth: np.ndarray) -> float:
    """The PSNR of a decoded view against the view that was captured, where the two fit best.

    Both are float32 [h, w, channels] in 0..1. The decoder may put its pixels anywhere between the
    truth's, so those are interpolated, as `Camera.capture` does.
    """
    places = np.indices(decoded.shape[:2], np.float32)

    def error(corner: tuple[float, float]) -> float:
        y, x = places[0] + corner[0], places[1] + corner[1]
        expected = cv2.remap(truth, x, y, cv2.INTER_LINEAR)
        return float(np.mean((np.atleast_3d(expected) - decoded) ** 2))

    best = (truth.shape[0] - decoded.shape[0]) / 2, (truth.shape[1] - decoded.shape[1]) / 2
    for step in (0.5, 0.125, 0.03):
        steps = np.arange(-4, 5, dtype=np.float32) * step
        best = min(((best[0] + dy, best[1] + dx) for dy in steps for dx in steps), key=error)
    return float(-10 * np.log10(error(best)))


def _details(bits: int, endianness: str, black: int, upper_left: str) -> dict[str, Any]:
    levels = {"black": black, "white": 2**bits - 1}
    return {
        "pixelFormat": {k: dict.fromkeys(("r", "gr", "gb", "b"), v) for k, v in levels.items()},
        "pixelPacking": {"endianness": endianness, "bitsPerPixel": bits},
        "mosaic": {"tile": "r,gr:gb,b", "upperLeftPixel": upper_left},
    }


@dataclass(frozen=True)
class Lytro:
    """One of Lytro's cameras, with metadata laid out as its own is."""

    camera: Camera
    details: dict[str, Any]
    balance: tuple[float, float, float]
    matrix: tuple[tuple[float, float, float], ...]
    is_illum: bool

    @property
    def metadata(self) -> dict[str, Any]:
        red, green, blue = self.balance
        color = {
            "whiteBalanceGain": {"r": red, "gr": green, "gb": green, "b": blue},
            "ccm" if self.is_illum else "ccmRgbToSrgbArray": np.ravel(self.matrix).tolist(),
        }
        height, width = self.camera.size
        details = self.details if self.is_illum else {"rawDetails": self.details}
        return {"image": {"width": width, "height": height, "color": color, **details}}

    def camera_rgb(self, srgb: np.ndarray) -> np.ndarray:
        """What the sensor's colours make of sRGB [..., 3] in 0..1."""
        linear = np.where(srgb > 0.04045, ((srgb + 0.055) / 1.055) ** 2.4, srgb / 12.92)
        return (linear @ np.linalg.inv(self.matrix).T / self.balance).astype(np.float32)

    def frame(self, light: np.ndarray) -> bytes:
        """The packed Bayer pixels for camera RGB [h, w, 3] in 0..1."""
        black, white = (self.details["pixelFormat"][name]["r"] for name in ("black", "white"))
        bayer = np.empty(light.shape[:2], np.uint16)
        tile = (1, 0, 2, 1) if self.is_illum else (2, 1, 1, 0)
        for (y, x), channel in zip(np.ndindex(2, 2), tile, strict=True):
            plane = light[y::2, x::2, channel].clip(0, 1)
            bayer[y::2, x::2] = np.rint(black + plane * (white - black))
        if self.is_illum:  # The high bytes of four pixels, then their low bits.
            a, b, c, d = bayer.reshape(-1, 4).T
            low = (a & 3) | (b & 3) << 2 | (c & 3) << 4 | (d & 3) << 6
            parts = [a >> 2, b >> 2, c >> 2, d >> 2, low]
        else:
            a, b = bayer.reshape(-1, 2).T
            parts = [a >> 4, (a & 15) << 4 | b >> 8, b & 255]
        return np.stack(parts, axis=1).astype(np.uint8).tobytes()

    def container(self, frame: bytes, metadata: dict[str, Any] | None = None) -> bytes:
        """A .lfr file of the Illum, or a .lfp file of the first camera."""
        parts = {
            "metadataRef": json.dumps(metadata or self.metadata).encode(),
            "privateMetadataRef": b"{}",
            "imageRef": frame,
        }
        frames = [{"frame": {key: _name(data).decode() for key, data in parts.items()}}]
        contents = {"frames": frames} if self.is_illum else {"picture": {"frameArray": frames}}
        # imageio reads only a table that five zeros follow.
        table = _section(b"LFM", json.dumps(contents).encode().ljust(512 - 5))
        sections = [_section(b"LFC", data) for data in parts.values()]
        if self.is_illum:  # Eleven sections, with the table last.
            sections += [*(_section(b"LFC", b"other %d" % n) for n in range(8)), table]
        else:
            sections.insert(0, table)
        return b"\x89LFP\r\n\x1a\n\0\0\0\1\0\0\0\0" + b"".join(sections)


def _name(data: bytes) -> bytes:
    return b"sha1-" + hashlib.sha1(data).hexdigest().encode()


def _section(kind: bytes, data: bytes) -> bytes:
    header = b"\x89" + kind + b"\r\n\x1a\n" + struct.pack(">4xI80s", len(data), _name(data))
    return header + data + bytes(-len(data) % 16)


F01 = Lytro(
    Camera((3280, 3280), 9.93, True, -0.28),
    _details(12, "big", 168, "b"),
    (1, 1, 1.258),
    ((3.112, -1.939, -0.173), (-0.363, 1.641, -0.278), (0.079, -1.156, 2.077)),
    is_illum=False,
)
ILLUM = Lytro(
    Camera((5368, 7728), 14.286, True, 0.168),
    _details(10, "little", 64, "gr"),
    (1.34, 1, 1.277),
    ((2.313, -1.13, -0.183), (-0.458, 1.7, -0.242), (-0.258, -0.837, 2.095)),
    is_illum=True,
)
