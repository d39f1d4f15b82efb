"""Turning a plain network into a fast one for an x86 processor.

The fast network is a copy with some layers swapped. It runs only under `torch.inference_mode`, its
layers overwrite their input, and hooks do not reach it. Torch's private operators appear only here.
"""

import copy
from collections.abc import Callable
from typing import NamedTuple

from torch import nn

from lfsr_cli.inference.accelerate import dpt, lite, onednn
from lfsr_cli.inference.precision import Arithmetic
from lfsr_cli.models.base import Model
from lfsr_cli.models.dpt import DPT
from lfsr_cli.models.lite import DPTLite


class _Speedup(NamedTuple):
    swap: Callable[[str, nn.Module, Arithmetic], nn.Module | None]
    """The fast stand-in for the layer of this name, or None. A layer that stays, alone or
    inside its stand-in, has its own layers swapped in turn.
    """
    arithmetics: Callable[..., list[Arithmetic]]
    bytes_per_pixel: Callable[..., int]


_SPEEDUPS: dict[type[Model], _Speedup] = {
    DPTLite: _Speedup(lite.swap, lite.arithmetics, lite.bytes_per_pixel),
    DPT: _Speedup(dpt.swap, dpt.arithmetics, dpt.bytes_per_pixel),
}


def applies_to(model: Model) -> bool:
    """Whether there is a fast form of this network here. If not, the plain one runs."""
    watched = any(m._forward_hooks or m._forward_pre_hooks for m in model.modules())
    return type(model) in _SPEEDUPS and not watched and onednn.supports(Arithmetic.FLOAT32)


def arithmetics(model: Model) -> list[Arithmetic]:
    """What both the network and the processor can do, fastest first. The last is float32."""
    return [each for each in _SPEEDUPS[type(model)].arithmetics(model) if onednn.supports(each)]


def bytes_per_pixel(model: Model) -> int:
    """The fast network's peak memory for each input pixel of each view."""
    return _SPEEDUPS[type(model)].bytes_per_pixel(model)


def accelerated(model: Model, arithmetic: Arithmetic) -> Model:
    """A fast copy of a network that `applies_to` accepts. `model` is left as it is."""
    swap = _SPEEDUPS[type(model)].swap

    def swap_children(parent: nn.Module) -> None:
        for name, layer in parent.named_children():
            fast = swap(name, layer, arithmetic)
            if fast is None or layer in fast.children():
                swap_children(layer)
            if fast is not None:
                setattr(parent, name, fast)

    fast_model = copy.deepcopy(model).requires_grad_(False)
    swap_children(fast_model)
    return fast_model
