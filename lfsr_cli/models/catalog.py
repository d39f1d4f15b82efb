"""Finding weights files and reading their headers, without torch."""

import hashlib
import json
from dataclasses import dataclass
from importlib.resources import files
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from lfsr_cli.errors import ModelError
from lfsr_cli.models import registry

FORMAT = "lfsr-weights"
FORMAT_VERSION = 1
ARCHITECTURES = tuple(registry.ARCHITECTURES)
DEFAULT_MODEL = registry.DEFAULT_MODEL
DEFAULT_SCALE = 4
_NOT_THE_AUTHORS = "lfsr's own weights, not the DPT authors'"
BICUBIC = "bicubic"
"""The name that stands for no network, where a command allows it."""


@dataclass(frozen=True)
class Weights:
    """The header of a weights file."""

    path: Path
    architecture: str
    scale: int
    config: dict[str, Any]
    training: dict[str, Any]

    @property
    def note(self) -> str | None:
        """What to say beside its figures, where they could be taken for the paper's."""
        is_shipped = self.path.resolve().parent == _shipped_folder().resolve()
        return _NOT_THE_AUTHORS if is_shipped and self.architecture == "dpt" else None

    def parameters(self) -> int:
        with safe_open(self.path, "numpy") as file:
            names = file.keys()
            return sum(prod(file.get_slice(name).get_shape()) for name in names)

    def digest(self) -> str:
        return hashlib.sha256(self.path.read_bytes()).hexdigest()


def shipped() -> list[Weights]:
    return [describe(path) for path in sorted(_shipped_folder().glob("*-x?.safetensors"))]


def shipped_file(name: str) -> Path:
    return _shipped_folder() / f"{name}.safetensors"


def checked_scale(scale: int | None) -> int | None:
    if scale not in (None, 2, 4):
        raise ModelError(f"the scale must be 2 or 4, not {scale}")
    return scale


def find(name_or_file: str | PathLike[str], scale: int | None = None) -> Weights:
    """The shipped weights of that name (x4 unless told), or a file, which must fit `scale`."""
    checked_scale(scale)
    if name_or_file in ARCHITECTURES:
        path = shipped_file(f"{name_or_file}-x{scale or DEFAULT_SCALE}")
    else:
        path = Path(name_or_file)
    if not path.is_file():
        names = " and ".join(ARCHITECTURES)
        raise ModelError(f"{path}: no such weights file; the shipped models are {names}")
    weights = describe(path)
    if scale not in (None, weights.scale):
        raise ModelError(f"{path}: these weights enlarge x{weights.scale}, not x{scale}")
    return weights


def describe(path: Path) -> Weights:
    try:
        with safe_open(path, "numpy") as file:
            header = file.metadata() or {}
    except SafetensorError as error:
        raise ModelError(
            f"{path}: not a whole safetensors file ({error}); "
            "convert a published checkpoint with `lfsr weights import`"
        ) from None
    if header.get("format") != FORMAT:
        raise ModelError(f"{path}: not an lfsr weights file; make one with `lfsr weights import`")
    if header.get("format_version") != str(FORMAT_VERSION):
        version = header.get("format_version")
        raise ModelError(f"{path}: format version {version} needs a newer lfsr")
    try:
        config, training = (dict(json.loads(header[key])) for key in ("config", "training"))
        weights = Weights(path, header["architecture"], int(header["scale"]), config, training)
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{path}: its metadata is damaged ({error!r})") from None
    if config.get("scale") != weights.scale:
        raise ModelError(f"{path}: its metadata gives two different scales")
    return weights


def _shipped_folder() -> Path:
    return Path(str(files("lfsr_cli.shipped")))
