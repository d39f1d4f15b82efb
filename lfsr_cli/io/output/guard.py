"""Putting a result in its place without losing anything. Every command that writes uses this."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from lfsr_cli.errors import OutputError
from lfsr_cli.io.output import record
from lfsr_cli.io.output.record import FOLDER_RECORD, Record
from lfsr_cli.system import atomic, machine, signals

Identity = tuple[int, int]


def identities(paths: Iterable[Path]) -> frozenset[Identity]:
    """What tells these files apart under any name, link or letter case."""
    found = set()
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            found.add((status.st_dev, status.st_ino))
    return frozenset(found)


def check_distinct(outputs: Iterable[Path]) -> None:
    """Refuse one command's outputs if two of them are the same file."""
    seen: dict[str, Path] = {}
    for path in outputs:
        key = str(atomic.real(path)).casefold()
        if key in seen:
            raise OutputError(f"{path}: {seen[key]} is written too; give each output its own name")
        seen[key] = path


class OutputGuard:
    """Checks that one output path may be written, and then moves the result there.

    `protected` are the inputs, which are never replaced. A link is followed, and stays a link.
    For a plain file, call `check_file` before the work, and `replacing` or `write_bytes` after it.
    """

    def __init__(
        self, path: Path, overwrite: bool, protected: frozenset[Identity] = frozenset()
    ) -> None:
        self.path = path
        self.resolved = atomic.real(path)
        self.overwrite = overwrite
        self.protected = protected

    @property
    def taken(self) -> bool:
        """Whether something is there already. An empty folder is free."""
        with atomic.blamed_on(self.path), suppress(FileNotFoundError):
            self.resolved.stat()  # It fails for a loop of links, or a file in place of a folder.
            return not self.resolved.is_dir() or any(self._entries())
        return False

    def check(self, names: Iterable[str] | None = None) -> None:
        """Refuse if a folder of these `names`, or else a file, cannot go here."""
        taken = self.taken
        own = self._own_names()
        if identities([self.resolved, *(self.resolved / name for name in own)]) & self.protected:
            raise OutputError(f"{self.path}: this is an input; choose another output")
        if taken and not self.overwrite:
            raise OutputError(f"{self.path}: exists; choose another output, or give --overwrite")
        if not os.access(folder := self._nearest_folder(), os.W_OK):
            raise OutputError(f"{self.path}: cannot be written: {folder} is read-only")
        for name in names if taken and names is not None else ():
            if name not in own and os.path.lexists(self.resolved / name):
                raise OutputError(
                    f"{self.path / name}: lfsr did not write this file and will not replace it; "
                    "move it away, or choose another output"
                )

    def check_kind(self, folder: bool) -> None:
        is_right = os.path.isdir if folder else os.path.isfile
        if os.path.exists(self.resolved) and not is_right(self.resolved):
            wanted = "a folder" if folder else "a plain file"
            raise OutputError(
                f"{self.path}: the result is {wanted} and this is not; choose another"
            )

    def check_file(self) -> None:
        """All the checks for a command that writes one plain file."""
        self.check_kind(folder=False)
        self.check()

    def check_room(self, size: int) -> None:
        if size > (free := shutil.disk_usage(self._nearest_folder()).free):
            raise OutputError(
                f"{self.path}: the result needs up to {machine.describe_bytes(size)} and the disk "
                f"has {machine.describe_bytes(free)}; make room, or use --views or --crop"
            )

    @contextmanager
    def workspace(self) -> Iterator[Path]:
        """A place to make the result, on the same file system. Errors in it name the output."""
        with (
            atomic.blamed_on(self.path),
            atomic.workspace(self.resolved, self.scratch_folder()) as folder,
        ):
            yield folder

    def scratch_folder(self) -> Path:
        """The folder that holds the workspace, and any scratch file."""
        return self.resolved if self._must_stay() else self.resolved.parent

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yield a path to write, with the output's suffix. It then becomes the output."""
        with self.workspace() as folder:
            staged = folder / f"new{self.path.suffix}"
            yield staged
            atomic.flush(staged)
            self.commit_file(staged, None)

    def write_bytes(self, data: bytes) -> None:
        with self.replacing() as staged:
            staged.write_bytes(data)

    def stage_folder(self, workspace: Path) -> Path:
        """A new folder for `commit_folder`, in which files get the group that they would here."""
        staged = workspace / "new"
        staged.mkdir()
        atomic.inherit_permissions(staged, self.resolved)
        return staged

    def commit_file(self, staged: Path, made: Record | None) -> None:
        """Move a finished file here, with a record beside it or with none."""
        self.check_file()  # Something may have appeared during the work.
        beside = record.beside(self.resolved)
        with signals.postponed():
            if made:
                made.save(staged.with_name(FOLDER_RECORD))
                # The record goes first. Alone it vouches for nothing: it holds the file's digest.
                atomic.replace_file(staged.with_name(FOLDER_RECORD), beside)
            atomic.replace_file(staged, self.resolved)
            if not made:
                beside.unlink(missing_ok=True)

    def commit_folder(self, staged: Path, made: Record) -> None:
        """Move a finished folder here, with the record of its files."""
        made.save(staged / FOLDER_RECORD)
        self.check_kind(folder=True)
        self.check(made.files)
        with signals.postponed():
            if self._must_stay():
                self._merge(staged, made)
            else:
                atomic.replace_folder(staged, self.resolved)

    def _merge(self, staged: Path, made: Record) -> None:
        """Replace the result inside a folder that stays, marking it unfinished meanwhile."""
        old = self._own_names()
        marker = staged.with_name(FOLDER_RECORD)
        old_and_new = dict.fromkeys(old, "") | made.files
        replace(made, files=old_and_new, complete=False).save(marker)
        atomic.replace_file(marker, self.resolved / FOLDER_RECORD)
        for name in made.files:
            atomic.inherit_permissions(staged / name, self.resolved / name)
        for name in old:  # All go first, so that no other program finds old and new views mixed.
            (self.resolved / name).unlink(missing_ok=True)
        for name in [*made.files, FOLDER_RECORD]:
            atomic.replace_file(staged / name, self.resolved / name)

    def _nearest_folder(self) -> Path:
        return next(filter(os.path.isdir, (self.resolved, *self.resolved.parents)), self.resolved)

    def _entries(self) -> Iterator[str]:
        return (name for name in os.listdir(self.resolved) if not name.startswith(atomic.PREFIX))

    def _own_names(self) -> set[str]:
        """The files in the folder that an earlier result's record claims."""
        found = record.load(self.resolved) if self.resolved.is_dir() else None
        if found is None:
            return set()
        return {name for name in found.files if not os.path.isdir(self.resolved / name)}

    def _must_stay(self) -> bool:
        """Whether the folder cannot be swapped whole: it holds other files, or is in use."""
        if not self.resolved.is_dir():
            return False
        others = set(os.listdir(self.resolved)) - {FOLDER_RECORD, *self._own_names()}
        fixed = os.path.ismount(self.resolved) or not os.access(self.resolved.parent, os.W_OK)
        return bool(others) or fixed or self.resolved == Path.cwd()
