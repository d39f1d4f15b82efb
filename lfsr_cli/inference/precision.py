"""The kinds of arithmetic that a network can run in. Importing this needs no torch."""

from enum import StrEnum


class Precision(StrEnum):
    """What the user asks for."""

    AUTO = "auto"
    """The fastest arithmetic that gives nearly the same result."""
    FLOAT32 = "float32"


class Arithmetic(StrEnum):
    """What runs."""

    INT8 = "int8"
    BFLOAT16 = "bfloat16"
    FLOAT16 = "float16"
    FLOAT32 = "float32"
