"""Options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from lfsr_cli.system import machine

F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path, allow_dash=True, readable=False)
POSITIVE = click.IntRange(min=1)


class Numbers(click.ParamType):  # type: ignore[type-arg]
    """Whole numbers with a separator, such as `5x5`."""

    def __init__(self, name: str, separator: str, count: int) -> None:
        self.name = name
        self.pattern = separator.join([r"\s*([0-9]{1,9})\s*"] * count)

    def get_metavar(self, *args: Any, **kwargs: Any) -> str:
        return self.name

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[int, ...]:
        if not (match := re.fullmatch(self.pattern, value)):
            self.fail(f"{value!r} is not {self.name}", param, ctx)
        return tuple(map(int, match.groups()))


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _cap_threads(ctx: click.Context, param: click.Parameter, count: int | None) -> None:
    machine.limit_threads(count)


form = together(
    click.option(
        "--layout",
        type=click.Choice(["views", "lenslet", "tiled"]),
        help="How the input holds its views, where that is not found.",
    ),
    click.option(
        "--grid",
        type=Numbers("ROWSxCOLUMNS", "[xX\N{MULTIPLICATION SIGN}]", 2),
        help="The grid of views, where that is not found.",
    ),
)
crop = click.option(
    "--crop", type=Numbers("X,Y,W,H", ",", 4), help="Keep this region of each view."
)
reading = together(
    form,
    click.option("--views", type=POSITIVE, metavar="N", help="Keep the central NxN views."),
    crop,
)
orientation = click.option(
    "--orientation",
    type=click.Choice(["standard", "mirrored", "swapped", "swapped-mirrored"]),
    help="The input's orientation.  [default: found from the parallax]",
)
scale = click.option(
    "-s",
    "--scale",
    type=click.Choice([2, 4]),
    help="The enlargement.  [default: 4, or that of a weights file]",
)
device = together(
    click.option(
        "--device",
        default="auto",
        show_default=True,
        metavar="auto|cpu|cuda[:N]|mps",
        help="Where the network runs. auto is CUDA if present, else the CPU.",
    ),
    click.option(
        "--threads",
        type=POSITIVE,
        metavar="N",
        expose_value=False,
        callback=_cap_threads,
        help="Use at most N cores.  [default: all that the process may]",
    ),
)
running = together(
    device,
    click.option(
        "--tile",
        type=POSITIVE,
        metavar="N",
        help="Work on tiles of NxN input pixels.  [default: sized from the free memory]",
    ),
    click.option(
        "--ensemble", is_flag=True, help="Average eight flips: a little better, 8x slower."
    ),
    orientation,
)
overwrite = click.option("--overwrite", is_flag=True, help="Replace an earlier result.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object per line.")
