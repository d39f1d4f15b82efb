"""`lfsr eval`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lfsr_cli.cli import options, terminal
from lfsr_cli.cli.process import tune_for

if TYPE_CHECKING:
    from lfsr_cli.evaluation.evaluator import Evaluator, Truth
    from lfsr_cli.evaluation.scoreboard import Scoreboard
    from lfsr_cli.evaluation.scoring import Score
    from lfsr_cli.inference.pipeline import Settings
    from lfsr_cli.io.reader import ReadOptions

BELOW_THRESHOLD = 3


@dataclass(frozen=True)
class Reporting:
    """What is done with the scores."""

    min_psnr: float | None
    as_json: bool
    csv: Path | None
    report: Path | None
    overwrite: bool


_reporting = options.group(
    "reporting",
    click.option(
        "--min-psnr", type=float, metavar="DB", help="Exit with 3 if a model's mean PSNR is lower."
    ),
    options.as_json,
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
    "--result", type=options.PATH, help="Score these finished views, or a folder of scenes."
)
@click.option(
    "--as-published", is_flag=True, help="Keep the stored orientation and tile as BasicLFSR does."
)
@click.option(
    "--degrade",
    metavar="LIST",
    help="Make the input another way. Join with commas: box, bilinear, aliased, 8bit, blur[=0.7], "
    "noise[=8], jpeg[=75], dark[=0.2], flat[=0.2], uneven[=0.3], hexagonal[=1], "
    "shared[=0.5], pattern[=4], sharpened[=0.6], soft[=3], jitter[=1], unequal[=1], wide[=10].",
)
@_reporting
@options.reading(views_help="Score the central NxN.  [default: 5]")
@options.device
@options.enlarging
def evaluate(
    truth: tuple[Path, ...],
    scale: int | None,
    models: tuple[str, ...],
    result: Path | None,
    as_published: bool,
    degrade: str | None,
    reporting: Reporting,
    read_options: "ReadOptions",
    device: str,
    settings: "Settings",
) -> None:
    """Score models against ground truth, by the published protocol."""
    from lfsr_cli.batch.jobs import protect
    from lfsr_cli.evaluation import table
    from lfsr_cli.evaluation.evaluator import RESULT, Evaluator, find_truths, with_results
    from lfsr_cli.evaluation.scoreboard import Scoreboard
    from lfsr_cli.imaging.degrade import Degradation, parse
    from lfsr_cli.io.output.guard import OutputGuard
    from lfsr_cli.models.catalog import DEFAULT_MODEL

    if as_published and (settings.tile or settings.orientation or settings.ensemble):
        raise click.UsageError("--as-published takes no --tile, --orientation or --ensemble")
    if not models and not result:
        models = (DEFAULT_MODEL,)
    degradation = parse(degrade) if degrade else Degradation()
    truths = find_truths(truth, read_options.layout)
    if result:
        truths = with_results(truths, result)
    if outputs := [path for path in (reporting.csv, reporting.report) if path]:
        inputs = protect(each.path for each in truths)
        for path in outputs:
            OutputGuard(path, reporting.overwrite, inputs).check_file()
    evaluator = Evaluator(models, scale, device, read_options, settings, degradation, as_published)
    tune_for(models)

    board = Scoreboard([*models, RESULT] if result else models, reporting.csv, reporting.report)
    all_scored = _score_all(evaluator, truths, board, reporting.as_json)
    if board.scores:
        if not reporting.as_json:
            terminal.print_table(table.COLUMNS, table.rows(board.scores), table.TEXT_COLUMNS)
        board.write_files()
    if not all_scored:
        raise click.exceptions.Exit(1)
    if reporting.min_psnr is not None and (below := board.first_below(reporting.min_psnr)):
        model, mean = below
        terminal.note(f"{model}: the mean PSNR, {mean:.3f} dB, is below {reporting.min_psnr:g}")
        raise click.exceptions.Exit(BELOW_THRESHOLD)


def _score_all(
    evaluator: "Evaluator", truths: list["Truth"], board: "Scoreboard", as_json: bool
) -> bool:
    """Put every scene on the board, showing progress. False if any could not be scored."""

    def announce(score: "Score") -> None:
        if as_json:
            terminal.emit_json(asdict(score))

    all_scored = True
    with terminal.progress("scoring") as advance:
        for truth in truths:
            advance(0, terminal.printable(truth.scene))
            try:
                board.add_scene(evaluator.score(truth), announce)
            except BrokenPipeError:
                raise
            except terminal.FAILURES as error:
                terminal.note(terminal.explain(error, truth.path, truth.result))
                all_scored = False
            advance(1 / len(truths))
    return all_scored
