"""The state of an unfinished run, as a safetensors file, so that resuming runs no stored code."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from lfsr_cli.errors import TrainingError
from lfsr_cli.models.base import Model
from lfsr_cli.models.store import assign
from lfsr_cli.system.atomic import replacing

FORMAT = "lfsr-checkpoint"
FORMAT_VERSION = 1
_WEIGHTS = ("best", "average")


@dataclass
class State:
    run: dict[str, Any]
    """What must stay the same for a run to resume: network, recipe, seed and data."""
    step: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    best_step: int = 0
    best_gain: float | None = None
    best: dict[str, Tensor] = field(default_factory=dict)
    """The weights at `best_step`."""
    average: dict[str, Tensor] = field(default_factory=dict)
    """The mean of recent weights, if the recipe keeps one."""


def save(path: Path, state: State, model: Model, optimizer: torch.optim.Optimizer) -> None:
    tensors = {f"model/{name}": t for name, t in model.state_dict().items()}
    tensors |= {f"best/{name}": t for name, t in state.best.items()}
    tensors |= {f"average/{name}": t for name, t in state.average.items()}
    for index, entries in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{index}/{name}": t for name, t in entries.items()}
    figures = {name: value for name, value in vars(state).items() if name not in _WEIGHTS}
    header = {"format": FORMAT, "format_version": str(FORMAT_VERSION), "state": json.dumps(figures)}
    data = safetensors.torch.save(
        {name: t.cpu().contiguous() for name, t in tensors.items()}, header
    )
    with replacing(path) as staged:
        staged.write_bytes(data)


def read_state(path: Path) -> State:
    """A checkpoint's settings and counters, without its weights."""
    try:
        with safe_open(path, "pt") as file:
            header = file.metadata() or {}
    except SafetensorError as error:
        raise TrainingError(f"{path}: damaged ({error}); delete it to start again") from None
    if (header.get("format"), header.get("format_version")) != (FORMAT, str(FORMAT_VERSION)):
        raise TrainingError(f"{path}: not a checkpoint that this version of lfsr reads")
    return State(**json.loads(header["state"]))


def load(
    path: Path, run: dict[str, Any], model: Model, optimizer: torch.optim.Optimizer, any_init: bool
) -> State:
    """Restore `model` and `optimizer`, if the checkpoint is of this same run.

    With `any_init`, a fine-tuning run counts as the same whichever weights it started from.
    """
    state = read_state(path)
    tensors = safetensors.torch.load_file(path)
    if any_init and state.run["init"]:
        run = run | {"init": state.run["init"]}
    if changed := _first_change(state.run, json.loads(json.dumps(run))):
        raise TrainingError(
            f"{path}: that run had {changed}; repeat its settings to resume it, "
            "or choose another output"
        )

    def part(prefix: str) -> dict[str, Tensor]:
        return {
            n.removeprefix(prefix): t.clone() for n, t in tensors.items() if n.startswith(prefix)
        }

    assign(model, part("model/"))
    state.best, state.average = part("best/"), part("average/")
    entries: dict[int, dict[str, Tensor]] = {}
    for name, tensor in part("optimizer/").items():
        index, key = name.split("/")
        entries.setdefault(int(index), {})[key] = tensor
    optimizer.load_state_dict(optimizer.state_dict() | {"state": entries})
    return state


def _first_change(stored: dict[str, Any], wanted: dict[str, Any]) -> str | None:
    """Only stored settings count, so that one added by a later release stops no resuming."""
    for key, value in stored.items():
        if isinstance(value, dict) and isinstance(wanted.get(key), dict):
            if changed := _first_change(value, wanted[key]):
                return changed
        elif value != wanted.get(key):
            return f"{key}={value}" if isinstance(value, int | float) else f"other {key}"
    return None
