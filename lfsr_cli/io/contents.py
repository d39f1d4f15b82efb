"""What a folder holds: its views, their `parameters.cfg`, and what is passed over."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lfsr_cli.errors import InputError
from lfsr_cli.io import formats, images, limits
from lfsr_cli.io.detect import names, numbers

BY_PRODUCT = "named as a depth map, a mask or a preview"
NOT_READ = "not in a format that is read"
_NAMES_SHOWN = 8
_OTHER_PICTURE = re.compile(
    r"\.(gif|exr|hdr|jp2|j2k|jxl|avif|hei[cf]|tga|dng|psd|(png|tiff?|jpe?g|bmp|ppm|webp)\.\w+)$",
    re.IGNORECASE,
)
"""Pictures in formats that are not read, and those such as `a.png.part`."""
_COPY = re.compile(r".*(\([0-9]+\)|\bcopy( [0-9]+)?)$", re.IGNORECASE)


class PassedOver(NamedTuple):
    path: Path
    reason: str
    may_be_a_scene: bool = False
    """Whether pixels alone spoke against it, so that a batch should tell of it."""


def visible_entries(folder: Path) -> list[Path]:
    """What a folder holds, less hidden files and the like of macOS's `._*` companions."""
    return sorted(
        path for path in folder.iterdir() if path.name[0] != "." and path.name != "__MACOSX"
    )


def is_file_or_broken_link(path: Path) -> bool:
    """A link that leads nowhere counts, so that reading it says so. A pipe would never end."""
    return path.is_file() or not path.exists()


def images_in(folder: Path) -> list[Path]:
    entries = visible_entries(folder)
    return [
        path for path in entries if formats.named_as_image(path) and is_file_or_broken_link(path)
    ]


def parameters_file(folder: Path) -> Path | None:
    """The `parameters.cfg` of an HCI scene."""
    found = (path for path in folder.iterdir() if path.name.lower() == "parameters.cfg")
    return next(filter(Path.is_file, found), None)


def stated_grid(parameters: Path) -> tuple[int, int] | None:
    """The rows and columns in a `parameters.cfg`, if it gives each once."""
    text = parameters.read_text("utf-8-sig", errors="replace")
    rows, columns = (
        set(re.findall(rf"""(?im)^\s*num_cams_{axis}\s*[=:]\s*["']?0*([1-9][0-9]{{0,8}})""", text))
        for axis in "yx"
    )
    return (int(*rows), int(*columns)) if len(rows) == len(columns) == 1 else None


def view_family(folder: Path) -> names.Family:
    """The files that are the folder's views."""
    found = names.families(images_in(folder))
    if not found:
        raise InputError(
            f"{folder}: no views here; a folder needs images with numbered names, "
            "such as view_00_00.png or 0.png"
        )
    family, *others = found
    for other in others:
        if _is_second_set(other, family):
            raise InputError(
                f"{folder}: two sets of views, like {family.files[0].name} and like "
                f"{other.files[0].name}; keep one set in each folder"
            )
    if not family.varying_slots:
        raise InputError(f"{folder}: several files name the same view; keep one of each")
    limits.check_views(folder, len(family.files))
    return family


def check_no_view_is_left_out(folder: Path, family: names.Family) -> None:
    """Refuse a file that is named as one more view, but with other words or in another format."""
    any_number = re.sub(r"\?P<\w+>", "?:", numbers.NUMBER.pattern)
    as_a_view = re.compile(any_number.join(map(re.escape, family.pattern.split("/"))))
    find = as_a_view.match if family.pattern == "/" else as_a_view.search
    stems = {names.stem_of(path) for path in family.files}
    for path in sorted(set(visible_entries(folder)).difference(family.files)):
        found = find(names.stem_of(path))
        if not found or found[0] in stems or _is_made_from(path, family):
            continue
        if _OTHER_PICTURE.search(path.name) or _has_the_size_of(path, family):
            raise InputError(
                f"{path}: this looks like one more view; name and save it like "
                f"{family.files[0].name}, or move it out"
            )


def passed_over(folder: Path) -> list[PassedOver]:
    """All that a folder of views holds besides them, and why it is not read."""
    family = view_family(folder)
    stems = {names.stem_of(path) for path in family.files}
    used = {*family.files, parameters_file(folder)}

    def reason(path: Path) -> str:
        if path.is_dir():
            return "a folder within a folder of views"
        if formats.named_as_array(path):
            return "an array within a folder of views"
        if not formats.named_as_image(path):
            return NOT_READ
        if names.stem_of(path) in stems:
            return "a view's copy in another format"
        return BY_PRODUCT if _is_made_from(path, family) else "not named like the views"

    return [PassedOver(path, reason(path)) for path in visible_entries(folder) if path not in used]


def describe(entries: Iterable[PassedOver]) -> list[str]:
    """A line for each folder and reason."""
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.path.parent, entry.reason].append(entry.path.name)
    lines = []
    for (folder, reason), listed in groups.items():
        more = f" and {len(listed) - _NAMES_SHOWN} more" if len(listed) > _NAMES_SHOWN else ""
        lines.append(f"{folder}: passed over {', '.join(listed[:_NAMES_SHOWN])}{more}: {reason}")
    return lines


def _is_second_set(other: names.Family, family: names.Family) -> bool:
    """Whether `other` could be another light field, such as a second, shorter rail."""
    first, count, usual_count = other.files[0], len(other.files), len(family.files)
    if _is_made_from(first, family):
        return False
    if count > usual_count / 2 + 1 or count == usual_count:
        return True
    is_many = count >= max(3, usual_count / 6) and not _COPY.match(first.stem)
    return is_many and _has_the_size_of(first, family)


def _is_made_from(path: Path, family: names.Family) -> bool:
    """Whether the name says that it is a by-product, as the views' own names do not."""
    return bool(names.by_product_words(path.stem) - names.by_product_words(family.pattern))


def _has_the_size_of(path: Path, family: names.Family) -> bool:
    if not (formats.named_as_image(path) and path.is_file()):
        return False
    try:
        picture, view = images.read_header(path), images.read_header(family.files[0])
    except InputError:
        return False
    return (picture.height, picture.width) == (view.height, view.width)
