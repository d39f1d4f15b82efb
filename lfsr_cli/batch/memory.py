"""Whether a result, and its encoder, fit in memory."""

from contextlib import suppress
from pathlib import Path

from lfsr_cli.choices import Layout
from lfsr_cli.errors import OutputError
from lfsr_cli.io.formats import ImageFormat
from lfsr_cli.io.output.plan import OutputPlan
from lfsr_cli.system import machine

_LARGEST_IN_MEMORY = 10**9
"""A larger result goes through a file. A mosaic or an array, which gains less, from twice this."""
_GROWTH_IN_READING = 40
"""Decoding a JPEG, or a sensor image, can take this many times its size on disk."""


def needs_scratch(result_bytes: int, plan: OutputPlan) -> bool:
    """Whether a result of this size should be gathered in a scratch file."""
    if not result_bytes:
        return False
    largest = _LARGEST_IN_MEMORY * (1 if plan.storage.layout == Layout.VIEWS else 2)
    return result_bytes > min(largest, machine.free_memory() // 3)


def holds_both(result_bytes: int, next_source: Path) -> bool:
    """Whether the next input can be read while a result of this size is made."""
    with suppress(OSError):  # Reading it will report that.
        files = next_source.iterdir() if next_source.is_dir() else [next_source]
        on_disk = sum(file.stat().st_size for file in files)
        # The network's tiles may take the other half.
        return result_bytes + _GROWTH_IN_READING * on_disk < machine.free_memory() // 2
    return False


def check_encoder(plan: OutputPlan) -> None:
    """Refuse a result whose encoder holds more of it at once than the memory can."""
    if not isinstance(plan.format, ImageFormat) or not plan.format.copies_in_memory:
        return
    share_at_once = 1.0
    if plan.storage.layout == Layout.VIEWS:
        views = plan.shape[0] * plan.shape[1]
        share_at_once = min(machine.threads() / views, 1)
    needed = plan.nbytes * share_at_once * plan.format.copies_in_memory
    if needed > (free := machine.free_memory()):
        raise OutputError(
            f"writing this {plan.format.name.upper()} takes {machine.describe_bytes(needed)} of "
            f"memory and {machine.describe_bytes(free)} is free; use --format png"
        )
