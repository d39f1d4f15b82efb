"""Options that several commands share, alone and in groups."""

import functools
import inspect
import re
from collections.abc import Callable, Iterable
from enum import StrEnum
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from lfsr_cli.choices import INPUT_LAYOUTS, KNOWN_ORIENTATIONS, Layout, Levels, Naming, Orientation
from lfsr_cli.inference.precision import Precision
from lfsr_cli.io.formats import IMAGE_FORMATS, Form
from lfsr_cli.system import machine

if TYPE_CHECKING:
    from lfsr_cli.inference.pipeline import Settings
    from lfsr_cli.io.output.options import View, WriteOptions
    from lfsr_cli.io.reader import ReadOptions

F = TypeVar("F", bound=Callable[..., Any])
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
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


class CentralOr(Numbers):
    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        return value if value == "central" else super().convert(value, param, ctx)


class Between(click.FloatRange):
    """A number within limits. click's own range lets NaN through."""

    name = "number"

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        if isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value!r} is not a number", param, ctx)
        return number


class Member(click.Choice):  # type: ignore[type-arg]
    """One of an enum's `members`, given by its value. click itself would ask for its name."""

    def __init__(self, members: Iterable[StrEnum]) -> None:
        self.members = {member.value: member for member in members}
        super().__init__(list(self.members))

    def convert(self, value: Any, param: Any, ctx: Any) -> StrEnum:
        return self.members[super().convert(str(value), param, ctx)]


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """One decorator that adds several options, each of which stays a parameter of its own."""

    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def group(parameter: str, *options: Decorator) -> Callable[[Callable[..., Any]], Decorator]:
    """Turn a function or a dataclass into a decorator for commands.

    The decorator adds `options` to a command. Their values go to the function, and the command
    gets what it returns as its one `parameter`.
    """

    def from_builder(build: Callable[..., Any]) -> Decorator:
        names = list(inspect.signature(build).parameters)

        def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
            @functools.wraps(command)
            def with_group(**values: Any) -> Any:
                members = {name: values.pop(name) for name in names}
                values[parameter] = build(**members)
                return command(**values)

            return together(*options)(with_group)

        return decorate

    return from_builder


def _cap_threads(ctx: click.Context, param: click.Parameter, count: int | None) -> None:
    machine.limit_threads(count)


overwrite = click.option("--overwrite", is_flag=True, help="Replace an earlier result.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object per line.")
_form = together(
    click.option(
        "--layout",
        type=Member(INPUT_LAYOUTS),
        help="How the input holds its views, where that is not found.",
    ),
    click.option(
        "--grid",
        type=Numbers("ROWSxCOLUMNS", "[xX\N{MULTIPLICATION SIGN}]", 2),
        help="The grid of views, where that is not found; or how many to make of a sensor image.",
    ),
)
orientation = click.option(
    "--orientation",
    type=Member(KNOWN_ORIENTATIONS),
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


def _read_options(
    layout: Layout | None,
    grid: tuple[int, int] | None,
    views: int | None,
    crop: tuple[int, int, int, int] | None,
    levels: Levels | None,
    white: Path | None,
    dark: Path | None,
) -> "ReadOptions":
    from lfsr_cli.io.reader import ReadOptions
    from lfsr_cli.io.selection import Selection
    from lfsr_cli.io.sensor.reading import CalibrationFiles

    return ReadOptions(layout, grid, Selection(views, crop), levels, CalibrationFiles(white, dark))


def reading(views_help: str = "Keep the central NxN views.") -> Decorator:
    """The options that give a command its `read_options`."""
    return group(
        "read_options",
        _form,
        click.option("--views", type=POSITIVE, metavar="N", help=views_help),
        click.option(
            "--crop", type=Numbers("X,Y,W,H", ",", 4), help="Keep this region of each view."
        ),
        click.option(
            "--levels",
            type=Member(Levels),
            help="Whether grey input is full-range, or studio luma in 16..235.  "
            "[default: full; in a .mat of floats, by its values]",
        ),
        click.option(
            "--white", type=PATH, help="For sensor images: a capture of an evenly lit surface."
        ),
        click.option("--dark", type=PATH, help="For sensor images: a capture without light."),
    )(_read_options)


@group(
    "write_options",
    click.option(
        "--to",
        type=Member(Form),
        help="The form to write.  [default: by the output's suffix, or as it came]",
    ),
    click.option("--format", metavar="|".join(IMAGE_FORMATS), help="The image format to write."),
    click.option(
        "--bits", type=click.Choice([8, 16]), help="The depth to write.  [default: as it came]"
    ),
    click.option("--no-alpha", is_flag=True, help="Leave out the alpha channel."),
    click.option(
        "--naming",
        type=Member(Naming),
        default=Naming.SOURCE.value,
        help="Name views as they came, view_RR_CC, or View_R_C.bmp in 8 bits.  [default: source]",
    ),
    click.option(
        "--view",
        type=CentralOr("central|ROW,COLUMN", ",", 2),
        help="Write this view alone, as an ordinary picture. 0,0 is the first.",
    ),
)
def writing(
    to: Form | None,
    format: str | None,
    bits: int | None,
    no_alpha: bool,
    naming: Naming,
    view: "View | None",
) -> "WriteOptions":
    from lfsr_cli.io.output.options import WriteOptions

    return WriteOptions.checked(to, format, bits, not no_alpha, naming, view)


@group(
    "settings",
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
    click.option(
        "--precision",
        type=Member(Precision),
        default=Precision.AUTO.value,
        help="auto is the fastest arithmetic that costs under 0.05 dB.  [default: auto]",
    ),
)
def enlarging(
    tile: int | None, ensemble: bool, orientation: Orientation | None, precision: Precision
) -> "Settings":
    from lfsr_cli.inference.pipeline import Settings

    return Settings(tile, orientation, ensemble, precision)
