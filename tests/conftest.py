import json
import re
import sys
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings
from support import save_views, scene

from lfsr_cli.cli import main
from lfsr_cli.system import machine

settings.register_profile(
    "quick",
    max_examples=25,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return [json.loads(line, parse_constant=pytest.fail) for line in self.out.splitlines()]

    def ok(self):
        assert self.status == 0, self.err
        return self

    def refused(self, *words, status=1):
        """Assert one line on stderr that has all of `words`, besides a batch's counts."""
        assert self.status == status and "has a bug" not in self.err, self.err
        errors = re.sub(r"lfsr: \d+ written, .* failed\n\Z", "", self.err)
        assert len(errors.splitlines()) == 1, self.err
        for word in words:
            assert str(word) in errors


@pytest.fixture
def lfsr(capfd, tmp_path, monkeypatch):
    """Run a command line in this process, in a folder of its own."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as ending:
            main.lfsr([str(argument) for argument in arguments], prog_name="lfsr")
        if ending.value.code is None:  # Not from click: a test's stand-in for being killed.
            raise ending.value
        return Outcome(ending.value.code, *capfd.readouterr())

    yield call
    machine.limit_threads(None)
    if "torch" in sys.modules:
        # The command line turns this on, and hypothesis then refuses to draw floats.
        sys.modules["torch"].set_flush_denormal(False)


@pytest.fixture
def folder(tmp_path):
    """A 5x5 light field as `scene/view_RR_CC.png`."""
    return save_views(tmp_path / "scene", scene())
