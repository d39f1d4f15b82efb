"""What the user sees. Results go to stdout; everything else goes to stderr."""

import json
import logging
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any, TextIO

import click

from lfsr_cli.cli.progress import Bar, Log
from lfsr_cli.errors import LfsrError

FAILURES = (LfsrError, OSError, MemoryError)
"""Errors that are the user's or the machine's, and get one line instead of a traceback."""
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_LOGGER = logging.getLogger("lfsr_cli")
"""The library's warnings. Its level also stands for --verbose and --quiet."""
_bars: list[Bar] = []


def printable(text: object) -> str:
    """Text on one line, with nothing in it that a terminal would obey."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))


def explain(error: BaseException, *files: object) -> str:
    """The error in one line. If it starts with none of `files`, the first is put before it."""
    if isinstance(error, OSError) and error.filename:
        text = f"{error.filename}: {error.strerror}"
    elif isinstance(error, MemoryError):
        text = "out of memory; use --views, --crop or --tile, or close other programs"
    elif isinstance(error, FAILURES):
        text = str(error)
    else:
        text = f"lfsr has a bug ({type(error).__name__}: {error}); please report it"
    return f"{files[0]}: {text}" if files and not text.startswith(tuple(map(str, files))) else text


def note(message: object) -> None:
    """One line on stderr, even under --quiet."""
    _echo(f"lfsr: {printable(message)}\n", sys.stderr)


def remark(message: object) -> None:
    """A line that is no error, and that --quiet therefore leaves out."""
    if not _is_quiet():
        note(message)


def is_verbose() -> bool:
    return _LOGGER.isEnabledFor(logging.INFO)


def _is_quiet() -> bool:
    return not _LOGGER.isEnabledFor(logging.WARNING)


def _level_option(short: str, long: str, level: int, help: str) -> Callable[[Any], Any]:
    def set_level(ctx: click.Context, param: click.Parameter, is_given: bool) -> None:
        if is_given:
            _LOGGER.setLevel(level)

    return click.option(
        short, long, is_flag=True, expose_value=False, callback=set_level, help=help
    )


verbose = _level_option("-v", "--verbose", logging.INFO, "Add a line on stderr for each input.")
quiet = _level_option("-q", "--quiet", logging.ERROR, "Print only errors on stderr.")


class _AsNotes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextmanager
def showing_warnings() -> Iterator[None]:
    """Within this, each of the library's warnings is one line, like any other message."""
    handler = _AsNotes()
    _LOGGER.addHandler(handler)
    _LOGGER.setLevel(logging.WARNING)
    try:
        yield
    finally:
        _LOGGER.removeHandler(handler)
        _LOGGER.setLevel(logging.NOTSET)


def emit_path(path: object, end: bytes = b"\n") -> None:
    """A path on stdout: exact for a pipe, harmless for a terminal."""
    if sys.stdout.isatty():
        _echo(printable(path) + end.decode(), sys.stdout)
    else:
        _echo(os.fsencode(str(path)) + end, sys.stdout)


def emit_json(entry: Mapping[str, Any]) -> None:
    _echo(json.dumps(entry, allow_nan=False) + "\n", sys.stdout)


def _echo(text: str | bytes, stream: TextIO) -> None:
    shares_the_screen = _bars and stream.isatty()
    with _bars[-1].out_of_the_way() if shares_the_screen else nullcontext():
        click.echo(text, nl=False, err=stream is not sys.stdout)


@contextmanager
def progress(label: object) -> Iterator[Callable[..., None]]:
    """Yield `advance(share, status="")`, which shows on stderr how far the work has come."""
    if _is_quiet() or not sys.stderr.isatty():
        yield Log(str(label), remark).advance
        return
    bar = Bar(printable(label))
    _bars.append(bar)
    try:
        yield bar.advance
    finally:
        _bars.pop().erase()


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
