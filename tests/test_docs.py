"""The docs' examples. One that reads `examples/` needs nothing else, so it is run."""

import os
import re
import shlex
import shutil
from itertools import takewhile
from typing import NamedTuple

import click
import numpy as np
import pytest
import torch
from support import ROOT, drawn

from lfsr_cli import LightField, evaluate, write
from lfsr_cli.cli import main
from lfsr_cli.imaging import degrade
from lfsr_cli.system import machine

FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for pattern in ("*.md", "docs/**/*.md", "weights/*.md", "examples/*.md", "benchmarks/*.md")
    for path in sorted(ROOT.glob(pattern))
    if path.name != "CHANGELOG.md"  # It also names what is gone.
}


class Block(NamedTuple):
    page: str
    language: str
    text: str


BLOCKS = [Block(page, *found) for page, text in PAGES.items() for found in FENCE.findall(text)]
SHELL = [block for block in BLOCKS if block.language in ("", "sh", "bash", "console")]
PYTHON = [block for block in BLOCKS if block.language == "python"]


def commands(script):
    """The arguments of each `lfsr` in a shell script. A variable stands for 1."""
    found = []
    for line in script.replace("\\\n", " ").splitlines():
        if not re.search(r"\blfsr(_cli)?\s", line):
            continue
        line = re.sub(r"\$\{?\w+\}?", "1", re.sub(r"\s\d>", " >", line))
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words = list(lexer)
        for start, word in enumerate(words, 1):
            if re.fullmatch(r"(.*/bin/)?lfsr(_cli)?", word):
                rest = words[start:]
                found.append(list(takewhile(lambda w: not re.fullmatch("[|&;<>():]+", w), rest)))
    return [arguments for arguments in found if arguments]


COMMANDS = [(block.page, arguments) for block in SHELL for arguments in commands(block.text)]


def reads_an_example(arguments):
    return any(word.startswith("examples/") for word in arguments[1:2])


def parse(arguments):
    """Raise what click would for these arguments, and run nothing."""
    command, context = main.lfsr, None
    try:
        while isinstance(command, click.Group) and arguments and arguments[0][0] != "-":
            context = click.Context(command, context)
            _, command, arguments = command.resolve_command(context, arguments)
        given = command.make_context(command.name, list(arguments), context).params
    except click.exceptions.Exit as ending:  # --help and --version
        assert ending.exit_code == 0
        return
    finally:
        machine.limit_threads(None)
    if given.get("degrade"):
        degrade.parse(given["degrade"])


def test_commands_are_found_in_pipes_and_mistakes_are_caught():
    script = 'ls | xargs lfsr info "a b" \\\n --json 2>log # lfsr no\nsrun lfsr eval $X && lfsr -h'
    assert commands(script) == [["info", "a b", "--json"], ["eval", "1"], ["-h"]]
    for wrong in ("enlarge a", "eval a --fast", "eval a -s 3", "eval", "weights import a"):
        with pytest.raises(click.UsageError):
            parse(wrong.split())


@pytest.mark.parametrize(("page", "arguments"), COMMANDS, ids=str)
def test_a_command_parses(page, arguments):
    parse(arguments)


@pytest.mark.parametrize("page", PAGES)
def test_commands_in_sentences_name_what_exists(page):
    """These may leave out what is required, and have PLACEHOLDERS for values."""
    for span in re.findall(r"`([^`]+)`", FENCE.sub("", PAGES[page])):
        for arguments in commands(re.sub(r"\\?\|(?=\S)", "_", span.replace("\n", " "))):
            try:
                parse(arguments)
            except click.BadParameter as error:
                is_missing = isinstance(error, click.MissingParameter)
                assert is_missing or re.search(r"'[A-Z][A-Z_,x]*'", error.message), span
            except click.exceptions.NoArgsIsHelpError:
                pass
            except click.BadOptionUsage as error:
                assert error.option_name == arguments[-1], span


@pytest.fixture
def examples(lfsr):
    shutil.copytree(ROOT / "examples", "examples")


@pytest.mark.parametrize(
    "page", sorted({page for page, arguments in COMMANDS if reads_an_example(arguments)})
)
def test_commands_run_on_the_examples_and_on_what_was_made_of_them(lfsr, examples, page):
    for arguments in (arguments for its_page, arguments in COMMANDS if its_page == page):
        if reads_an_example(arguments) or any(map(os.path.exists, arguments[1:2])):
            lfsr(*arguments).ok()


@pytest.mark.parametrize("block", PYTHON, ids=lambda block: block.page)
def test_python_runs_or_at_least_compiles(examples, block):
    code = compile(block.text, block.page, "exec")
    if '"examples/' in block.text:
        exec(code, {})


def test_the_wrapper_gives_a_basiclfsr_model_tiled_views(lfsr):
    def nearest(image):
        return image.repeat_interleave(4, -1).repeat_interleave(4, -2)

    class Net(torch.nn.Module):
        """It brightens the views of the top row, so that a wrong order of axes shows."""

        def forward(self, image, info):
            assert (image.shape, info) == ((1, 1, 160, 160), [5, 5])
            return nearest(image + (torch.arange(160) < 32)[:, None] / 10)

    def untiled(luma):
        return nearest(luma + (torch.arange(5) == 0).view(5, 1, 1, 1) / 10)

    write(LightField(drawn(size=(32, 48))), "datasets/EPFL/test/a.mat")
    [block] = [block for block in PYTHON if "class Tiled" in block.text]
    names = {"net": Net()}
    exec(block.text, names)
    [expected] = evaluate("datasets", untiled, scale=4, as_published=True)
    np.testing.assert_array_equal(names["rows"][0]["view_psnr"], expected["view_psnr"])
