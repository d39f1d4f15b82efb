"""`lfsr eval`."""

from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

import click

from lfsr_cli.cli import options, terminal
from lfsr_cli.cli.batches import reading_from
from lfsr_cli.system.atomic import replacing

if TYPE_CHECKING:
    from lfsr_cli.evaluation.scoring import Score

BELOW_THRESHOLD = 3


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
    "--views", type=options.POSITIVE, metavar="N", help="Score the central NxN.  [default: 5]"
)
@click.option(
    "--as-published", is_flag=True, help="Keep the stored orientation and tile as BasicLFSR does."
)
@click.option(
    "--degrade",
    metavar="LIST",
    help="Make the input another way. Join with commas: box, bilinear, aliased, 8bit, blur[=0.7], "
    "noise[=8], jpeg[=75], dark[=0.2], flat[=0.2], uneven[=0.3].",
)
@click.option(
    "--min-psnr", type=float, metavar="DB", help="Exit with 3 if a model's mean PSNR is lower."
)
@options.as_json
@click.option("--csv", type=options.PATH, metavar="FILE", help="Write the scores as CSV too.")
@click.option(
    "--report", type=options.PATH, metavar="FILE.html", help="Write a page with pictures."
)
@options.overwrite
@options.form
@options.crop
@options.running
def evaluate(**given: Any) -> None:
    """Score models against ground truth, by the published protocol."""
    from lfsr_cli.batch.jobs import protect
    from lfsr_cli.cli.process import tune_for
    from lfsr_cli.evaluation import table
    from lfsr_cli.evaluation.evaluator import RESULT, Evaluator, find_truths, with_results
    from lfsr_cli.evaluation.report import Report
    from lfsr_cli.imaging import degrade
    from lfsr_cli.inference.pipeline import Settings
    from lfsr_cli.io.destination import Destination
    from lfsr_cli.models.catalog import BICUBIC, DEFAULT_MODEL

    if given["as_published"] and (given["tile"] or given["orientation"] or given["ensemble"]):
        raise click.UsageError("--as-published takes no --tile, --orientation or --ensemble")
    models = given["models"] or (() if given["result"] else (DEFAULT_MODEL,))
    asked = [*models, *([RESULT] if given["result"] else [])]
    degradation = degrade.parse(given["degrade"]) if given["degrade"] else degrade.Degradation()
    truths = find_truths(given["truth"], given["layout"])
    if given["result"]:
        truths = with_results(truths, given["result"])
    if outputs := [path for path in (given["csv"], given["report"]) if path]:
        inputs = protect(truth.path for truth in truths)
        for path in outputs:
            Destination(path, given["overwrite"], inputs).check_file()
    settings = Settings(given["tile"], given["orientation"], given["ensemble"])
    evaluator = Evaluator(
        models,
        given["scale"],
        given["device"],
        reading_from(given),
        settings,
        degradation,
        given["as_published"],
    )
    tune_for(models)

    scores: list[Score] = []
    report, failed = Report(), False
    with terminal.progress("scoring") as advance:
        for truth in truths:
            advance(0, terminal.printable(truth.scene))
            done = len(scores)
            try:
                for score, result, true in evaluator.score(truth):
                    scores.append(score)
                    if given["report"]:
                        report.add(score, result, true)
                    if given["as_json"] and score.model in asked:
                        terminal.emit_json(asdict(score))
            except BrokenPipeError:
                raise
            except terminal.FAILURES as error:
                terminal.note(terminal.explain(error, truth.path, truth.result))
                # Half a scene would leave the models' means over different scenes.
                del scores[done:]
                failed = True
            advance(1 / len(truths))

    if scores and not given["as_json"]:
        terminal.print_table(table.COLUMNS, table.rows(scores), table.TEXT_COLUMNS)
    if scores and given["csv"]:
        _write(given["csv"], table.as_csv([score for score in scores if score.model in asked]))
    if scores and given["report"]:
        _write(given["report"], report.page(scores))
    if failed:
        raise click.exceptions.Exit(1)
    if given["min_psnr"] is not None:
        _require(given["min_psnr"], [m for m in asked if m != BICUBIC] or asked, scores)


def _write(path: Path, text: str) -> None:
    with replacing(path) as staged:
        staged.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def _require(least: float, models: list[str], scores: list["Score"]) -> None:
    for model in models:
        mean = fmean(score.psnr for score in scores if score.model == model)
        if not mean >= least:
            terminal.note(f"{model}: the mean PSNR, {mean:.3f} dB, is below {least:g}")
            raise click.exceptions.Exit(BELOW_THRESHOLD)
