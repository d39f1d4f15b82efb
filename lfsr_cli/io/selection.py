"""The part of a light field that the user asked for."""

from dataclasses import dataclass, replace

from lfsr_cli.errors import InputError
from lfsr_cli.geometry.lenslets import find_lattice
from lfsr_cli.lightfield import LightField, central


@dataclass(frozen=True)
class Selection:
    views: int | None = None
    """Keep the central views, this many on a side."""
    crop: tuple[int, int, int, int] | None = None
    """x, y, width and height within each view."""
    central_cross_suffices: bool = False
    """Whether a very large folder may have only its central row and column of views decoded.

    The other views are then black.
    """

    @property
    def may_hide_lattice(self) -> bool:
        """A part may show too little of the lenslets' lattice, so the whole must be looked at."""
        return bool(self.crop or self.views)

    def check_views(self, source: object, grid: tuple[int, ...]) -> None:
        if self.views is not None and not 1 <= self.views <= max(grid):
            raise InputError(
                f"{source}: --views {self.views} does not fit its {grid[0]}x{grid[1]} grid"
            )

    def places(self, source: object, grid: tuple[int, ...]) -> tuple[slice, slice]:
        """The rows and the columns to keep of a grid. `source` is named in the error."""
        self.check_views(source, grid)
        return central(grid, self.views or max(grid))

    def region(self, source: object, height: int, width: int) -> tuple[slice, slice]:
        """The rows and the columns of pixels to keep of each view."""
        x, y, w, h = self.crop or (0, 0, width, height)
        if min(x, y) < 0 or min(w, h) < 1 or x + w > width or y + h > height:
            raise InputError(
                f"{source}: --crop {x},{y},{w},{h} does not fit its {width}x{height} views"
            )
        return slice(y, y + h), slice(x, x + w)

    def apply(self, source: object, field: LightField) -> LightField:
        if self.may_hide_lattice and not field.lattice:
            field = replace(field, lattice=find_lattice(field.views))
        field = field.select(*self.places(source, field.grid))
        return field.crop(*self.region(source, field.height, field.width))
