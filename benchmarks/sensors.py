"""Measure how well, how fast and in how much memory sensor images are decoded.

    python benchmarks/sensors.py [SCENE...] [--no-timings]

Simulated cameras record each SCENE, a rendered light field with views of 512x512 or so. The timings
use a drawn scene. Needs Linux or macOS.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
import cv2
import measure
import numpy as np
from cameras import F01, ILLUM, Camera, restored_psnr

import lfsr_cli as lfsr
from lfsr_cli.imaging.synthetic import random_scene
from lfsr_cli.lightfield import quantize

_OFFSET, _NOISE = 0.04, 0.002
_READ = "import lfsr_cli, sys; lfsr_cli.read(sys.argv[1], white=(*sys.argv, None)[2])"


def save(path: Path, light: np.ndarray, peak: int = 65535) -> Path:
    cv2.imwrite(str(path), quantize(light[..., ::-1], peak))
    return path


def central_view_psnr(views: np.ndarray, hexagonal: bool, folder: Path) -> float:
    """Record a scene's middle with one lenslet a pixel, decode it, and score the central view."""
    camera = Camera((1600, 1600), 14.29, hexagonal, rotation=0.3)
    noise = np.random.default_rng(0).normal(_OFFSET, _NOISE, (2, *camera.size, 1))
    frame = save(folder / "frame.tif", 0.9 * camera.capture(views) + noise[0])
    white = save(folder / "white.tif", 0.9 * camera.white + noise[1])
    dark = save(folder / "dark.tif", np.full_like(camera.white, _OFFSET))
    view = lfsr.read(frame, white=white, dark=dark, views=1).views[0, 0]
    truth = views[len(views) // 2, views.shape[1] // 2]
    return restored_psnr(view / np.float32(0.9 * 65535), truth)


def full_frames(views: np.ndarray, folder: Path) -> Iterator[tuple[str, list[Path]]]:
    """For each case, its title and its files: a capture, and perhaps a white image."""
    views = measure.stretched(views, 5, 640, 640)
    for name, lytro in (("3280x3280", F01), ("7728x5368", ILLUM)):
        light = lytro.camera.capture(lytro.camera_rgb(views))
        if lytro is F01:
            yield f"{name}, grey JPEG", [save(folder / "frame.jpg", light[..., 1:2], 255)]
        yield f"{name}, 16-bit colour TIFF", [save(folder / "frame.tif", light)]
        raw, white = folder / "frame.lfr", folder / "white.lfr"
        raw.write_bytes(lytro.container(lytro.frame(light)))
        white.write_bytes(lytro.container(lytro.frame(0.9 * lytro.camera.white / lytro.balance)))
        yield f"{name}, raw", [raw]
        yield f"{name}, raw with a raw white image", [raw, white]


@click.command(help=__doc__)
@click.argument("scenes", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--timings/--no-timings", default=True)
def main(scenes: tuple[Path, ...], timings: bool) -> None:
    drawn = random_scene(np.random.default_rng(0), (5, 5), (256, 256), 0.5) / np.float32(255)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print("| Scene | Hexagonal | Square |\n|---|---|---|")
        for scene in scenes:
            field = lfsr.read(scene, views=5)
            views = field.views / np.float32(field.peak)
            scores = (central_view_psnr(views, hexagonal, folder) for hexagonal in (True, False))
            print(f"| {scene.name} |", *(f"{score:.1f} dB |" for score in scores), flush=True)
        if timings:
            print("\n| Reading and decoding | Time, peak memory | CPU time |\n|---|---|---|")
            for title, files in full_frames(drawn, folder):
                cost = measure.python("-c", _READ, *files)
                print(f"| {title} | {cost} | {cost.cpu_seconds:.2f} s |", flush=True)


if __name__ == "__main__":
    main()
