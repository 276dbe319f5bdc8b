"""The optimizers that a schedule can name."""

from typing import Any

import torch
from torch import nn
from ultralytics.optim.muon import zeropower_via_newtonschulz5

from fusion_training.recipe import Schedule

_MUON_MOMENTUM = 0.95
_ADAM_STEP_SIZE = 0.2
"""Of a typical AdamW update, which Muon's is scaled to so that one rate serves both."""


class _MuonWithAdamW(torch.optim.AdamW):
    """Orthogonalized momentum for groups marked `muon`, AdamW for the rest. torch's Muon takes no convolutions."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in (group for group in self.param_groups if group["muon"]):
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 1 - _MUON_MOMENTUM)
                update = zeropower_via_newtonschulz5(weight.grad.lerp(momentum, _MUON_MOMENTUM).flatten(1))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(
                    update.reshape(weight.shape), alpha=group["lr"] * _ADAM_STEP_SIZE * max(update.shape) ** 0.5
                )
                weight.grad = None  # so that AdamW passes it over
        return super().step(closure)

    def __setstate__(self, state: dict[str, Any]) -> None:
        torch.optim.Optimizer.__setstate__(self, state)  # AdamW's own expects its moments for every weight


def make_optimizer(network: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    """Biases and normalization are not decayed."""
    groups: dict[tuple[bool, bool], list[nn.Parameter]] = {}
    for parameter in network.parameters():
        if parameter.requires_grad:
            is_matrix = parameter.ndim > 1 and min(parameter.shape[:2]) >= 16
            groups.setdefault((parameter.ndim > 1, is_matrix), []).append(parameter)
    settings = [
        {"params": parameters, "weight_decay": schedule.weight_decay * decayed, "muon": is_matrix}
        for (decayed, is_matrix), parameters in groups.items()
    ]
    if schedule.optimizer == "sgd":
        return torch.optim.SGD(settings, momentum=schedule.momentum, nesterov=schedule.momentum > 0)
    kind = {"adam": torch.optim.Adam, "adamw": torch.optim.AdamW, "muon": _MuonWithAdamW}[schedule.optimizer]
    return kind(settings, betas=(schedule.momentum, 0.999))
