"""The Python API's `upscale`."""

from os import PathLike
from typing import TYPE_CHECKING

from lfsr_cli.errors import LfsrError, OutputError
from lfsr_cli.inference.pipeline import Settings, enlarge, open_enlarger
from lfsr_cli.inference.precision import Precision
from lfsr_cli.lightfield import LightField
from lfsr_cli.models import catalog
from lfsr_cli.system import machine

if TYPE_CHECKING:
    from lfsr_cli.models.base import Model


def upscale(
    field: LightField,
    scale: int | None = None,
    model: "str | PathLike[str] | Model" = catalog.DEFAULT_MODEL,
    *,
    device: str = "auto",
    tile: int | None = None,
    orientation: str | None = None,
    ensemble: bool = False,
    precision: str = Precision.AUTO,
) -> LightField:
    """Enlarge every view. The result has the type, channels, order and names of `field`.

    `model` is a shipped model's name, `bicubic`, a weights file, or a module from `load_model`,
    which is moved to `device`. `scale` defaults to a file's or module's own, and otherwise to 4.
    """
    if tile is not None and tile < 1:
        raise LfsrError(f"tile must be 1 or more, not {tile}")
    if precision not in tuple(Precision):
        raise LfsrError(f"unknown precision {precision!r}; choose {' or '.join(Precision)}")
    enlarger = open_enlarger(model, scale, device)
    size = field.views.nbytes * enlarger.scale**2
    if size > (free := machine.free_memory()):
        raise OutputError(
            f"the result takes {machine.describe_bytes(size)} and {machine.describe_bytes(free)} "
            "of memory is free; `lfsr upscale` can write it to a folder of views instead"
        )
    return enlarge(field, enlarger, Settings(tile, orientation, ensemble, Precision(precision)))
