"""What a plenoptic camera records, decoded into views.

`reading` opens the files, with `lytro` for raw ones. `finding` finds the lenslets in an image,
`calibration` measures white and dark images, and `decoding` makes the views.
"""
