"""The Python API's `upscale`, `refocus` and `evaluate`. docs/python.md describes them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli.arguments import checked, describe, is_path
from lfsr_cli.errors import InputError, LfsrError, OutputError
from lfsr_cli.evaluation.evaluator import RESULT, Evaluator, check_names
from lfsr_cli.evaluation.pairing import Truth, find_truths, with_results
from lfsr_cli.evaluation.scoreboard import Scoreboard
from lfsr_cli.imaging.degrade import Degradation, parse
from lfsr_cli.inference.pipeline import ModelSource, Settings, enlarge, open_enlarger
from lfsr_cli.inference.precision import Precision
from lfsr_cli.io.reader import ReadOptions, read
from lfsr_cli.lightfield import BRIGHTEST_FLOAT, LightField
from lfsr_cli.models import catalog
from lfsr_cli.models.catalog import BICUBIC
from lfsr_cli.rendering.autofocus import choose_focus
from lfsr_cli.rendering.cameras import arrange
from lfsr_cli.rendering.lens import Lens
from lfsr_cli.system import machine

AnyPath = str | PathLike[str]
Views = LightField | np.ndarray


@checked("field")
def upscale(
    field: Views | AnyPath,
    scale: int | None = None,
    model: ModelSource = catalog.DEFAULT_MODEL,
    *,
    device: str = "auto",
    tile: int | None = None,
    orientation: str | None = None,
    ensemble: bool = False,
    precision: str = Precision.AUTO,
) -> LightField:
    """Enlarge every view of a light field, an array of views, or what `read` finds at a path.

    The result has the input's type, channels, order and names. `model` is a shipped model's name,
    `bicubic`, a weights file, a module from `load_model`, or your own module, function or
    `Network`. `scale` defaults to that of a weights file or a loaded model, and otherwise to 4.
    """
    settings = _settings(tile, orientation, ensemble, precision)
    small = read(field) if isinstance(field, str | PathLike) else _as_light_field(field)
    enlarger = open_enlarger(model, scale and int(scale), str(device))
    size = small.views.nbytes * enlarger.scale**2
    if size > (free := machine.free_memory()):
        raise OutputError(
            f"the result takes {machine.describe_bytes(size)} and {machine.describe_bytes(free)} "
            "of memory is free; `lfsr upscale` can write it to a folder of views instead"
        )
    return enlarge(small, enlarger, settings).field


@checked("field")
def refocus(
    field: Views | AnyPath,
    *,
    at: tuple[float, float] | None = None,
    disparity: float | None = None,
    aperture: float = 1.0,
    orientation: str | None = None,
) -> np.ndarray:
    """A photograph from the central viewpoint: [height, width, channels], of the views' type.

    It is focused on the point `at` (x, y) of the central view, or on what moves `disparity` pixels
    along x from one view to the next as they are stored, or else on the main subject. `aperture`
    goes from 0, the central view alone, to 1, every lit view.
    """
    source = read(field) if isinstance(field, str | PathLike) else _as_light_field(field)
    cameras = arrange(source, orientation)
    return Lens(cameras, aperture).photograph(choose_focus(cameras, at, disparity))


@checked()
def evaluate(
    truth: Views | AnyPath | Sequence[AnyPath],
    model: ModelSource | Mapping[str, ModelSource] | None = None,
    scale: int | None = None,
    *,
    result: AnyPath | Mapping[str, AnyPath] | None = None,
    as_published: bool = False,
    degrade: str | None = None,
    layout: str | None = None,
    grid: tuple[int, int] | None = None,
    views: int | None = None,
    crop: tuple[int, int, int, int] | None = None,
    levels: str | None = None,
    white: AnyPath | None = None,
    dark: AnyPath | None = None,
    device: str = "auto",
    tile: int | None = None,
    orientation: str | None = None,
    ensemble: bool = False,
    precision: str = Precision.AUTO,
) -> list[dict[str, Any]]:
    """Score by the published protocol. Returns the rows that `lfsr eval --json` prints.

    `truth` is a scene, a folder of scenes or a list of those paths, or views in memory. `model` is
    as for `upscale`, and `result` is a path to finished views. Either may be a dict of several, by
    name. The rest are the options of `lfsr eval`.
    """
    if as_published and (tile or orientation or ensemble):
        raise LfsrError("as_published takes no tile, orientation or ensemble")
    results = {} if result is None else _named(result, RESULT)
    if model is None:
        model = {} if results else catalog.DEFAULT_MODEL
    models = _named(model, _name_of(model))
    if not models and not results:
        raise LfsrError("there is nothing to score; give a model or a result")
    if str(models.get(BICUBIC, BICUBIC)) != BICUBIC:
        raise LfsrError("bicubic names the baseline; give your model another name")
    check_names(models, results)

    read_options = ReadOptions.checked(layout, grid, views, crop, levels, white, dark)
    evaluator = Evaluator(
        models,
        scale and int(scale),
        str(device),
        read_options,
        _settings(tile, orientation, ensemble, precision),
        parse(degrade) if degrade else Degradation(),
        as_published,
    )
    if isinstance(truth, str | PathLike | list | tuple):
        paths = [truth] if isinstance(truth, str | PathLike) else truth
        truths = find_truths([_path("truth", path) for path in paths], read_options)
    else:
        truths = [Truth(Path("truth"), "memory", "truth", in_memory=_as_light_field(truth))]
    if not truths:
        raise InputError("truth is an empty list; give one path or more")
    truths = with_results(truths, {name: _path("result", path) for name, path in results.items()})
    board = Scoreboard([*models, *results])
    return [asdict(score) for each in truths for score in board.add_scene(evaluator.score(each))]


def _settings(
    tile: int | None, orientation: str | None, ensemble: bool, precision: str
) -> Settings:
    if precision not in tuple(Precision):
        raise LfsrError(f"unknown precision {precision!r}; choose {' or '.join(Precision)}")
    return Settings(tile, orientation, ensemble, Precision(precision))


def _as_light_field(given: Any) -> LightField:
    """A light field in memory, held to what the reader asks of a file."""
    field = given if isinstance(given, LightField) else LightField(given)
    if field.is_float:
        lowest, highest = field.views.min(), field.views.max()
        if not np.isfinite([lowest, highest]).all():
            raise InputError("the views hold NaN or infinite values; replace them")
        if field is not given and highest > BRIGHTEST_FLOAT:
            raise InputError(
                f"the views reach {highest:g}, so white is unknown; scale them to 0..1"
            )
    return field


def _path(parameter: str, value: Any) -> Path:
    if not is_path(value):
        raise InputError(f"{parameter} must be a path, not {describe(value)}")
    return Path(value)


def _named(given: Any, usual_name: str) -> dict[str, Any]:
    """One method or a dict of several, as a dict."""
    several = given if isinstance(given, Mapping) else {usual_name: given}
    return {str(name): each for name, each in several.items()}


def _name_of(model: Any) -> str:
    """A path or a name as it is, or else what its maker calls the network."""
    if isinstance(model, str | PathLike):
        return fspath(model)
    if isinstance(model, Mapping):
        return ""
    from lfsr_cli.inference.own import as_network
    from lfsr_cli.models.base import Model

    name = model.architecture if isinstance(model, Model) else as_network(model).name
    return f"own {name}" if name == BICUBIC else name
