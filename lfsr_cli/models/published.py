"""Importing the authors' and BasicLFSR's DPT checkpoints. Their key names live here alone."""

import re
import warnings
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from lfsr_cli.errors import ModelError
from lfsr_cli.models.base import Model
from lfsr_cli.models.store import build, check_tensors

# Applied in order, these turn one of our tensor names into the published one.
_RENAMES = [
    (r"^content\.", "srbranch."),
    (r"^gradient\.", "gbranch."),
    (r"features\.0", "FeaExtract.FEconv"),
    (r"features\.([24])\.first", r"FeaExtract.FERB_\1.conv01"),
    (r"features\.([24])\.out", r"FeaExtract.FERB_\1.conv02"),
    (r"features\.([13])", r"FeaExtract.FERB_\1"),
    (r"alignment\.pair", "ADAM_1.conv_1"),
    (r"alignment\.pyramid", "ADAM_1.ASPP"),
    (r"alignment\.gather", "ADAM_1.conv_f1"),
    (r"alignment\.merge", "ADAM_1.conv_f3"),
    *((rf"levels\.{i}", f"conv_{i + 1}.0") for i in range(3)),
    *((rf"transformers\.{i}\.(row|col)(?:umn)?", rf"trans_\g<1>{i + 1}.attention") for i in (0, 1)),
    (r"^fusion\.(row|col)(?:umn)?", r"fuse.trans_f_\1.attention"),
    (r"\.query\.", ".g."),
    (r"\.key\.", ".phi."),
    (r"\.value\.", ".theta."),
    (r"attention\.out", "attention.W"),
    (r"^reconstruction", "Reconstruct.body"),
    (r"steps\.(\d)", r"conv_\1"),
    (r"\.last\.", ".conv_3."),
    (r"\.out\.", ".conv_t."),
    (r"upsampler\.expand", "UpSample.upsp.0"),
    (r"upsampler\.project", "UpSample.upsp.2"),
]
_UNUSED = re.compile(r"\.attention\.conv33\.|^(module\.)?get_gradient\.weight_[hv]$")
"""Layers that never run, and the fixed gradient filters, which training on a CPU saves too."""
_SCALE_BY_CHANNELS = {144: 2, 576: 4}


def published_name(name: str) -> str:
    for pattern, replacement in _RENAMES:
        name = re.sub(pattern, replacement, name)
    return name


def import_checkpoint(path: Path) -> Model:
    """Load a published `.pth` file without running any code from it."""
    tensors = {
        name.removeprefix("module."): tensor
        for name, tensor in _state_dict(path).items()
        if not _UNUSED.search(name)
    }
    upsampler = tensors.get(published_name("upsampler.expand.weight"), torch.empty(0))
    if upsampler.ndim != 4 or len(upsampler) not in _SCALE_BY_CHANNELS:
        raise ModelError(f"{path}: not a DPT checkpoint: it has no x2 or x4 UpSample.upsp.0.weight")
    model = build("dpt", {"scale": _SCALE_BY_CHANNELS[len(upsampler)]})
    ours = model.state_dict()
    try:
        check_tensors({published_name(name): t.shape for name, t in ours.items()}, tensors)
    except ModelError as error:
        raise ModelError(f"{path}: not a DPT checkpoint for 5x5 views: {error}") from None
    model.load_state_dict({name: tensors[published_name(name)] for name in ours})
    return model.eval()


def _state_dict(path: Path) -> dict[str, Tensor]:
    # Training scripts store their losses beside the weights, often as numpy numbers.
    scalar = np.float64().__reduce__()[0]
    numbers = [scalar, (scalar, "numpy.core.multiarray.scalar"), np.dtype]
    numbers += [np.dtypes.Float32DType, np.dtypes.Float64DType, np.dtypes.Int64DType]
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            with torch.serialization.safe_globals(numbers):  # type: ignore[arg-type]
                checkpoint = torch.load(file, map_location="cpu", weights_only=True)
        except Exception:  # A damaged pickle can raise nearly anything.
            raise ModelError(
                f"{path}: not a whole torch checkpoint of plain tensors; "
                "one that would run code is never loaded"
            ) from None
    state = checkpoint.get("state_dict", checkpoint) if isinstance(checkpoint, dict) else None
    if not isinstance(state, dict) or not all(
        isinstance(name, str) and isinstance(tensor, Tensor) for name, tensor in state.items()
    ):
        raise ModelError(f"{path}: not a DPT checkpoint: it has no state_dict of tensors")
    return state
