"""Checking what Python callers pass, as click checks what the command line is given."""

import functools
import inspect
from collections.abc import Callable
from numbers import Integral, Real
from os import PathLike
from typing import Any, NamedTuple, ParamSpec, TypeVar

from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import LightField

P = ParamSpec("P")
R = TypeVar("R")


class _Rule(NamedTuple):
    accepts: Callable[[Any], bool]
    wanted: str


def _is_whole(value: object, least: int) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def _whole(least: int) -> _Rule:
    return _Rule(lambda value: _is_whole(value, least), f"a whole number, {least} or more")


def _numbers(*names: str) -> _Rule:
    def accepts(value: object) -> bool:
        numbers = list(value) if isinstance(value, tuple | list) else []
        return len(numbers) == len(names) and all(_is_whole(number, 0) for number in numbers)

    return _Rule(accepts, f"whole numbers ({', '.join(names)})")


def _is_point(value: object) -> bool:
    numbers = list(value) if isinstance(value, tuple | list) else []
    return len(numbers) == 2 and all(isinstance(number, Real) for number in numbers)


def is_path(value: object) -> bool:
    return isinstance(value, str | PathLike) and "\0" not in str(value)


_TEXT = _Rule(lambda value: isinstance(value, str), "a string")
_RULES = {
    **dict.fromkeys(["path", "white", "dark"], _Rule(is_path, "a path")),
    "name_or_file": _Rule(is_path, "a model's name or a path"),
    "field": _Rule(lambda value: isinstance(value, LightField), "a LightField(views)"),
    "scale": _Rule(lambda value: _is_whole(value, 2) and value in (2, 4), "2 or 4"),
    "grid": _numbers("rows", "columns"),
    "crop": _numbers("x", "y", "width", "height"),
    "at": _Rule(_is_point, "a point (x, y)"),
    "margin": _whole(0),
    **dict.fromkeys(["disparity", "aperture"], _Rule(lambda v: isinstance(v, Real), "a number")),
    **dict.fromkeys(["views", "tile", "multiple"], _whole(1)),
    **dict.fromkeys(["layout", "to", "format", "naming", "orientation", "degrade"], _TEXT),
}
"""A parameter's name means the same throughout the API."""


def checked(*unchecked: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Make a public function raise `LfsrError` for a wrong argument, or a file that it cannot use.

    It checks the `unchecked` parameters itself.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def with_checks(*args: P.args, **kwargs: P.kwargs) -> R:
            for name, value in signature.bind(*args, **kwargs).arguments.items():
                is_default = value is signature.parameters[name].default
                if name in _RULES and name not in unchecked and not is_default:
                    _check(name, value)
            try:
                return function(*args, **kwargs)
            except OSError as error:
                cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
                raise LfsrError(cause) from error

        return with_checks

    return decorate


def _check(name: str, value: object) -> None:
    if not _RULES[name].accepts(value):
        raise LfsrError(f"{name} must be {_RULES[name].wanted}, not {describe(value)}")


def describe(value: object) -> str:
    """A short value as it is written, or else its type."""
    is_plain = isinstance(value, str | int | float | tuple | None)
    return (
        repr(value)
        if is_plain and len(repr(value)) < 60
        else f"a value of type {type(value).__name__}"
    )
