"""The cores and memory that this process may use."""

import os
from functools import cache
from math import ceil

from lfsr_cli.system import cgroups

_threads: int | None = None


def cores() -> int:
    """The cores within the process's CPU affinity and a container's quota."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([allowed or 1, *_quotas()])


@cache
def _quotas() -> list[int]:
    return [ceil(quota) for quota in cgroups.cpu_quotas()]


def threads() -> int:
    return min(_threads or cores(), cores())


def limit_threads(count: int | None) -> None:
    """Cap the threads that reading, writing and colour conversion use. None lifts the cap."""
    global _threads
    _threads = count


def free_memory() -> int:
    """Bytes that can be had without swapping, within a container's or a Slurm job's limit."""
    import psutil  # Only here, so that `lfsr --help` does not wait for it.

    return min([psutil.virtual_memory().available, *cgroups.free_memory()])


def describe_bytes(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
