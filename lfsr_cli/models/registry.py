"""The architectures: a new one is one module and one entry. Importing this needs no torch."""

from importlib import import_module
from typing import TYPE_CHECKING

from lfsr_cli.errors import ModelError

if TYPE_CHECKING:
    from lfsr_cli.models.base import Model

ARCHITECTURES = {
    "dpt-lite": ("lfsr_cli.models.lite", "DPTLite"),
    "dpt": ("lfsr_cli.models.dpt", "DPT"),
}
"""Each name's module and class. The first is the default."""
DEFAULT_MODEL = next(iter(ARCHITECTURES))


def network_class(architecture: str) -> "type[Model]":
    if architecture not in ARCHITECTURES:
        known = ", ".join(ARCHITECTURES)
        raise ModelError(f"unknown architecture {architecture!r}; known: {known}")
    module, name = ARCHITECTURES[architecture]
    return getattr(import_module(module), name)
