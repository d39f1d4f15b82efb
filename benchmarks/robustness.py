"""Measure a model's gain over bicubic on input as real cameras record it.

    python benchmarks/robustness.py SCENE... [-s 2] [-m FILE] [--degrade LIST]... [--side 0]

Each scene's central region is cut out, with each view's window moved as the case says, and then
shrunk. All of it is scored. The model finds any lattice and shifts for itself.
"""

import click
import numpy as np

import lfsr_cli as lfsr
from lfsr_cli.cli.process import tune_process, tune_torch
from lfsr_cli.evaluation.metrics import psnr
from lfsr_cli.evaluation.protocol import crop_truth
from lfsr_cli.imaging import degrade, resize

CASES = (
    "bicubic",
    "jitter=1",
    "jitter=3",
    "unequal",
    "wide",
    "hexagonal",
    "hexagonal=1.15,noise=3,shared",
    "soft",
    "pattern",
    "sharpened",
)


def central_region(luma: np.ndarray, side: int) -> np.ndarray:
    height, width = (min(side, n) for n in luma.shape[2:])
    top, left = (luma.shape[2] - height) // 2, (luma.shape[3] - width) // 2
    return luma[:, :, top : top + height, left : left + width]


@click.command(help=__doc__)
@click.argument("scenes", nargs=-1, required=True)
@click.option("-s", "--scale", default=4)
@click.option("-m", "--model", default="dpt-lite")
@click.option("--degrade", "cases", multiple=True, default=CASES, help="As for `lfsr eval`.")
@click.option("--side", default=256, help="Of the region, in pixels of the truth; 0 for all of it.")
@click.option("--precision", default="auto")
def main(
    scenes: list[str], scale: int, model: str, cases: list[str], side: int, precision: str
) -> None:
    tune_torch()
    network = lfsr.load_model(model, scale)
    lumas = [crop_truth(lfsr.read(scene)).luma() for scene in scenes]

    def gain(luma: np.ndarray, degradation: degrade.Degradation) -> float:
        if side:
            luma = central_region(luma, side + 2 * degradation.rig.margin(luma.shape[:2]))
        small, truth = degradation.apply(luma, scale, np.random.default_rng(0))
        large = lfsr.upscale(
            lfsr.LightField(small, is_luma=True), model=network, precision=precision
        )
        return float(np.mean(psnr(large.luma(), truth) - psnr(resize.enlarge(small, scale), truth)))

    print("| `--degrade` | Mean gain in dB | Each scene |\n|---|---|---|")
    for case in cases:
        gains = [gain(luma, degrade.parse(case)) for luma in lumas]
        each = ", ".join(f"{value:+.2f}" for value in gains)
        print(f"| `{case}` | {np.mean(gains):+.2f} | {each} |", flush=True)


if __name__ == "__main__":
    tune_process()
    main()
