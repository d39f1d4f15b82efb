"""Finding the light fields at or below a path."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError
from lfsr_cli.geometry.coherence import camera_motion
from lfsr_cli.io import contents, formats, images, picture
from lfsr_cli.io.contents import PassedOver
from lfsr_cli.io.detect import names, places
from lfsr_cli.io.output import record
from lfsr_cli.io.sensor.lytro_files import named_as_lytro
from lfsr_cli.system import atomic

_FEW = 4
"""Fewer numbered images than this never hide a scene that lies beside them."""
_MANY = 9
"""This many files named by row and column are views, whatever they show."""


@dataclass
class Findings:
    scenes: list[Path] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    """What lies between the scenes. `contents.passed_over` tells what lies within one."""


def search(path: Path, layout: Layout | None = None, skip: Path | None = None) -> Findings:
    """`path` itself if it is one light field, or those in the tree below it, less `skip`.

    A path that holds none counts as a scene too, so that reading it says why.
    """
    if not os.path.isdir(path):
        return Findings([path])
    found = _walk(path, layout, {atomic.real(skip)} if skip else set())
    return found if found.scenes else Findings([path])


def find_scenes(
    path: Path,
    layout: Layout | None = None,
    skip: Path | None = None,
    tell: Callable[[str], None] = lambda line: None,
) -> list[Path]:
    """The scenes that `search` finds. `tell` is told what was passed over, but could be one."""
    found = search(path, layout, skip)
    for line in contents.describe(each for each in found.passed_over if each.may_be_a_scene):
        tell(line)
    return found.scenes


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


def _walk(folder: Path, layout: Layout | None, barred: set[Path]) -> Findings:
    """`barred` holds the folders above this one too, as links can form loops."""
    try:
        entries, pictures = contents.visible_entries(folder), contents.images_in(folder)
    except OSError:
        return Findings([folder])
    likeliest = names.families(pictures)[:1]
    family = next((each for each in likeliest if _may_be_views(each, layout)), None)
    if record.is_unfinished(folder) or (family and _are_surely_views(family, layout)):
        return Findings([folder])

    found = _walk_beside_pictures(folder, sorted(set(entries).difference(pictures)), layout, barred)
    if family and _prevails(family, found.scenes):
        return Findings([folder])
    numbered = set(family.files if family else [])
    for path in pictures:
        if objection := _objection(path, path in numbered, layout):
            found.passed_over.append(objection)
        else:
            found.scenes.append(path)
    decoded = [path for path in found.scenes if _is_decoded_already(path, found.scenes)]
    found.scenes = sorted(set(found.scenes).difference(decoded))
    found.passed_over += [PassedOver(path, "a raw file beside its views") for path in decoded]
    return found


def _is_decoded_already(path: Path, scenes: list[Path]) -> bool:
    """Whether a raw file lies beside what a decoder made of it, like `IMG_1__Decoded.mat`."""
    if not named_as_lytro(path):
        return False
    made = (each for each in scenes if each.parent == path.parent and not named_as_lytro(each))
    return any(each.name == path.stem or each.name.startswith(f"{path.stem}_") for each in made)


def _walk_beside_pictures(
    folder: Path, entries: list[Path], layout: Layout | None, barred: set[Path]
) -> Findings:
    """The arrays and raw files among a folder's entries, and the scenes in its subfolders."""
    barred = barred | {folder.resolve()}
    found = Findings()
    for entry in entries:
        if entry.is_dir() and entry.resolve() in barred:
            found.passed_over.append(PassedOver(entry, "the output, or a link to a folder above"))
        elif entry.is_dir():
            below = _walk(entry, layout, barred)
            found.scenes += below.scenes
            found.passed_over += below.passed_over
        elif not entry.exists() and (not entry.suffix or formats.named_as_array(entry)):
            found.scenes.append(entry)  # Reading it says what is wrong with the link.
        elif (formats.named_as_array(entry) or named_as_lytro(entry)) and entry.is_file():
            found.scenes.append(entry)
        else:
            found.passed_over.append(PassedOver(entry, contents.NOT_READ))
    return found


def _may_be_views(family: names.Family, layout: Layout | None) -> bool:
    """Whether numbered images could be one light field's views, rather than a mosaic each."""
    if layout:
        return layout == Layout.VIEWS
    first = family.files[0]
    if (first.parent / record.FOLDER_RECORD).exists():
        return True
    if record.beside(first).exists():
        return False
    if len(family.files) >= _MANY and _names_fill_a_grid(family):
        return True
    return not _look_like_mosaics(family.files)


def _are_surely_views(family: names.Family, layout: Layout | None) -> bool:
    """Whether names, a record or the user say so. Then nothing else in the folder is a scene."""
    folder, count = family.files[0].parent, len(family.files)
    if _are_by_products(family):
        return False
    if count >= _MANY and (layout == Layout.VIEWS or not family.is_running):
        return True
    has_record = (folder / record.FOLDER_RECORD).exists()
    return has_record or contents.parameters_file(folder) is not None


def _prevails(family: names.Family, others: list[Path]) -> bool:
    """Whether a folder's numbered images are its one scene, beside these other candidates."""
    first, count = family.files[0], len(family.files)
    folders = [path for path in others if path.is_dir()]
    arrays = [
        path for path in others if formats.named_as_array(path) and not names.is_by_product(path)
    ]
    if _are_by_products(family):
        is_one_for_each_array = family.is_running or names.is_thumbnail(first)
        return not folders and not (arrays and is_one_for_each_array)
    if all(names.is_by_product(path) and not path.is_dir() for path in others):
        return True
    scenes = len(folders) + len(arrays) + sum(map(named_as_lytro, others))
    if (count < _FEW and scenes) or (count < _MANY and scenes > 1):
        return False
    return _show_parallax(family.files)


def _are_by_products(family: names.Family) -> bool:
    """A scene's folder may be called `mask` too, and then its views are not."""
    first = family.files[0]
    folder_name = os.path.basename(os.path.abspath(first.parent))
    return bool(names.by_product_words(first.stem) - names.by_product_words(folder_name))


def _objection(path: Path, is_numbered: bool, layout: Layout | None) -> PassedOver | None:
    """Why a loose picture is no input. One with an ordinary name is one, and may be refused."""
    is_by_product = names.is_by_product(path)
    if not (is_by_product or is_numbered):
        return None
    if layout not in (None, Layout.VIEWS) and not names.is_thumbnail(path):
        return None
    with suppress(InputError):
        if picture.holds_light_field(path):
            return None
    if is_by_product:
        reason = f"{contents.BY_PRODUCT}, and shows no mosaic"
        return PassedOver(path, reason, may_be_a_scene=not names.is_thumbnail(path))
    return PassedOver(path, "a loose picture beside other scenes", may_be_a_scene=True)


def _show_parallax(files: list[Path]) -> bool:
    """Whether two neighbours near the middle are views of one scene. Any one step may end a row."""
    middle = max(len(files) // 2 - 2, 0)
    by_number = sorted(files, key=lambda path: (len(path.name), path.name))
    for pair in pairwise(by_number[middle : middle + 4]):
        with suppress(InputError):
            first, second = (images.read_pixels(images.read_header(path)) for path in pair)
            if first.shape == second.shape and first.ndim == 3:
                motion = camera_motion(np.array([[first, second]]))
                if motion and motion.moves:
                    return True
    return False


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
