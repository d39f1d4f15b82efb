"""Choosing where the network runs."""

import re

import torch

from lfsr_cli.errors import DeviceError


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA if there is one, else the CPU. Any other device must be present."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if not re.fullmatch(r"cpu|mps|cuda(:(0|[1-9][0-9]?))?", name):
        raise DeviceError(f"unknown device {name!r}; choose auto, cpu, cuda, cuda:N or mps")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= (count := torch.cuda.device_count()):
        raise DeviceError(
            f"device {name} is missing: torch sees {count} CUDA cards; use --device cpu"
        )
    if device.type == "mps" and not torch.backends.mps.is_available():
        raise DeviceError("device mps is missing: torch sees no Apple GPU; use --device cpu")
    return device
