"""Reading a light field from an array file in any format of the table."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError, LfsrError
from lfsr_cli.io import formats, limits, pairs, values
from lfsr_cli.io.detect import axes, names
from lfsr_cli.io.formats.common.array import VARIABLE, Variable, Variables
from lfsr_cli.lightfield import LightField, Storage


def read_array(path: Path, grid: tuple[int, int] | None, truth: bool = False) -> LightField:
    """Read a file with an array format's suffix. Of a pair, the small half or the `truth`."""
    with _opened(path) as (format, variables):
        if pairs.is_among(variables):
            return pairs.read_half(path, variables, grid, truth)
        variable = _choose(path, variables)
        if variable.dtype.kind not in "uif":
            raise InputError(
                f"{path}: holds {variable.dtype} values; store uint8, uint16 or floats"
            )
        orders = axes.propose(path, variable.shape, grid, is_ours=bool(variable.marks))
        shape = axes.shape_as_views(variable.shape, orders[0])
        limits.check_light_field(path, shape, variable.dtype.itemsize)
        stored = variable.load()
    stored, peak = values.as_pixels(path, stored, variable.marks)
    views = axes.find_views(path, stored, orders, grid)

    is_mat = format.name == "mat"
    integer_mat = is_mat and variable.dtype.name in ("uint8", "uint16")
    field = LightField(
        views, peak, storage=Storage(Layout.ARRAY, format.name, integer_mat=integer_mat)
    )
    if variable.marks:
        return replace(field, is_luma=variable.marks.is_luma and field.is_float)
    # DPT writes its results so, and other programs write plain grey so.
    may_be_luma = is_mat and field.is_float and field.channels == 1 and stored.ndim < 5
    return replace(field, is_luma=may_be_luma and values.is_studio_range(views))


def is_pair(path: Path) -> bool:
    """Whether the file is a prepared pair."""
    if not (formats.named_as_array(path) and path.is_file()):
        return False
    try:
        with _opened(path) as (_, variables):
            return pairs.is_among(variables)
    except InputError:
        return False  # Reading it says what is wrong.


@contextmanager
def _opened(path: Path) -> Iterator[tuple[formats.ArrayFormat, Variables]]:
    """A file's format and variables. Whatever its library raises becomes one line."""
    format = formats.by_suffix(path.suffix)
    assert isinstance(format, formats.ArrayFormat)
    try:
        with format.codec.variables(path) as variables:
            yield format, variables
    except PermissionError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (LfsrError, MemoryError):
        raise
    except Exception:  # Damage can make a library raise anything.
        raise InputError(
            f"{path}: not a whole .{format.name} file of numbers; if it should be, copy it again"
        ) from None


def _choose(path: Path, variables: Variables) -> Variable:
    """The light field: `LF`, wherever it lies, or else the only array that could be one."""
    usable = {name: each for name, each in variables.items() if len(each.shape) >= 3}
    called_so = [name for name in usable if Path(name).name.upper() == VARIABLE]
    pictures = [name for name in usable if not names.is_by_product(Path(name))] or list(usable)
    with_four_axes = [name for name in pictures if len(usable[name].shape) >= 4]
    candidates = [VARIABLE] if VARIABLE in variables else called_so or with_four_axes or pictures
    for name in candidates or variables:
        if variables[name].is_elsewhere:
            raise InputError(
                f"{path}: {name} is a link or refers to another file, which is never followed; "
                "store the array in the file itself"
            )
    if len(candidates) != 1:
        listed = ", ".join((candidates or list(variables))[:8]) or "none"
        raise InputError(
            f"{path}: no one light field among its variables ({listed}); "
            "store it as LF, of shape (rows, columns, height, width, channels)"
        )
    return variables[candidates[0]]
