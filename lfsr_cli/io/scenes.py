"""Finding the light fields at or below a path."""

from collections.abc import Iterator
from pathlib import Path

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError
from lfsr_cli.io import folder, formats, picture
from lfsr_cli.io.detect import names, places
from lfsr_cli.io.output import record
from lfsr_cli.system import atomic

RAW_SUFFIXES = (".lfp", ".lfr")
_ENOUGH_VIEWS = 4
"""With this many views a folder is one scene, whatever else it holds."""
_SURELY_A_GRID = 25
"""This many files named by row and column are views, whatever they show."""


def find_scenes(path: Path, layout: Layout | None = None, skip: Path | None = None) -> list[Path]:
    """`path` itself if it is one light field, or those in the tree below it, less `skip`.

    A path that holds none is returned too, so that reading it says why.
    """
    if not path.is_dir():
        return [path]
    barred = {atomic.real(skip)} if skip else set()
    return list(_walk(path, layout, barred)) or [path]


def find_split(root: Path, layout: Layout | None, for_training: bool) -> list[Path]:
    """The scenes below `root`. Where a data set has training and test folders, only one's."""
    training, test = ("train", "training"), ("test",)
    wanted, other = (training, test) if for_training else (test, training)

    def is_other_split(parent: Path) -> bool:
        return parent.name in other and any(parent.with_name(name).is_dir() for name in wanted)

    def in_other_split(scene: Path) -> bool:
        parents_below_root = scene.relative_to(root).parents[:-1]
        return any(is_other_split(root / parent) for parent in parents_below_root)

    scenes = find_scenes(root, layout)
    return [scene for scene in scenes if not in_other_split(scene)] or scenes


def _walk(path: Path, layout: Layout | None, barred: set[Path]) -> Iterator[Path]:
    """The scenes in a folder. `barred` holds the folders above it too, as links can form loops."""
    try:
        entries = folder.visible_entries(path)
    except OSError:
        yield path
        return
    if record.is_unfinished(path):
        yield path
        return
    pictures = folder.images_in(path)
    found = names.families(pictures)
    views = found[0].files if found and _are_views(found[0], layout) else []
    if len(views) >= _ENOUGH_VIEWS and not names.is_by_product(views[0]):
        yield path
        return

    barred = barred | {path.resolve()}
    scenes = [entry for entry in entries if formats.named_as_array(entry) and entry.is_file()]
    for entry in entries:
        if entry.is_dir() and entry.resolve() not in barred:
            scenes += _walk(entry, layout, barred)
    if views and (not scenes or len(views) >= _ENOUGH_VIEWS):
        yield path
        return

    scenes += [each for each in pictures if each not in views and not names.is_by_product(each)]
    raw_files = [entry for entry in entries if entry.suffix.lower() in RAW_SUFFIXES]
    yield from sorted(scenes) or raw_files


def _are_views(family: names.Family, layout: Layout | None) -> bool:
    """Whether numbered images are one light field's views, rather than a mosaic each."""
    if layout:
        return layout == Layout.VIEWS
    first = family.files[0]
    if (first.parent / record.FOLDER_RECORD).exists():
        return True
    if record.beside(first).exists():
        return False
    if len(family.files) >= _SURELY_A_GRID and _names_fill_a_grid(family):
        return True
    return not _look_like_mosaics(family.files)


def _names_fill_a_grid(family: names.Family) -> bool:
    if family.is_running:
        return False
    try:
        places.by_row_and_column(family.files[0].parent, family)
    except InputError:
        return False
    return True


def _look_like_mosaics(files: list[Path]) -> bool:
    """Whether the middle file shows a grid. If it cannot be read, the next one decides."""
    middle = len(files) // 2
    for path in files[middle : middle + 2]:
        try:
            return picture.holds_light_field(path)
        except InputError:
            continue
    return False
