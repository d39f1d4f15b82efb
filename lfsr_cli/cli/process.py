"""Settings for the whole process. They belong to the command line, never to the library."""

import ctypes
import gc
import io
import logging
import os
import platform
import signal
import sys
import warnings
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from lfsr_cli.errors import InputError
from lfsr_cli.system import machine

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_process() -> None:
    """Call this before numpy, OpenCV or torch is imported."""
    # A scheduler's SIGTERM then unwinds as Ctrl-C does, and leaves no unfinished result behind.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    # On Windows a redirected stdout may be cp1252, which lacks most letters of most languages.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Views are spread over threads already, and more pools would spin against torch's.
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A damaged file gets our one line, without the decoders' own remarks.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    logging.getLogger("tifffile").disabled = True
    warnings.filterwarnings("ignore", module="PIL")
    # Large tensors in huge pages: faulting in small ones took as long as the network itself.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def check_present(paths: Iterable[Path]) -> None:
    """Refuse a wrong path now, rather than after the seconds that torch takes to load."""
    for path in paths:
        try:
            path.stat()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; check the path") from None


def tune_for(models: Iterable[str]) -> None:
    if any(model != "bicubic" for model in models):
        tune_torch()


def tune_torch() -> None:
    # Importing torch makes some 150,000 lasting objects. Collecting among them would slow a
    # small job.
    if "torch" not in sys.modules:
        gc.disable()
        import_module("torch")
        gc.freeze()
        gc.enable()
    import torch

    torch.set_num_threads(min(machine.threads(), torch.get_num_threads()))
    torch.set_flush_denormal(True)
    _keep_freed_memory()


def _keep_freed_memory() -> None:
    """glibc unmaps each large tensor when it is freed, and the next one faults every page in."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 1 << 27)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 29)
