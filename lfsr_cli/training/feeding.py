"""Preparing batches ahead of a graphics card, in worker processes."""

import itertools
import signal
import sys
from collections.abc import Generator

import torch
from torch.utils.data import DataLoader, Dataset

from lfsr_cli.system import machine
from lfsr_cli.training.samples import LANES, Batch, Sampler


def worker_count(device: torch.device) -> int:
    """None on the CPU, whose cores the network needs. Otherwise a divisor of `LANES`.

    Only on Linux are the workers forked, which shares the scenes instead of copying them to each.
    """
    if device.type == "cpu" or sys.platform != "linux":
        return 0
    spare = machine.threads() - 1
    return max((count for count in range(1, spare + 1) if LANES % count == 0), default=0)


def batches(
    sampler: Sampler, first_step: int, rank: int, workers: int
) -> Generator[Batch, None, None]:
    """The batch of each step in turn, the same for any number of workers. Close it to end them."""
    yield from DataLoader(
        _Steps(sampler, rank),
        batch_size=None,
        sampler=itertools.count(first_step),
        num_workers=workers,
        worker_init_fn=_leave_stopping_to_the_parent,
        multiprocessing_context="fork" if workers else None,
    )


class _Steps(Dataset[Batch]):
    def __init__(self, sampler: Sampler, rank: int) -> None:
        self.sampler, self.rank = sampler, rank

    def __getitem__(self, step: int) -> Batch:
        return self.sampler.batch(step, self.rank)


def _leave_stopping_to_the_parent(worker: int) -> None:
    """Ctrl-C and a scheduler signal every process, but the run must first finish its step."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
