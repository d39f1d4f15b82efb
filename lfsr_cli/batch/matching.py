"""Telling whether an existing result is the one that a job would make."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lfsr_cli.io import formats
from lfsr_cli.io.output import record
from lfsr_cli.io.reader import source_files


def describe_source(source: Path, version: int = record.VERSION) -> dict[str, str]:
    """A source by its name and content, as records of this version give it.

    Its full path is private, and differs from machine to machine.
    """
    files = sorted(source_files(source))
    if version == 1:  # The pixels' files alone, without their names.
        digest = record.digest(
            filter(formats.named_as_image, files) if source.is_dir() else [source]
        )
    elif files == [source]:
        digest = record.digest(files)
    else:
        listing = "".join(f"{record.digest([file])}  {file.name}\n" for file in files)
        digest = hashlib.sha256(os.fsencode(listing)).hexdigest()
    return {"source": Path(os.path.abspath(source)).name, "source_sha256": digest}


def mismatch(output: Path, source: Path, settings: Mapping[str, Any]) -> str | None:
    """Why `output` is not what these settings make of `source`, in words. None if it is."""
    found = record.load(output)
    if found is None:
        return "has no record of what made it"
    if difference := _difference(found.job, {**describe_source(source, found.version), **settings}):
        return f"was made with {difference}"
    return None if found.vouches_for(output) else "is incomplete or was changed"


def _difference(recorded: Mapping[str, Any], wanted: Mapping[str, Any]) -> str | None:
    """The first setting in which a recorded job differs from the one wanted, in words."""
    for key, value in wanted.items():
        as_json = list(value) if isinstance(value, tuple) else value
        is_newer_and_unused = key not in recorded and not value
        if is_newer_and_unused or recorded.get(key) == as_json:
            continue
        if key.endswith("_sha256"):
            return f"another {key.removesuffix('_sha256').replace('_', ' ')}"
        return f"{key} {recorded.get(key)}, not {value}"
    return None
