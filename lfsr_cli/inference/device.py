"""Choosing where the network runs, and what a device's failures mean."""

import logging
import re
import warnings

import torch

from lfsr_cli.errors import DeviceError

_OUT_OF_MEMORY = (
    "out of memory",
    "can't allocate memory",
    "not enough memory",
    "CUBLAS_STATUS_ALLOC_FAILED",
    "CUDNN_STATUS_ALLOC_FAILED",
    "CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED",
)
"""Only CUDA's own allocator has a type for it. Its libraries, MPS and the CPU say so in words."""


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA if a card works, else the CPU. Any other device must be present and work."""
    if name == "auto":
        if not torch.cuda.is_available():
            return torch.device("cpu")
        try:
            return choose_device("cuda")
        except DeviceError as error:
            return fall_back(error)
    if not re.fullmatch(r"cpu|mps|cuda(:(0|[1-9][0-9]?))?", name):
        raise DeviceError(f"unknown device {name!r}; choose auto, cpu, cuda, cuda:N or mps")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= (count := torch.cuda.device_count()):
        raise DeviceError(
            f"device {name} is missing: torch sees {count} CUDA cards; use --device cpu"
        )
    if device.type == "mps" and not torch.backends.mps.is_available():
        raise DeviceError("device mps is missing: torch sees no Apple GPU; use --device cpu")
    if device.type != "cpu":
        _try_out(device)
    return device


def _try_out(device: torch.device) -> None:
    """A card may be full, or too old for this build of torch to have kernels for it."""
    try:
        # torch's own remarks on an old card would add a paragraph to our one line.
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones(1, 1, 8, 8, device=device)
            torch.nn.functional.conv2d(ones @ ones, ones).item()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        raise DeviceError(f"device {device} does not work ({cause}); use --device cpu") from None


def fall_back(error: DeviceError) -> torch.device:
    """Say in one line that `auto` gives up the card, and return the CPU."""
    problem = str(error).rpartition(";")[0]
    logging.getLogger("lfsr_cli").warning("%s; running on the CPU", problem)
    return torch.device("cpu")


def is_out_of_memory(error: RuntimeError) -> bool:
    return any(words in str(error) for words in _OUT_OF_MEMORY)
