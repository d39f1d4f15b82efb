"""The processes that train together under `torchrun`, or one alone."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
import torch.distributed as dist
from torch import nn


@dataclass(frozen=True)
class Processes:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Whether this process validates, logs and saves."""
        return self.rank == 0

    def share(self, model: nn.Module) -> nn.Module:
        """`model`, with its gradients averaged over the processes."""
        if self.size == 1:
            return model
        # A 1x1 convolution's strides differ only along axes of length one, which costs nothing.
        warnings.filterwarnings("ignore", "Grad strides do not match bucket view strides")
        return nn.parallel.DistributedDataParallel(model)

    def wait_for_all(self) -> None:
        if self.size > 1:
            dist.barrier()

    def largest(self, *values: float) -> list[float]:
        """Each value's maximum over the processes, so that all take the same decision."""
        if self.size == 1:
            return list(values)
        tensor = torch.tensor(values, dtype=torch.float64, device=self.device)
        dist.all_reduce(tensor, dist.ReduceOp.MAX)
        return tensor.tolist()


@contextmanager
def joined(device: torch.device) -> Iterator[Processes]:
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Processes(device)
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        processes = Processes(device, dist.get_rank(), dist.get_world_size())
        yield processes
        # A process that exits straight after an exchange can abort, and torchrun then ends the
        # leader before it has saved.
        processes.wait_for_all()
    finally:
        dist.destroy_process_group()
