"""The cores and memory that this process may use."""

import os
import re
from pathlib import Path

_ASSUMED_MEMORY = 8 << 30


def cores() -> int:
    """The cores within the process's CPU affinity."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


_threads: int | None = None


def threads() -> int:
    return min(_threads or cores(), cores())


def limit_threads(count: int | None) -> None:
    """Cap the threads that reading, writing and colour conversion use. None lifts the cap."""
    global _threads
    _threads = count


def free_memory() -> int:
    """Bytes that can be had without swapping, within a container's or a Slurm job's limit."""
    meminfo = Path("/proc/meminfo")
    if meminfo.exists() and (found := re.search(r"MemAvailable:\s*(\d+)", meminfo.read_text())):
        return min([int(found[1]) * 1024, *_group_limits()])
    if hasattr(os, "sysconf"):
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * 2 // 3
    return _ASSUMED_MEMORY


def _group_limits() -> list[int]:
    """Three quarters of each memory limit on this process's control groups, of version 2 or 1."""
    membership = Path("/proc/self/cgroup")
    text = membership.read_text() if membership.exists() else ""
    limits = []
    for pattern, name in (
        (r"^0::(/.*)", "/sys/fs/cgroup{}/memory.max"),
        (r"^\d+:memory:(/.*)", "/sys/fs/cgroup/memory{}/memory.limit_in_bytes"),
    ):
        for group in map(Path, re.findall(pattern, text, re.MULTILINE)):
            files = (Path(name.format(level)) for level in (group, *group.parents))
            limits += [file.read_text().strip() for file in files if file.exists()]
    return [int(limit) * 3 // 4 for limit in limits if limit.isdigit()]


def describe_bytes(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
