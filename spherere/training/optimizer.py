"""AdamW on flat buffers, so that ranks exchange, and checkpoints hold, one tensor.

It calls torch's functional form: the class would import torch's compiler, over a second a worker.
"""

from collections.abc import Sequence

import torch
from torch import nn
from torch.optim.adamw import adamw


class Optimizer:
    def __init__(self, groups: Sequence[tuple[Sequence[nn.Parameter], float]], weight_decay: float) -> None:
        """Each group is some parameters and their peak rate. They become views of `state`."""
        parameters = [parameter for group, _ in groups for parameter in group]
        sizes = [parameter.numel() for parameter in parameters]
        self.state = torch.zeros(3, sum(sizes), device=parameters[0].device)  # values and two moments
        self.gradients = torch.zeros_like(self.state[0])
        for parameter, value, gradient in zip(
            parameters, self.state[0].split(sizes), self.gradients.split(sizes), strict=True
        ):
            parameter.data = value.view_as(parameter).copy_(parameter.data)
            parameter.grad = gradient.view_as(parameter)
        self._sizes = [sum(parameter.numel() for parameter in group) for group, _ in groups]
        self._rates, self._weight_decay = [rate for _, rate in groups], weight_decay

    def step(self, number: int, scale: float) -> None:
        """Step `number`, from 0, at `scale` times the peak rates."""
        for state, gradient, rate in zip(
            self.state.split(self._sizes, 1), self.gradients.split(self._sizes), self._rates, strict=True
        ):
            value, mean, square = state
            adamw(
                [value],
                [gradient],
                [mean],
                [square],
                [],
                [value.new_tensor(number)],
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=rate * scale,
                weight_decay=self._weight_decay,
                eps=1e-8,
                maximize=False,
            )
