"""What a plenoptic camera records, decoded into views.

`finding` finds the lenslets in an image, `calibration` measures white and dark images,
`lytro` reads raw files, and `decoding` makes the views.
"""
