"""Finding the light fields at or below a path."""

from collections.abc import Iterator
from pathlib import Path

from lfsr_cli.errors import InputError
from lfsr_cli.io import arrays, decode, detect, folder, names
from lfsr_cli.io.output import record

RAW_SUFFIXES = (".lfp", ".lfr")
_LARGEST_SAMPLE = 1 << 26
"""A larger image is not decoded just to see what it is. An ESLF has 40 million pixels."""


def find_scenes(path: Path, layout: str | None = None, skip: Path | None = None) -> list[Path]:
    """`path` itself if it is one light field, or those in the tree below it, less `skip`.

    A path that holds none is returned too, so that reading it says why.
    """
    if not path.is_dir():
        return [path]
    return list(_walk(path, layout, {skip.resolve()} if skip else set())) or [path]


def find_split(root: Path, layout: str | None, for_training: bool) -> list[Path]:
    """The scenes below `root`. Where a data set has training and test folders, only one's."""
    training, test = ("train", "training"), ("test",)
    wanted, other = (training, test) if for_training else (test, training)

    def in_other_split(scene: Path) -> bool:
        parents = [root / part for part in scene.relative_to(root).parents[:-1]]
        return any(
            parent.name in other and any(parent.with_name(name).is_dir() for name in wanted)
            for parent in parents
        )

    scenes = find_scenes(root, layout)
    return [scene for scene in scenes if not in_other_split(scene)] or scenes


def _walk(path: Path, layout: str | None, barred: set[Path]) -> Iterator[Path]:
    """`barred` holds the folders above this one too, since links can form loops."""
    try:
        entries = folder.visible_entries(path)
    except OSError:
        yield path
        return
    images = folder.images_in(path)
    found = names.families(images)
    views = found[0].files if found and _are_views(found[0], layout) else []
    if len(views) >= 4 and not names.is_by_product(views[0]):
        yield path
        return
    barred = barred | {path.resolve()}
    below = [
        entry for entry in entries if entry.suffix.lower() in arrays.SUFFIXES and entry.is_file()
    ]
    for entry in entries:
        if entry.is_dir() and entry.resolve() not in barred:
            below += _walk(entry, layout, barred)
    if views and (not below or len(views) >= 4):
        yield path
        return
    below += [image for image in images if image not in views and not names.is_by_product(image)]
    yield from sorted(below) or [e for e in entries if e.suffix.lower() in RAW_SUFFIXES]


def _are_views(family: names.Family, layout: str | None) -> bool:
    """Whether numbered images are one light field's views, rather than a mosaic each."""
    if layout:
        return layout == "views"
    if (family.files[0].parent / record.FOLDER_RECORD).exists():
        return True
    if record.beside(family.files[0]).exists():
        return False
    if not family.is_running:
        try:
            names.place_by_position(family.files[0].parent, family)
        except InputError:
            pass
        else:
            if len(family.files) >= 25:
                return True
    for path in family.files[len(family.files) // 2 :][:2]:
        try:
            header = decode.read_header(path)
            if header.height * header.width > _LARGEST_SAMPLE:
                break
            image = decode.read_pixels(header)
        except InputError:
            continue
        return all(min(grid) == 1 for grid in detect.grids(image, header.format == "jpg"))
    return True
