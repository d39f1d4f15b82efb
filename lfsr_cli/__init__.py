"""Light-field super-resolution with a Detail-Preserving Transformer.

The names are imported on first use, so that the command line starts without numpy or torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lfsr_cli.api import evaluate, refocus, upscale
    from lfsr_cli.errors import LfsrError
    from lfsr_cli.inference.own import Network
    from lfsr_cli.io.reader import read
    from lfsr_cli.io.writer import write
    from lfsr_cli.lightfield import LightField
    from lfsr_cli.models.store import load_model

__version__ = "0.2.0"
__all__ = [
    "LfsrError",
    "LightField",
    "Network",
    "evaluate",
    "load_model",
    "read",
    "refocus",
    "upscale",
    "write",
]

_HOMES = {
    "LfsrError": ".errors",
    "LightField": ".lightfield",
    "Network": ".inference.own",
    "evaluate": ".api",
    "load_model": ".models.store",
    "read": ".io.reader",
    "refocus": ".api",
    "upscale": ".api",
    "write": ".io.writer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
