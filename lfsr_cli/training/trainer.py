"""The training loop."""

import json
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lfsr_cli.errors import OutputError, TrainingError
from lfsr_cli.io.output.guard import OutputGuard
from lfsr_cli.models import store
from lfsr_cli.models.base import Model
from lfsr_cli.training import checkpoint, feeding
from lfsr_cli.training.checkpoint import State
from lfsr_cli.training.learner import Learner
from lfsr_cli.training.processes import Processes
from lfsr_cli.training.recipe import Recipe
from lfsr_cli.training.samples import Batch, Sampler
from lfsr_cli.training.scenes import Scene
from lfsr_cli.training.validation import Validator

_VALIDATIONS = 10
_SAVE_SECONDS = 30
_LONGEST_AVERAGE = 2000
"""Steps. A mean over more would lag behind a network that is still learning."""


def checkpoint_of(output: Path) -> Path:
    return output.with_suffix(".checkpoint")


@dataclass(frozen=True)
class Run:
    guard: OutputGuard
    recipe: Recipe
    seed: int
    minutes: float | None
    steps: int | None
    """With both budgets, the run ends with whichever is spent first."""
    reading: dict[str, Any]
    """The options that the scenes were read with."""
    half: bool = False
    """Whether to store the weights as float16."""
    init: dict[str, Any] | None = None
    """What is known of the weights that it starts from."""
    init_is_shipped: bool = False
    """A release may replace shipped weights, and a run that began with the old ones must resume."""

    @property
    def output(self) -> Path:
        return self.guard.path

    @property
    def checkpoint(self) -> Path:
        return checkpoint_of(self.output)

    @property
    def log(self) -> Path:
        return self.output.with_suffix(".log.jsonl")

    @property
    def long(self) -> bool:
        """Whether the budget is large enough to spend a minute or two of it on validation."""
        return (self.minutes or math.inf) >= 20 and (self.steps or math.inf) >= 5000

    def spent(self, state: State) -> float:
        """The share of the budget that is used."""
        by_time = state.seconds / (60 * self.minutes) if self.minutes else 0
        return max(by_time, state.step / self.steps if self.steps else 0)


class Trainer:
    def __init__(
        self,
        model: Model,
        run: Run,
        training: Sequence[Scene],
        held_out: Sequence[Scene],
        photos: Sequence[np.ndarray],
        processes: Processes,
    ) -> None:
        self.model, self.run, self.processes = model.to(processes.device), run, processes
        recipe = run.recipe
        for scene in (*training, *held_out):
            if min(scene.luma.shape[:2]) < (model.grid or 1):
                raise TrainingError(f"{scene.name}: {model.architecture} needs 5x5 views or more")
        lumas = [scene.luma for scene in training]
        self.sampler = Sampler(
            lumas,
            photos,
            recipe,
            model.scale,
            run.seed,
            any_grid=not model.grid,
            exposure=model.config.exposure,
        )
        self.validator = Validator(held_out, model, recipe, run.long)
        self.learner = Learner(model, recipe, processes)
        self.optimizer = self.learner.optimizer
        identity = {
            "network": {"architecture": model.architecture, **asdict(model.config)},
            "recipe": asdict(recipe),
            "seed": run.seed,
            "scenes": [scene.name for scene in training],
            "held_out": [scene.name for scene in held_out],
            "reading": run.reading,
            "textures": len(photos),
            "init": run.init,
        }
        self.state = State(identity)
        if run.checkpoint.exists():
            self.state = checkpoint.load(
                run.checkpoint, identity, model, self.optimizer, run.init_is_shipped
            )
            if processes.leads:
                # Under another budget or release, its stored gain came from other pixels.
                self.state.best_gain = float(np.mean(self._gains(self.state.best)))

    def train(self, report: Callable[[float, dict[str, Any]], None]) -> bool:
        """Spend the budget and write the best weights. False if interrupted, and saved."""
        run, state = self.run, self.state
        workers = feeding.worker_count(self.processes.device)
        batches = feeding.batches(self.sampler, state.step, self.processes.rank, workers)
        losses: list[float] = []
        saved = state.seconds
        if state.step == 0:
            self.learner.measure_ranges(self.sampler.batch)
            self._validate(losses, report)
        # The others' clocks must not count the leader's first validation against the budget.
        self.processes.wait_for_all()
        with _interruption() as interrupted, closing(batches):
            clock, cpu_clock = (
                time.monotonic() - state.seconds,
                time.process_time() - state.cpu_seconds,
            )
            while (spent := run.spent(state)) < 1:
                losses.append(self._step(next(batches), spent))
                state.step += 1
                state.cpu_seconds = time.process_time() - cpu_clock
                state.seconds, stop = self.processes.largest(
                    time.monotonic() - clock, interrupted.is_set()
                )
                if int(min(run.spent(state), 1) * _VALIDATIONS) > int(spent * _VALIDATIONS):
                    self._validate(losses, report)
                    losses = []
                elif self.processes.leads:
                    report(run.spent(state), {"step": state.step, "loss": np.mean(losses[-100:])})
                if self.processes.leads and (stop or state.seconds > saved + _SAVE_SECONDS):
                    checkpoint.save(run.checkpoint, state, self.model, self.optimizer)
                    saved = state.seconds
                if stop:
                    return False
        if self.processes.leads:
            self._finish()
        return True

    def _step(self, batch: Batch, spent: float) -> float:
        recipe, step = self.run.recipe, self.state.step
        loss = self.learner.learn(batch, step, recipe.rate_at(step, spent))
        if not np.isfinite(loss):
            raise TrainingError(
                f"{self.run.output}: training diverged at step {step}; delete its checkpoint "
                "and lower `--recipe rate=N`"
            )
        if recipe.average:
            self._update_average()
        return loss

    def _update_average(self) -> None:
        state, weights = self.state, self.model.state_dict()
        steps = min(1 + self.run.recipe.average * state.step, _LONGEST_AVERAGE)
        for name, weight in weights.items():
            mean = state.average.get(name, weight).to(weight.device)
            state.average[name] = mean.lerp(weight, 1 / steps)

    def _gains(self, weights: Mapping[str, torch.Tensor]) -> list[float]:
        """Each held-out scene's gain over bicubic with these weights."""
        model = store.build(self.model.architecture, asdict(self.model.config))
        store.assign(model, weights)
        return self.validator.gains(model, self.processes.device)

    def _validate(
        self, losses: list[float], report: Callable[[float, dict[str, Any]], None]
    ) -> None:
        if not self.processes.leads:
            return
        state = self.state
        weights = state.average or self.model.state_dict()
        gains = self._gains(weights)
        gain = float(np.mean(gains))
        if state.best_gain is None or gain > state.best_gain:
            state.best_gain, state.best_step = gain, state.step
            state.best = {name: t.cpu().clone() for name, t in weights.items()}
        entry = {
            "step": state.step,
            "seconds": round(state.seconds, 1),
            "loss": float(np.mean(losses)) if losses else None,
            "gain": round(gain, 4),
            "gains": [round(value, 4) for value in gains],
        }
        self.run.log.parent.mkdir(parents=True, exist_ok=True)
        with self.run.log.open("a", encoding="utf-8") as log:
            log.write(json.dumps(entry) + "\n")
        report(min(self.run.spent(state), 1), entry)

    def _finish(self) -> None:
        state = self.state
        checkpoint.save(self.run.checkpoint, state, self.model, self.optimizer)
        store.assign(self.model, state.best)
        training = {
            **({"init": state.run["init"]} if state.run["init"] else {}),
            **{key: state.run[key] for key in ("recipe", "seed", "scenes", "held_out")},
            "steps": state.step,
            "chosen_step": state.best_step,
            "held_out_gain": state.best_gain,
            "minutes": round(state.seconds / 60, 2),
            "cpu_minutes": round(state.cpu_seconds / 60, 2),
            "device": self.processes.device.type,
            "processes": self.processes.size,
        }
        try:
            self.run.guard.write_bytes(store.as_bytes(self.model, training, self.run.half))
        except OutputError as error:  # Such as for a file that appeared during the run.
            problem = str(error).rsplit(";", 1)[0]
            raise OutputError(
                f"{problem}; the run is saved, so make way for its weights and repeat the command"
            ) from None
        self.run.checkpoint.unlink(missing_ok=True)


@contextmanager
def _interruption() -> Iterator[threading.Event]:
    """Turn Ctrl-C and a scheduler's SIGTERM into a request to stop after this step."""
    event = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM)
    handlers = [signal.signal(number, lambda *_: event.set()) for number in numbers]
    try:
        yield event
    finally:
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, handler)
