"""What the user sees. Results go to stdout; everything else goes to stderr."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import click

from lfsr_cli.errors import LfsrError

FAILURES = (LfsrError, OSError, MemoryError)
"""Errors that are the user's or the machine's, and get one line instead of a traceback."""
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: object) -> str:
    """Text on one line, with nothing in it that a terminal would obey."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))


def explain(error: BaseException, *files: object) -> str:
    """The error in one line. If it starts with none of `files`, the first is put before it."""
    if isinstance(error, OSError) and error.filename:
        text = f"{error.filename}: {error.strerror}"
    elif isinstance(error, MemoryError):
        text = "out of memory; use --views, --crop or --tile, or close other programs"
    else:
        text = str(error)
    return f"{files[0]}: {text}" if files and not text.startswith(tuple(map(str, files))) else text


def note(message: object) -> None:
    click.echo(f"lfsr: {printable(message)}", err=True)


def emit_path(path: object, end: bytes = b"\n") -> None:
    """A path on stdout: exact for a pipe, harmless for a terminal."""
    text = printable(path) if sys.stdout.isatty() else str(path)
    click.echo(os.fsencode(text) + end, nl=False)


def emit_json(entry: Mapping[str, Any]) -> None:
    click.echo(json.dumps(entry, allow_nan=False))


@contextmanager
def progress(label: object) -> Iterator[Callable[..., None]]:
    """Yield `advance(share, status="")`, which moves a bar if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield lambda share, status="": None
        return
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("{task.fields[status]}", markup=False),
        console=Console(stderr=True, markup=False, emoji=False),
        transient=True,
        redirect_stdout=False,
    ) as display:
        task = display.add_task(printable(label), total=1, status="")
        yield lambda share, status="": display.update(task, advance=share, status=status)


def print_table(columns: list[str], rows: list[list[str]], text_columns: int = 1) -> None:
    """Print a table on stdout. An empty row starts a new section."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(columns):
        if index < text_columns:
            table.add_column(column, overflow="fold")
        else:
            table.add_column(column, justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*map(printable, row))
    width = None if sys.stdout.isatty() else 10_000
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    with console.capture() as captured:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()).strip("\n"))
