"""Spreading a stream of work over threads, without holding all of it in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from lfsr_cli.system import machine

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`work` done on each item, in their order, on all the cores."""
    return list(map_ahead(work, items, machine.threads()))


def map_ahead(
    work: Callable[[Item], Result], items: Iterable[Item], count: int
) -> Iterator[Result]:
    """Like `map`, but `count` threads work on the next items while the caller uses this result.

    `ThreadPoolExecutor.map` would take all the items at once, and keep all their results.
    """
    if count == 1:
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(count) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
