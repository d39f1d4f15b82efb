"""Mistakes that a user can put right. Each message is one line: the file, the cause, the cure."""


class LfsrError(Exception):
    """The base of every error that lfsr raises on purpose."""


class InputError(LfsrError):
    """A file is not a light field that can be read."""


class OutputError(LfsrError):
    """A result cannot be written, or writing it would lose something."""


class ModelError(LfsrError):
    """Weights are missing, damaged or unfit for the job."""


class DeviceError(LfsrError):
    """A device is missing or too small."""


class TrainingError(LfsrError):
    """A training run cannot start or go on."""
