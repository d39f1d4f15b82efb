"""SOAP (Vyas and others, 2024): Adam in the eigenbases of each weight matrix's gradients."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import Tensor

_LARGEST_BASIS = 512
"""A longer side of a matrix is not rotated: its basis would cost more than the step."""
_BETAS = (0.95, 0.99)
_REFRESH = 10
"""Steps between updates of the bases."""


class Soap(torch.optim.Optimizer):
    """Parameters of one shape form a group and are stepped as one batch of matrices.

    Those in `paces` move by that share of the rate.
    """

    def __init__(
        self,
        parameters: Iterable[Tensor],
        lr: float,
        weight_decay: float = 0,
        paces: Mapping[Tensor, float] | None = None,
    ) -> None:
        self.paces = paces or {}
        by_shape = defaultdict(list)
        for parameter in parameters:
            by_shape[parameter.shape].append(parameter)
        groups = [{"params": same} for same in by_shape.values()]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            parameters = group["params"]
            first = parameters[0]
            gradient = torch.stack([p.grad for p in parameters]).view(
                len(parameters), len(first), -1
            )
            update = _update(self.state[first], gradient, rotate=first.ndim > 1)
            rates = [group["lr"] * self.paces.get(p, 1) for p in parameters]
            if first.ndim > 1 and group["weight_decay"]:
                torch._foreach_mul_(parameters, [1 - r * group["weight_decay"] for r in rates])
            changes = update.view(-1, *first.shape).unbind()
            torch._foreach_sub_(parameters, torch._foreach_mul(changes, rates))


def _update(state: dict[str, Any], gradient: Tensor, rotate: bool) -> Tensor:
    if not state:
        state.update(
            step=torch.zeros(()), mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient)
        )
        for side, size in (("left", gradient.shape[1]), ("right", gradient.shape[2])):
            if rotate and size <= _LARGEST_BASIS:
                state[side] = torch.eye(size).to(gradient).repeat(len(gradient), 1, 1)
                state[f"{side}_covariance"] = torch.zeros_like(state[side])
    state["step"] += 1
    step = int(state["step"])
    rotated = _into(state, gradient)
    state["mean"].lerp_(rotated, 1 - _BETAS[0])
    state["square"].lerp_(rotated.square(), 1 - _BETAS[1])
    spread = (state["square"] / (1 - _BETAS[1] ** step)).sqrt_().add_(1e-12)
    update = _out_of(state, state["mean"] / spread) / (1 - _BETAS[0] ** step)
    for side, matrix in (("left", gradient), ("right", gradient.mT)):
        if side in state:
            state[f"{side}_covariance"].baddbmm_(matrix, matrix.mT, beta=_BETAS[1])
    if step % _REFRESH == 0 or step in (2, 5):
        _refresh(state)
    return update


def _into(state: dict[str, Any], matrix: Tensor) -> Tensor:
    if "left" in state:
        matrix = state["left"].mT @ matrix
    return matrix @ state["right"] if "right" in state else matrix


def _out_of(state: dict[str, Any], matrix: Tensor) -> Tensor:
    if "left" in state:
        matrix = state["left"] @ matrix
    return matrix @ state["right"].mT if "right" in state else matrix


def _refresh(state: dict[str, Any]) -> None:
    """Move each basis one power iteration towards its covariance's eigenvectors."""
    mean = _out_of(state, state["mean"])
    for side, axis in (("left", 1), ("right", 2)):
        if side in state:
            basis, covariance = state[side], state[f"{side}_covariance"]
            size = covariance.diagonal(dim1=1, dim2=2).mean(1)[:, None, None]
            # The added basis keeps directions that no gradient has visited where they are.
            stretched = covariance / (size + 1e-30) @ basis + 1e-6 * basis
            order = (basis * stretched).sum(1).argsort(dim=1, descending=True)
            state["square"] = state["square"].take_along_dim(order.unsqueeze(3 - axis), axis)
            state[side] = torch.linalg.qr(
                stretched.take_along_dim(order[:, None], 2)
            ).Q.contiguous()
    state["mean"] = _into(state, mean)
