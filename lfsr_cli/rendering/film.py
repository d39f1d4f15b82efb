"""Encoding uint8 RGB frames as a GIF, a WebP or an MP4."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

from lfsr_cli.errors import OutputError
from lfsr_cli.rendering.sizes import fitted
from lfsr_cli.system import atomic
from lfsr_cli.system.threads import in_threads

SUFFIXES = (".gif", ".webp", ".mp4")

_GIF_FPS = 50
"""Browsers slow a faster GIF down to 10 frames a second."""
_H264_FOR_PHONES = (
    *("-profile:v", "high", "-preset", "veryfast", "-crf", "18", "-movflags", "+faststart"),
    *("-vf", "scale=out_color_matrix=bt709", "-colorspace", "bt709", "-color_range", "tv"),
    *("-color_primaries", "bt709", "-color_trc", "iec61966-2-1"),
)


def check_film(path: Path, fps: float) -> None:
    """Refuse a film that could not be encoded, before any work is done."""
    suffix = path.suffix.lower()
    if suffix == ".gif" and fps > _GIF_FPS:
        raise OutputError(f"{path}: a GIF plays {_GIF_FPS} frames a second at most; use .mp4")
    if suffix == ".mp4" and not find_spec("imageio_ffmpeg"):
        raise OutputError(f"{path}: MP4 needs the video extra; run: pip install imageio-ffmpeg")


def write_film(path: Path, frames: Iterable[np.ndarray], fps: float) -> None:
    """Write a film in the format that `path`'s suffix names. A GIF or a WebP loops."""
    writers = {".gif": _write_gif, ".webp": _write_webp, ".mp4": _write_mp4}
    writers[path.suffix.lower()](path, frames, fps)


def _write_gif(path: Path, frames: Iterable[np.ndarray], fps: float) -> None:
    pictures = [Image.fromarray(frame) for frame in frames]
    # One palette for all frames is quicker than one each, and does not flicker.
    size = fitted(pictures[0].size, 96)
    some = pictures[:: max(len(pictures) // 4, 1)]
    samples = np.vstack([np.asarray(each.resize(size, Image.Resampling.NEAREST)) for each in some])
    palette = Image.fromarray(samples).quantize(256, Image.Quantize.MAXCOVERAGE)
    pictures = in_threads(lambda picture: picture.quantize(palette=palette), pictures)
    durations = _durations(len(pictures), fps, tick=10)
    _save_loop(path, "GIF", pictures, durations, optimize=False)


def _write_webp(path: Path, frames: Iterable[np.ndarray], fps: float) -> None:
    pictures = [Image.fromarray(frame) for frame in frames]
    _save_loop(path, "WEBP", pictures, _durations(len(pictures), fps, tick=1), quality=90)


def _save_loop(
    path: Path, format: str, pictures: list[Image.Image], durations: list[int], **settings: int
) -> None:
    first, *rest = pictures
    with atomic.create(path) as file:
        first.save(
            file, format, save_all=True, append_images=rest, duration=durations, loop=0, **settings
        )


def _durations(count: int, fps: float, tick: int) -> list[int]:
    """Each frame's milliseconds in whole ticks, rounded so that their sum does not drift."""
    starts = np.rint(np.arange(count + 1) * 1000 / fps / tick).astype(int) * tick
    return np.diff(starts).tolist()


def _write_mp4(path: Path, frames: Iterable[np.ndarray], fps: float) -> None:
    import imageio.v2 as imageio
    import imageio_ffmpeg  # type: ignore[import-untyped]

    count = 0
    try:
        with imageio.get_writer(
            path,
            format="FFMPEG",
            fps=fps,
            codec="libx264",
            pixelformat="yuv420p",
            quality=None,
            macro_block_size=2,
            ffmpeg_log_level="quiet",
            output_params=list(_H264_FOR_PHONES),
        ) as writer:
            for frame in frames:
                # Colour at half the size needs even sides.
                margins = (0, frame.shape[0] % 2), (0, frame.shape[1] % 2), (0, 0)
                writer.append_data(np.pad(frame, margins, mode="edge"))
                count += 1
        # imageio ignores ffmpeg's exit status, so a full disk would go unnoticed.
        whole = imageio_ffmpeg.count_frames_and_secs(path)[0] == count
    except (OSError, RuntimeError):
        whole = False
    if not whole:
        raise OSError("ffmpeg did not finish the film; is the disk full?")
