"""Showing how far a job has come: a bar on a terminal, and a line a minute in a log."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

_SECONDS_BETWEEN_LINES = 60.0


class Log:
    """Progress where nothing can be redrawn. A job that ends within a minute says nothing."""

    def __init__(self, label: str, say: Callable[[str], None]) -> None:
        self._label, self._say = label, say
        self._lock = threading.Lock()
        self._done = 0.0
        self._last_line = time.monotonic()
        self._first: tuple[float, float] | None = None
        """When the first share came, and how large it was: a resumed run starts with a leap."""

    def advance(self, share: float, status: str = "") -> None:
        with self._lock:
            now = time.monotonic()
            self._done += share
            self._first = self._first or (now, self._done)
            if now - self._last_line < _SECONDS_BETWEEN_LINES:
                return
            self._last_line = now
            parts = [f"{self._done:.0%}", self._time_left(now, *self._first), status]
            self._say(f"{self._label}: {', '.join(filter(None, parts))}")

    def _time_left(self, now: float, start: float, done_at_start: float) -> str:
        if self._done <= done_at_start:
            return ""
        seconds = (now - start) * max(1 - self._done, 0) / (self._done - done_at_start)
        return f"about {timedelta(seconds=round(seconds))} left"


class Bar:
    """One line at the foot of a terminal. It appears with the first share, and leaves no trace."""

    def __init__(self, label: str) -> None:
        from rich import progress as bars
        from rich.console import Console

        self._display = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeRemainingColumn(),
            bars.TextColumn("{task.fields[status]}", markup=False),
            console=Console(stderr=True, markup=False, emoji=False),
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._display.add_task(label, total=1, status="")
        self._lock = threading.RLock()

    def advance(self, share: float, status: str = "") -> None:
        with self._lock:
            self._display.update(self._task, advance=share, status=status)
            self._display.start()

    def erase(self) -> None:
        if self._display.live.is_started:
            self._display.stop()

    @contextmanager
    def out_of_the_way(self) -> Iterator[None]:
        """Lines that are printed within this appear above the bar."""
        with self._lock:
            was_drawn = self._display.live.is_started
            self.erase()
            yield
            if was_drawn:
                self._display.start()
