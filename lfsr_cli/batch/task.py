"""What a batch needs of a command: an operation, which gives a task for each light field."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from lfsr_cli.io.output.plan import Outline
from lfsr_cli.lightfield import LightField

Advance = Callable[[float], None]
"""Told each further share of the work that is done; the shares add up to 1."""


class Made(NamedTuple):
    result: LightField
    remarks: Mapping[str, Any] = {}
    """What the record notes of how it ran. `--skip-existing` ignores that."""


@dataclass(frozen=True)
class Task:
    """The work on one light field, described so that its output can be checked before it starts."""

    result: Outline
    compute: Callable[[Path | None, Advance], Made]
    """Makes the result: in a scratch file if it is given a folder for one, or else in memory."""
    scratch_bytes: int = 0
    """The size of that file; 0 if the task never uses one."""


class Operation(ABC):
    """What a command does to each light field between reading and writing it."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Everything that shapes the result, for its record."""

    @abstractmethod
    def task_for(self, field: LightField) -> Task:
        """The work that `field` needs, not yet done; or an error if it cannot be."""

    def load(self) -> None:  # noqa: B027 (most have nothing to load)
        """Get ready to compute, unless that is done. An error here is no one input's fault."""
