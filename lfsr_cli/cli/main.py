"""The `lfsr` command, and the one place where errors become exit statuses."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
from click.exceptions import Exit, NoArgsIsHelpError

from lfsr_cli import __version__
from lfsr_cli.cli import terminal
from lfsr_cli.cli.convert import convert
from lfsr_cli.cli.downscale import downscale
from lfsr_cli.cli.evaluate import evaluate
from lfsr_cli.cli.info import info
from lfsr_cli.cli.preview import preview
from lfsr_cli.cli.process import tune_process
from lfsr_cli.cli.refocus import refocus
from lfsr_cli.cli.train import train
from lfsr_cli.cli.upscale import upscale
from lfsr_cli.cli.weights import weights

FAILED, INTERRUPTED, PIPE_CLOSED = 1, 130, 141


@contextmanager
def _errors_as_statuses() -> Iterator[None]:
    """Report an error in one line and exit with its status, before click handles it its own way."""
    try:
        yield
    except NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "lfsr"
        terminal.note(f"{error.format_message().rstrip('.')}; see `{command} --help`")
        raise Exit(error.exit_code) from None
    except BrokenPipeError:
        # Python flushes both streams as it exits, which would fail again and change the status.
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for stream in (sys.stdout, sys.stderr):
            os.dup2(nowhere, stream.fileno())
        raise Exit(PIPE_CLOSED) from None
    except terminal.FAILURES as error:
        terminal.note(terminal.explain(error))
        raise Exit(FAILED) from None
    except KeyboardInterrupt:
        raise Exit(INTERRUPTED) from None


class _Program(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _errors_as_statuses():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _errors_as_statuses(), terminal.showing_warnings():
            return super().invoke(ctx)


@click.group(
    cls=_Program,
    commands=[upscale, convert, downscale, info, refocus, preview, evaluate, train, weights],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="lfsr")
def lfsr() -> None:
    """Enlarge light fields x2 and x4 with a Detail-Preserving Transformer."""


def main() -> None:
    tune_process()
    lfsr.main(prog_name="lfsr")  # On Windows, whose shells expand no wildcards, click does.
