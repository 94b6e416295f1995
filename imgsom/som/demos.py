"""The two classic demonstrations of online training."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from imgsom.som.checks import Floats, check_choice, generator
from imgsom.som.estimator import SOM
from imgsom.som.schedules import Step

_SAMPLES = 10_000
_SAMPLES_PER_EPOCH = 50


class Demo(NamedTuple):
    """A map of `shape` that learns uniform samples from the unit cube of `dimensions`."""

    shape: tuple[int, int]
    dimensions: int

    def samples(self, seed: int = 0) -> Floats:
        # A stream of its own, or the first weights would repeat the first samples.
        return generator(seed, 0, 0).random((_SAMPLES, self.dimensions), np.float32)


DEMOS = {
    "mesh": Demo((16, 16), 2),  # a net unfolds over the unit square
    "colours": Demo((32, 32), 3),  # red, green and blue from 0 to 1 sort themselves
}


def demo_steps(name: str, schedule: str = "exponential", seed: int = 0) -> Iterator[Step]:
    """The random start, then the state after each epoch. An epoch trains when it is asked for."""
    check_choice("demo", name, DEMOS)
    demo = DEMOS[name]
    som = SOM(
        demo.shape,
        algorithm="online",
        schedule=schedule,
        samples_per_epoch=_SAMPLES_PER_EPOCH,
        seed=seed,
    )
    return som.steps(demo.samples(seed))
