"""The layers that every tower shares, from a safetensors checkpoint to a graph."""

from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Literal

import numpy as np
from safetensors import safe_open

from imgsom.features.base import Floats
from imgsom.features.models.graph import Graph

_HEAD_WIDTH = 64
_EPSILON = 1e-6


class Checkpoint:
    """Tensors by name, as float32. Only what is asked for is read."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with safe_open(path, "numpy") as file:
            self._shapes = {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118

    def __contains__(self, name: str) -> bool:
        return name in self._shapes

    def __getitem__(self, name: str) -> Floats:
        return self.rows(name, 0, self.length(name))

    def length(self, name: str) -> int:
        return int(self._shapes[name][0])

    def rows(self, name: str, start: int, stop: int) -> Floats:
        # Opened each time, or all that was read would stay mapped.
        with safe_open(self._path, "numpy") as file:
            return np.asarray(
                file.get_slice(name)[start : min(stop, self.length(name))], np.float32
            )

    def layer(self, name: str) -> tuple[Floats, Floats]:
        return self[f"{name}.weight"], self[f"{name}.bias"]


@dataclass(frozen=True)
class Blocks:
    """What a checkpoint calls the parts of its blocks, and which GELU they use."""

    norms: tuple[str, str]
    query_key_value: tuple[str, str, str]
    attention_output: str
    gelu: Literal["none", "tanh"]
    layer_scales: tuple[str, str] | None = None


@dataclass(frozen=True)
class Tower:
    """Adds layers to a graph. Tokens are (batch, tokens, width)."""

    graph: Graph
    weights: Checkpoint
    blocks: Blocks

    def embed_patches(self, patches: str, name: str) -> str:
        """The patches' convolution as a product, since they come cut out and flattened."""
        kernel, bias = self.weights.layer(name)
        return self.graph.linear(patches, kernel.transpose(0, 2, 3, 1).reshape(len(bias), -1), bias)

    def encode(self, x: str, name: str) -> str:
        """All the pre-norm blocks `name.0`, `name.1` and so on."""
        blocks = (f"{name}.{number}" for number in count())
        for block in takewhile(lambda block: f"{block}.mlp.fc1.bias" in self.weights, blocks):
            x = self._block(x, block)
        return x

    def norm(self, x: str, name: str) -> str:
        return self.graph("LayerNormalization", x, *self.weights.layer(name), epsilon=_EPSILON)

    def attend(self, query: str, key: str, value: str, width: int) -> str:
        return self.graph("MultiHeadAttention", query, key, value, num_heads=width // _HEAD_WIDTH)

    def mlp(self, x: str, name: str, scale: str | None = None) -> str:
        [hidden] = self.graph.large_linears(x, self.weights.layer(f"{name}.fc1"))
        hidden = self.graph("Gelu", hidden, approximate=self.blocks.gelu)
        second = self._scaled(f"{name}.fc2", scale)
        return self.graph.large_linears(hidden, second, after_gelu=True)[0]

    def for_each_picture(self, token: Floats, x: str) -> str:
        """A learned token (width,) as (batch, 1, width), with the batch of `x`."""
        shape = self.graph("Concat", self.graph("Shape", x, end=1), [1, len(token)], axis=0)
        return self.graph("Expand", token, shape)

    def _block(self, x: str, block: str) -> str:
        graph, names = self.graph, self.blocks
        first, second = [f"{block}.{name}" for name in names.layer_scales or ()] or (None, None)
        projections = [self.weights.layer(f"{block}.{name}") for name in names.query_key_value]
        normed = self.norm(x, f"{block}.{names.norms[0]}")
        query, key, value = graph.large_linears(normed, *projections)
        weight, bias = self._scaled(f"{block}.{names.attention_output}", first)
        [attended] = graph.large_linears(self.attend(query, key, value, len(bias)), (weight, bias))
        x = graph("Add", x, attended)
        normed = self.norm(x, f"{block}.{names.norms[1]}")
        return graph("Add", x, self.mlp(normed, f"{block}.mlp", second))

    def _scaled(self, layer: str, scale: str | None) -> tuple[Floats, Floats]:
        weight, bias = self.weights.layer(layer)
        if scale is None:
            return weight, bias
        return weight * self.weights[scale][:, None], bias * self.weights[scale]
