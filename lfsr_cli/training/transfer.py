"""Starting one network from another's weights."""

import torch

from lfsr_cli.errors import ModelError, TrainingError
from lfsr_cli.models.base import Model
from lfsr_cli.models.store import assign


def transfer(source: Model, target: Model) -> None:
    """Copy all weights. Across scales, the upsampler's sub-pixels are averaged or repeated."""
    tensors = source.state_dict()
    for name in source.subpixel_tensors:
        blocks = tensors[name].unflatten(0, (-1, source.scale, source.scale))
        for axis in (1, 2):
            fine = torch.repeat_interleave(blocks, target.scale, axis)
            blocks = fine.unflatten(axis, (target.scale, source.scale)).mean(axis + 1)
        tensors[name] = blocks.flatten(0, 2)
    try:
        assign(target, target.inherit(tensors, source.config))
    except ModelError as error:
        raise TrainingError(f"--init does not fit this --config: {error}") from None
