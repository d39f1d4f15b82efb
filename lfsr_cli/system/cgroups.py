"""The limits that Linux's control groups, of version 2 or 1, put on this process.

Containers and Slurm set them, and psutil does not read them.
"""

import re
from collections.abc import Iterator
from pathlib import Path

_MEMBERSHIP = Path("/proc/self/cgroup")
_MOUNT = Path("/sys/fs/cgroup")
_MEMORY_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)
"""In each version: the limit, what is in use, and the part of that which is only a cache."""


def cpu_quotas() -> Iterator[float]:
    """Each limit on the time of the processor, in cores."""
    for group in _groups("cpu"):
        words = _words(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if words and words[0].isdigit():
            yield int(words[0]) / int(words[1])


def free_memory() -> Iterator[int]:
    """The bytes that are left under each limit on memory."""
    for group in _groups("memory"):
        for limit, used, cache in _MEMORY_FILES:
            words = _words(group, limit, used, "memory.stat")
            if cache in words and words[0].isdigit():
                cached = int(words[words.index(cache) + 1])
                yield max(int(words[0]) - int(words[1]) + cached, 0)


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's groups, and of all the groups that hold those."""
    membership = _MEMBERSHIP.read_text() if _MEMBERSHIP.exists() else ""
    for controllers, path in re.findall(r"^\d+:([^:]*):/(.*)", membership, re.MULTILINE):
        if not controllers or controller in controllers.split(","):
            for level in (Path(path), *Path(path).parents):
                yield _MOUNT / controllers / level


def _words(group: Path, *names: str) -> list[str]:
    """The words of those of these files that the group has."""
    files = [group / name for name in names]
    return [word for file in files if file.exists() for word in file.read_text().split()]
