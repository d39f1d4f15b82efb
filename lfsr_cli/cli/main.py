"""The `lfsr` command, and the one place where errors become exit statuses."""

import os
import sys

import click

from lfsr_cli import __version__
from lfsr_cli.cli import terminal
from lfsr_cli.cli.evaluate import evaluate
from lfsr_cli.cli.inspect import info, preview
from lfsr_cli.cli.process import tune_process
from lfsr_cli.cli.train import train
from lfsr_cli.cli.transform import convert, downscale, upscale
from lfsr_cli.cli.weights import weights

FAILED, INTERRUPTED, PIPE_CLOSED = 1, 130, 141


@click.group(
    commands=[upscale, convert, downscale, info, preview, evaluate, train, weights],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="lfsr")
def lfsr() -> None:
    """Enlarge light fields x2 and x4 with a Detail-Preserving Transformer."""


def main() -> None:
    tune_process()
    status = run(sys.argv[1:])
    # Every file is closed and every line flushed. Unloading torch would take another 0.15 s.
    os._exit(status)


def run(arguments: list[str]) -> int:
    try:
        with lfsr.make_context("lfsr", arguments) as context:
            lfsr.invoke(context)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "lfsr"
        terminal.note(f"{error.format_message().rstrip('.')}; see `{command} --help`")
        return error.exit_code
    except BrokenPipeError:
        return PIPE_CLOSED
    except terminal.FAILURES as error:
        terminal.note(terminal.explain(error))
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0
