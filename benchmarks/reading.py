"""Time the reading of large inputs in each form, with no flags given.

    python benchmarks/reading.py

The scene is 9x9 views of 512x512, or a Lytro Illum's 14x14 of 541x376 in 16-bit RGBA.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

import lfsr_cli as lfsr
from lfsr_cli.imaging.synthetic import random_scene
from lfsr_cli.io.output import record


def measure(name: str, field: lfsr.LightField, path: Path, form: str) -> None:
    lfsr.write(field, path, to=form)
    # Without its record, the layout and the grid must be found as a stranger's are.
    (path / record.FOLDER_RECORD if path.is_dir() else record.beside(path)).unlink(missing_ok=True)
    start, cpu_start = time.perf_counter(), time.process_time()
    found = lfsr.read(path)
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    assert np.array_equal(found.views, field.views)
    print(f"| {name} | {seconds:.2f} | {cpu_seconds:.2f} |", flush=True)


def main() -> None:
    rng = np.random.default_rng(0)
    print("| Input | Seconds | CPU seconds |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        field = lfsr.LightField(random_scene(rng, (9, 9), (512, 512), 1.5))
        measure("9x9 folder of PNG", field, folder / "views", "views")
        measure("9x9 tiled PNG", field, folder / "tiled.png", "tiled")
        measure("9x9 .mat", field, folder / "a.mat", "mat")
        colours = random_scene(rng, (14, 14), (376, 541), 0.7) * np.uint16(257)
        eslf = np.concatenate([colours, np.full_like(colours[..., :1], 65535)], axis=-1)
        measure("14x14 ESLF", lfsr.LightField(eslf), folder / "eslf.png", "lenslet")


if __name__ == "__main__":
    main()
