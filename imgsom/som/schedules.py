"""How the learning rate and the neighbourhood radius fall from epoch to epoch."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from imgsom.som.checks import Floats, check_choice, check_count, check_positive

SCHEDULES = ("exponential", "two-phase")
RATE_DECAYS = ("steady", "accelerating")


class Step(NamedTuple):
    """The state of training after `epoch` of `epochs` epochs; 0 is the start."""

    epoch: int
    epochs: int
    rate: float  # as used in this epoch; batch training replaces weights, which is a rate of 1
    radius: float
    weights: Floats  # (grid sides..., d)


@dataclass(frozen=True)
class Schedule:
    """`epochs` of ordering and, for `two-phase`, `tuning_epochs` more at the final radius."""

    name: str
    epochs: int
    radius: float
    final_radius: float
    rate: float
    rate_decay: str
    tuning_epochs: int
    tuning_rate: float

    def __post_init__(self) -> None:
        check_choice("schedule", self.name, SCHEDULES)
        check_choice("rate_decay", self.rate_decay, RATE_DECAYS)
        check_count("epochs", self.epochs)
        check_count("tuning_epochs", self.tuning_epochs, least=0)
        check_positive("final_radius", self.final_radius)
        check_positive("radius", self.radius)
        check_positive("rate", self.rate, most=1)
        check_positive("tuning_rate", self.tuning_rate, most=1)

    def __len__(self) -> int:
        return self.epochs + (self.tuning_epochs if self.name == "two-phase" else 0)

    def at(self, epoch: int) -> tuple[float, float]:
        """The rate and radius of an epoch, counted from 0."""
        start, end = max(self.radius, self.final_radius), self.final_radius
        if self.name == "exponential":
            scale = self.epochs if self.rate_decay == "steady" else self.epochs - epoch
            radius = start * (end / start) ** (epoch / self.epochs)
            return self.rate * math.exp(-epoch / scale), radius
        if epoch >= self.epochs:
            return self.tuning_rate * (1 - (epoch - self.epochs) / self.tuning_epochs), end
        # The radius drops by a whole unit at a time, and rests equally long on each value.
        stairs = math.ceil(start - end) + 1
        radius = max(start - epoch * stairs // self.epochs, end)
        return self.rate + (self.tuning_rate - self.rate) * epoch / max(self.epochs - 1, 1), radius
