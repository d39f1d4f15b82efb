import os
import shlex
import signal
import subprocess
import sys

import pytest
from support import COMMAND

COMPLETE = """
eval "$(_LFSR_COMPLETE=bash_source lfsr)"
COMP_WORDS=(lfsr "$@") COMP_CWORD=$#
_lfsr_completion lfsr
echo "${COMPREPLY[@]}"
"""


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ([""], {"upscale", "info", "eval"}),
        (["convert", "--orientation", "sw"], {"swapped-mirrored"}),
    ],
)
def test_bash_completes(tmp_path, typed, offered):
    (tmp_path / "lfsr").write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
    (tmp_path / "lfsr").chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    words = subprocess.check_output(["bash", "-c", COMPLETE, "-", *typed], env=environment)
    assert offered <= set(words.decode().split())


def test_a_profiler_gets_to_print(folder):
    command = [sys.executable, "-m", "cProfile", "-m", "lfsr_cli", "info", folder]
    printed = subprocess.check_output(command, text=True)
    assert "5x5 views" in printed and "(summarize)" in printed


def test_ctrl_c_gives_130_and_no_traceback(tmp_path):
    os.mkfifo(tmp_path / "list")
    command = [*COMMAND, "convert", "--files-from", "list", "--out-dir", "out"]
    running = subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with (tmp_path / "list").open("w"):  # This returns once lfsr has opened the other end.
        running.send_signal(signal.SIGINT)
    assert running.communicate(timeout=60)[1] == b""
    assert running.returncode == 130


def test_help_into_a_closed_pipe_gives_141():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "--help"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_no_arguments_show_the_help_and_a_wrong_one_gets_one_line(lfsr):
    bare = lfsr()
    assert bare.status == 2 and "Commands:" in bare.err
    lfsr("--nonsense").refused("--nonsense", "`lfsr --help`", status=2)
    lfsr("info", "a", "--layout", "array").refused("'tiled'", "`lfsr info --help`", status=2)
