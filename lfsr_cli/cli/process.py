"""Settings for the whole process. They belong to the command line, never to the library."""

import ctypes
import platform
from collections.abc import Iterable

from .. import machine

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_for(models: Iterable[str]) -> None:
    if any(model != "bicubic" for model in models):
        tune_torch()


def tune_torch() -> None:
    import torch

    torch.set_num_threads(min(machine.threads(), torch.get_num_threads()))
    torch.set_flush_denormal(True)
    _keep_freed_memory()


def _keep_freed_memory() -> None:
    """glibc unmaps each large tensor when it is freed, and the next one faults every page in."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 1 << 25)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 28)
