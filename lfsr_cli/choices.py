"""The fixed choices that users name. Each member is the string that the docs give for it.

This module imports nothing heavy, so that `lfsr --help` can list them.
"""

from enum import StrEnum


class Layout(StrEnum):
    """How files hold a light field's views."""

    VIEWS = "views"
    """A folder with one image for each view."""
    LENSLET = "lenslet"
    """One image, in which a small block holds the same pixel of every view."""
    TILED = "tiled"
    """One image, with the views side by side."""
    QUILT = "quilt"
    """One image, with one row of cameras as tiles from the bottom left, for a Looking Glass."""
    SENSOR = "sensor"
    """What a plenoptic camera recorded: an image or a raw file. It is read, and never written."""
    PAGES = "pages"
    """One TIFF file, with a page for each view."""
    ARRAY = "array"
    """One array, in a .mat, .h5, .npy or .npz file."""


MOSAIC_LAYOUTS = (Layout.LENSLET, Layout.TILED, Layout.QUILT)
IMAGE_LAYOUTS = (Layout.VIEWS, *MOSAIC_LAYOUTS)
INPUT_LAYOUTS = (*IMAGE_LAYOUTS, Layout.SENSOR)


class Orientation(StrEnum):
    """Which way a grid's rows and columns move the scene; see `geometry.orientation`."""

    STANDARD = "standard"
    MIRRORED = "mirrored"
    SWAPPED = "swapped"
    SWAPPED_MIRRORED = "swapped-mirrored"
    UNKNOWN = "unknown"
    """There is too little parallax to tell. It is treated as standard."""


KNOWN_ORIENTATIONS = tuple(each for each in Orientation if each is not Orientation.UNKNOWN)


class Levels(StrEnum):
    """Where black and white lie in a grey input."""

    FULL = "full"
    STUDIO = "studio"
    """At 16 and 235 of 255, as in the luma that light-field networks take and give."""


class Naming(StrEnum):
    """How the files in a folder of views are named when it is written."""

    SOURCE = "source"
    """As they came."""
    GRID = "grid"
    """view_RR_CC."""
    NTIRE = "ntire"
    """View_R_C.bmp in 8 bits, as the NTIRE challenge takes them."""
