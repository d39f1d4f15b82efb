"""Building networks, and saving and strictly loading their weights."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from os import PathLike
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from lfsr_cli.arguments import checked
from lfsr_cli.errors import ModelError
from lfsr_cli.models import catalog, registry
from lfsr_cli.models.base import Model
from lfsr_cli.system.atomic import replacing


def build(architecture: str, config: Mapping[str, Any]) -> Model:
    """A network whose weights are yet to be loaded or trained."""
    network = registry.network_class(architecture)
    known = [field.name for field in fields(network.config_class)]
    if unknown := config.keys() - known:
        raise ModelError(f"{architecture} has no setting {min(unknown)!r}, only {', '.join(known)}")
    return network(network.config_class(**config))


@checked()
def load_model(name_or_file: str | PathLike[str], scale: int | None = None) -> Model:
    """Load shipped weights by name (x4 unless `scale` says otherwise), or a weights file.

    The module is float32, on the CPU, in evaluation mode. It maps studio-range luma in 0..1,
    [batch, rows, columns, h, w], to the same at the larger size.
    """
    weights = catalog.find(name_or_file, scale)
    try:
        with torch.random.fork_rng(devices=[]):
            model = build(weights.architecture, weights.config)
        assign(model, safetensors.torch.load_file(weights.path))
    except ModelError as error:
        raise ModelError(f"{weights.path}: {error}") from None
    return model.eval()


def assign(model: Model, tensors: Mapping[str, Tensor]) -> None:
    """Set every weight of `model`, or say which tensor does not fit."""
    check_tensors({name: t.shape for name, t in model.state_dict().items()}, tensors)
    model.load_state_dict(tensors)


def check_tensors(shapes: Mapping[str, torch.Size], tensors: Mapping[str, Tensor]) -> None:
    for problem, names in (
        ("missing", shapes.keys() - tensors.keys()),
        ("unexpected", tensors.keys() - shapes.keys()),
    ):
        if names:
            more = f" and {len(names) - 1} more" if len(names) > 1 else ""
            raise ModelError(f"{problem} tensor {min(names)}{more}")
    for name, tensor in tensors.items():
        if tensor.shape != shapes[name]:
            raise ModelError(f"tensor {name} is {list(tensor.shape)}, not {list(shapes[name])}")
        if not tensor.is_floating_point() or not tensor.isfinite().all():
            raise ModelError(f"tensor {name} does not hold finite real numbers")


def save(model: Model, path: Path, training: Mapping[str, Any], half: bool = False) -> None:
    """Write a weights file, whole or not at all. `training` says how the weights were made."""
    with replacing(path) as staged:
        staged.write_bytes(as_bytes(model, training, half))


def as_bytes(model: Model, training: Mapping[str, Any], half: bool = False) -> bytes:
    """The content of a weights file."""
    dtype = torch.float16 if half else torch.float32
    tensors = {name: t.to("cpu", dtype).contiguous() for name, t in model.state_dict().items()}
    header = {
        "format": catalog.FORMAT,
        "format_version": str(catalog.FORMAT_VERSION),
        "architecture": model.architecture,
        "scale": str(model.scale),
        "config": json.dumps(asdict(model.config)),
        "training": json.dumps(training),
    }
    return safetensors.torch.save(tensors, header)
