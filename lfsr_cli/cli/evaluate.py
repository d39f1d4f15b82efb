"""`lfsr eval`."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lfsr_cli.cli import options, terminal
from lfsr_cli.cli.process import check_present, tune_for

if TYPE_CHECKING:
    from lfsr_cli.evaluation.evaluator import Evaluator
    from lfsr_cli.evaluation.pairing import Truth
    from lfsr_cli.evaluation.scoreboard import Scoreboard
    from lfsr_cli.inference.pipeline import Settings
    from lfsr_cli.io.output.guard import OutputGuard
    from lfsr_cli.io.reader import ReadOptions

BELOW_THRESHOLD = 3


@dataclass(frozen=True)
class Reporting:
    """What is done with the scores."""

    min_psnr: float | None
    as_json: bool
    table: str | None
    csv: Path | None
    report: Path | None
    overwrite: bool


_reporting = options.group(
    "reporting",
    click.option(
        "--min-psnr", type=float, metavar="DB", help="Exit with 3 if a model's mean PSNR is lower."
    ),
    options.as_json,
    click.option(
        "--table",
        type=click.Choice(["markdown", "latex"]),
        help="Print the papers' table: a row for each method, a column for each data set.",
    ),
    click.option("--csv", type=options.PATH, metavar="FILE", help="Write the scores as CSV too."),
    click.option(
        "--report", type=options.PATH, metavar="FILE.html", help="Write a page with pictures."
    ),
    options.overwrite,
)(Reporting)


@click.command("eval")
@click.argument("truth", nargs=-1, required=True, type=options.PATH)
@options.scale
@click.option(
    "-m",
    "--model",
    "models",
    multiple=True,
    metavar="NAME|FILE|bicubic",
    help="A model to score; repeat it for more.  [default: dpt-lite]",
)
@click.option(
    "--result",
    "results",
    multiple=True,
    metavar="[NAME=]PATH",
    help="Score these finished views, or a folder of scenes; repeat it for more.",
)
@click.option(
    "--as-published",
    is_flag=True,
    help="Run as BasicLFSR does: in the stored orientation, its tiling and float32.",
)
@click.option(
    "--degrade",
    metavar="LIST",
    help="Make the input another way. Join with commas: box, bilinear, aliased, 8bit, blur[=0.7], "
    "noise[=8], jpeg[=75], dark[=0.2], flat[=0.2], uneven[=0.3], hexagonal[=1], "
    "shared[=0.5], pattern[=4], sharpened[=0.6], soft[=3], jitter[=1], unequal[=1], wide[=10].",
)
@_reporting
@terminal.quiet
@options.reading(views_help="Score the central NxN.  [default: 5]")
@options.device
@options.enlarging
def evaluate(
    truth: tuple[Path, ...],
    scale: int | None,
    models: tuple[str, ...],
    results: tuple[str, ...],
    as_published: bool,
    degrade: str | None,
    reporting: Reporting,
    read_options: "ReadOptions",
    device: str,
    settings: "Settings",
) -> None:
    """Score models against ground truth, by the published protocol."""
    from lfsr_cli.evaluation.evaluator import Evaluator, check_names
    from lfsr_cli.evaluation.pairing import find_truths, with_results
    from lfsr_cli.evaluation.scoreboard import Scoreboard
    from lfsr_cli.imaging.degrade import Degradation, parse
    from lfsr_cli.models.catalog import DEFAULT_MODEL

    if as_published and (settings.tile or settings.orientation or settings.ensemble):
        raise click.UsageError("--as-published takes no --tile, --orientation or --ensemble")
    if reporting.table and reporting.as_json:
        raise click.UsageError("--table and --json both print the scores; use --csv for one")
    if not models and not results:
        models = (DEFAULT_MODEL,)
    degradation = parse(degrade) if degrade else Degradation()
    named = [_name_and_path(result, is_alone=len(results) == 1) for result in results]
    check_names(models, [name for name, _ in named])
    check_present(truth)
    truths = with_results(find_truths(truth, read_options), dict(named))
    csv, page = _guards(reporting, truths, [*map(Path, models), *read_options.calibration.paths])
    by_name = {model: model for model in models}
    evaluator = Evaluator(by_name, scale, device, read_options, settings, degradation, as_published)
    tune_for(models)

    board = Scoreboard([*by_name, *dict(named)], csv, page)
    all_scored = _score_all(evaluator, truths, board, reporting.as_json)
    if board.scores:
        _print(board, evaluator, reporting)
        board.write_files()
    if not all_scored:
        raise click.exceptions.Exit(1)
    if reporting.min_psnr is not None and (below := board.first_below(reporting.min_psnr)):
        model, mean = below
        terminal.note(f"{model}: the mean PSNR, {mean:.3f} dB, is below {reporting.min_psnr:g}")
        raise click.exceptions.Exit(BELOW_THRESHOLD)


def _guards(
    reporting: Reporting, truths: list["Truth"], other_inputs: list[Path]
) -> list["OutputGuard | None"]:
    """The guards of the CSV file and the report, checked; None for one that is not wanted."""
    from lfsr_cli.batch.jobs import protect
    from lfsr_cli.io.output.guard import OutputGuard, check_distinct

    outputs = [reporting.csv, reporting.report]
    check_distinct(filter(None, outputs))
    scenes = [path for each in truths for path in (each.path, *each.results.values())]
    inputs = protect([*scenes, *other_inputs] if any(outputs) else [])
    guards = [OutputGuard(path, reporting.overwrite, inputs) if path else None for path in outputs]
    for guard in filter(None, guards):
        guard.check_file()
    return guards


def _name_and_path(result: str, is_alone: bool) -> tuple[str, Path]:
    """Split `NAME=PATH`. A path that exists is only a path, even `runs/rate=0.1`."""
    from lfsr_cli.evaluation.evaluator import RESULT

    name, _, path = result.partition("=")
    if name and path and not os.path.exists(result):
        # Not every shell expands the tilde after an equals sign.
        return name, Path(os.path.expanduser(path))
    return RESULT if is_alone else str(Path(result)), Path(result)


def _print(board: "Scoreboard", evaluator: "Evaluator", reporting: Reporting) -> None:
    from lfsr_cli.evaluation import comparison, table

    if reporting.table:
        click.echo(comparison.as_text(board.scores, reporting.table, evaluator.weights_of))
        for note in table.rounding_notes(board.scores):
            terminal.note(note)
    elif not reporting.as_json:
        terminal.print_table(table.COLUMNS, table.rows(board.scores), table.TEXT_COLUMNS)
        for note in table.notes(board.scores):
            click.echo(f"\n{terminal.printable(note)}")


def _score_all(
    evaluator: "Evaluator", truths: list["Truth"], board: "Scoreboard", as_json: bool
) -> bool:
    """Put every scene on the board, showing progress. False if any could not be scored."""
    all_scored = True
    with terminal.progress("scoring") as advance:
        for truth in truths:
            advance(0, terminal.printable(truth.scene))
            try:
                scores = board.add_scene(evaluator.score(truth))
            except Exception as error:
                terminal.note(terminal.explain(error, truth.path, *truth.results.values()))
                scores, all_scored = [], False
            for score in scores if as_json else []:
                terminal.emit_json(asdict(score))
            advance(1 / len(truths))
    return all_scored
