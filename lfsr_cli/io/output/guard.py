"""Putting a result in its place without losing anything."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from lfsr_cli.errors import OutputError
from lfsr_cli.io.output import record
from lfsr_cli.io.output.record import FOLDER_RECORD, Record
from lfsr_cli.system import atomic, machine

Identity = tuple[int, int]


def identities(paths: Iterable[Path]) -> frozenset[Identity]:
    """What tells these files apart under any name, link or letter case."""
    statuses = (path.stat() for path in paths if path.exists())
    return frozenset((status.st_dev, status.st_ino) for status in statuses)


class OutputGuard:
    """Checks that one output path may be written, and then moves the result there.

    `protected` are the inputs, which are never replaced.
    """

    def __init__(
        self, path: Path, overwrite: bool, protected: frozenset[Identity] = frozenset()
    ) -> None:
        self.path = path
        self.resolved = path.resolve()
        self.overwrite = overwrite
        self.protected = protected

    @property
    def taken(self) -> bool:
        """Whether something is there already. An empty folder is free."""
        return any(self._entries()) if self.resolved.is_dir() else self.resolved.exists()

    def check(self, names: Iterable[str] | None = None) -> None:
        """Refuse if a folder of these `names`, or else a file, cannot go here."""
        own = [self.resolved / name for name in self._own_names()]
        if identities([self.resolved, *own]) & self.protected:
            raise OutputError(f"{self.path}: this is an input; choose another output")
        if self.taken and not self.overwrite:
            raise OutputError(f"{self.path}: exists; choose another output, or give --overwrite")
        if names is None or not self.resolved.is_dir():
            return
        for name in names:
            if os.path.lexists(self.resolved / name) and self.resolved / name not in own:
                raise OutputError(
                    f"{self.path / name}: lfsr did not write this file and will not replace it; "
                    "move it away, or choose another output"
                )

    def check_kind(self, folder: bool) -> None:
        if self.resolved.exists() and not (
            self.resolved.is_dir() if folder else self.resolved.is_file()
        ):
            wanted = "a folder" if folder else "a plain file"
            raise OutputError(
                f"{self.path}: the result is {wanted} and this is not; choose another"
            )

    def check_file(self) -> None:
        """All the checks for a command that writes one plain file."""
        self.check_kind(folder=False)
        self.check()

    def check_room(self, size: int) -> None:
        existing = next(path for path in (self.resolved, *self.resolved.parents) if path.exists())
        if size > (free := shutil.disk_usage(existing).free):
            raise OutputError(
                f"{self.path}: the result needs up to {machine.describe_bytes(size)} and the disk "
                f"has {machine.describe_bytes(free)}; make room, or use --views or --crop"
            )

    def workspace(self) -> AbstractContextManager[Path]:
        """A place to make the result, on the same file system."""
        parent = self.resolved if self._must_stay() else self.resolved.parent
        return atomic.workspace(parent, self.resolved.name)

    def commit_file(self, staged: Path, made: Record) -> None:
        self.check()
        made.save(staged.with_name(FOLDER_RECORD))
        # The record goes first. Alone it vouches for nothing, since it holds the file's digest.
        os.replace(staged.with_name(FOLDER_RECORD), record.beside(self.resolved))
        os.replace(staged, self.resolved)

    def commit_folder(self, staged: Path, made: Record) -> None:
        self.check(made.files)
        made.save(staged / FOLDER_RECORD)
        if self._must_stay():
            self._merge(staged, made)
            return
        if self.overwrite and self.resolved.exists():
            os.rename(self.resolved, staged.with_name("old"))
        elif self.resolved.exists():
            self.resolved.rmdir()
        os.rename(staged, self.resolved)

    def _merge(self, staged: Path, made: Record) -> None:
        """Replace the result inside a folder that stays, marking it unfinished meanwhile."""
        old = self._own_names()
        marker = staged.with_name(FOLDER_RECORD)
        old_and_new = dict.fromkeys(old, "") | made.files
        replace(made, files=old_and_new, complete=False).save(marker)
        os.replace(marker, self.resolved / FOLDER_RECORD)
        for name in old:
            (self.resolved / name).unlink(missing_ok=True)
        for name in [*made.files, FOLDER_RECORD]:
            os.replace(staged / name, self.resolved / name)

    def _entries(self) -> Iterator[str]:
        return (name for name in os.listdir(self.resolved) if not name.startswith(atomic.PREFIX))

    def _own_names(self) -> list[str]:
        """The files in the folder that an earlier result's record claims."""
        found = record.load(self.resolved) if self.resolved.is_dir() else None
        if found is None:
            return []
        return [name for name in found.files if not (self.resolved / name).is_dir()]

    def _must_stay(self) -> bool:
        """Whether the folder cannot be swapped whole: it holds other files, or is in use."""
        if not self.resolved.is_dir():
            return False
        others = set(os.listdir(self.resolved)) - {FOLDER_RECORD, *self._own_names()}
        fixed = self.resolved.is_mount() or not os.access(self.resolved.parent, os.W_OK)
        return bool(others) or fixed or self.resolved == Path.cwd()
