"""Getting a frame's packed pixels and its metadata out of Lytro's files.

A container (`.lfr`, `.lfp`) is a signature and then sections. One section is a table of contents,
which names the others by their hashes. imageio's own reader expects the sections in one number and
order for each suffix, so they are looked up here.
"""

import json
import re
import struct
from pathlib import Path
from typing import Any

from lfsr_cli.errors import InputError

_SIGNATURE = b"\x89LFP\r\n\x1a\n"
_CONTAINERS = (".lfr", ".lfp")
_FILE_HEADER = 16
_SECTION = struct.Struct(">4s8xI45s35x")
"""The kind of a section, the size of its data and its name. Zeros pad the data."""
_CONTENTS, _DATA = b"\x89LFM", b"\x89LFC"
_NOT_PADDING = re.compile(rb"[^\0]")
_METADATA_ENDINGS = (".txt", ".json", "_metadata.json")
"""What follows a `.raw` file's stem in the name of its metadata, in either case."""
_LARGEST_FILE = 1 << 29
"""An Illum's frame is 52 MB."""


def is_lytro(path: Path) -> bool:
    """Whether a file is named as Lytro's are, or starts as its containers do."""
    return path.suffix.lower() in (*_CONTAINERS, ".raw") or _is_container(path)


def named_as_lytro(path: Path) -> bool:
    """Whether a file that was come across in a folder is one. Anything may be called `.raw`."""
    return path.suffix.lower() in _CONTAINERS or metadata_beside(path) is not None


def metadata_beside(path: Path) -> Path | None:
    """The file with the metadata of a `.raw` file."""
    if path.suffix.lower() != ".raw":
        return None
    endings = (each for ending in _METADATA_ENDINGS for each in (ending, ending.upper()))
    return next(filter(Path.is_file, (path.with_name(path.stem + end) for end in endings)), None)


def read_frame(path: Path) -> tuple[bytes, Any]:
    """The packed pixels of a file's first frame, and the `image` part of its metadata.

    Metadata that lacks what is needed raises `LookupError`, `TypeError` or `ValueError`.
    """
    if path.stat().st_size > _LARGEST_FILE:
        raise InputError(f"{path}: it is far larger than any raw Lytro file; give a capture")
    if _is_container(path):
        return _from_container(path)
    if path.suffix.lower() != ".raw":
        raise InputError(f"{path}: it does not start as a Lytro file does; copy it again")
    if (beside := metadata_beside(path)) is None:
        raise InputError(
            f"{path}: a Lytro .raw file needs its metadata beside it, "
            f"as {path.stem}.txt or {path.stem}.json"
        )
    metadata = json.loads(beside.read_bytes())
    if "master" in metadata:  # As the camera stores its own white images.
        metadata = _first_frame(metadata["master"])["metadata"]
    return path.read_bytes(), metadata["image"]


def _is_container(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SIGNATURE)) == _SIGNATURE


def _from_container(path: Path) -> tuple[bytes, Any]:
    contents, sections = _sections(path)
    try:
        frame = _first_frame(json.loads(contents))
        packed = sections[frame["imageRef"]]
    except LookupError:
        raise InputError(
            f"{path}: this Lytro container holds no sensor data; "
            "give the capture's own .lfp or .lfr file, of 16 MB or more"
        ) from None
    return packed, json.loads(sections[frame["metadataRef"]])["image"]


def _sections(path: Path) -> tuple[bytes, dict[str, bytes]]:
    """A container's table of contents, and its other sections by name."""
    data = path.read_bytes()
    contents, sections = b"", {}
    damaged = InputError(f"{path}: this Lytro file is cut short or damaged; copy it again")
    start = _FILE_HEADER
    while start < len(data):
        if start + _SECTION.size > len(data):
            raise damaged
        kind, size, name = _SECTION.unpack_from(data, start)
        start += _SECTION.size
        if kind not in (_CONTENTS, _DATA) or start + size > len(data):
            raise damaged
        if kind == _CONTENTS:
            contents = data[start : start + size]
        else:
            sections[name.decode("latin-1")] = data[start : start + size]
        following = _NOT_PADDING.search(data, start + size)
        start = following.start() if following else len(data)
    if not contents:
        raise damaged
    return contents, sections


def _first_frame(contents: Any) -> Any:
    frames = contents["frames"] if "frames" in contents else contents["picture"]["frameArray"]
    return frames[0]["frame"]
