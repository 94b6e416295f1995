"""A small SOM in training, for the Learn page."""

from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from imgsom.server.http.lanes import DRAWING
from imgsom.server.http.replies import Json
from imgsom.som.demos import demo_steps

router = APIRouter(prefix="/api/learn", tags=["learn"])


@dataclass(frozen=True)
class Frame:
    epoch: int
    epochs: int
    rate: float
    radius: float
    weights: list[list[list[float]]]
    """Rows, columns, and each unit's vector."""


@router.get("/{demo}", response_model=list[Frame])
@DRAWING
def frames(
    demo: Literal["mesh", "colours"],
    schedule: Literal["exponential", "two-phase"] = "exponential",
    seed: Annotated[int, Query(ge=0, le=2**32 - 1)] = 0,
    start: Annotated[int, Query(ge=0, le=10_000, description="The first epoch to return.")] = 0,
    count: Annotated[int, Query(ge=1, le=50)] = 20,
) -> Json:
    """Train the demonstration's map, and return its state after each of some epochs."""
    steps = islice(demo_steps(demo, schedule, seed), start, start + count)
    return Json(
        [
            step._asdict() | {"weights": step.weights.astype(float).round(3).tolist()}
            for step in steps
        ]
    )
