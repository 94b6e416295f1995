"""Each model's checkpoint as the files that its extractor runs."""

import math
import shutil
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from onnx import TensorProto
from sentencepiece import SentencePieceProcessor

from imgsom.features.models.graph import Graph
from imgsom.features.models.transformer import Blocks, Checkpoint, Tower

Steps = list[Callable[[], object]]

_DINO = Blocks(
    ("norm1", "norm2"),
    ("attention.attention.query", "attention.attention.key", "attention.attention.value"),
    "attention.output.dense",
    gelu="none",
    layer_scales=("layer_scale1.lambda1", "layer_scale2.lambda1"),
)
_SIGLIP = Blocks(
    ("layer_norm1", "layer_norm2"),
    ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "self_attn.out_proj",
    gelu="tanh",
)
_TOKENS = "text_model.embeddings.token_embedding.weight"
_TOKENS_AT_ONCE = 8192


def dino(sources: Mapping[str, Path], folder: Path, *, grid: int) -> Steps:
    """For pictures of `grid` x `grid` patches."""
    weights = Checkpoint(sources["model.safetensors"])
    tower = Tower(Graph(folder / "image.onnx", quantized=False), weights, _DINO)
    return [partial(_dino_image, tower, grid)]


def siglip(sources: Mapping[str, Path], folder: Path) -> Steps:
    weights = Checkpoint(sources["model.safetensors"])

    def tower(name: str, *, quantized: bool) -> Tower:
        return Tower(Graph(folder / name, quantized=quantized), weights, _SIGLIP)

    return [
        partial(_siglip_tokens, weights, sources["tokenizer.model"], folder),
        partial(_siglip_text, tower("text-int8.onnx", quantized=True)),
        partial(siglip_image, tower("image-int8.onnx", quantized=True)),
        partial(siglip_image, tower("image.onnx", quantized=False)),
    ]


def _dino_image(tower: Tower, grid: int) -> None:
    """`patches` (batch, grid * grid, pixels) to the class token (batch, width)."""
    graph, weights = tower.graph, tower.weights
    [positions] = weights["embeddings.position_embeddings"]
    side = math.isqrt(len(positions) - 1)
    planes = positions[1:].T.reshape(-1, side, side)
    shrunk = np.array([cv2.resize(p, (grid, grid), interpolation=cv2.INTER_CUBIC) for p in planes])
    x = tower.embed_patches("patches", "embeddings.patch_embeddings.projection")
    x = graph("Add", x, shrunk.reshape(len(planes), -1).T)
    first = tower.for_each_picture(weights["embeddings.cls_token"].ravel() + positions[0], x)
    x = tower.encode(graph("Concat", first, x, axis=1), "encoder.layer")
    pooled = tower.norm(graph("Gather", x, 0, axis=1), "layernorm")
    graph.save({"patches": TensorProto.FLOAT}, pooled)


def siglip_image(tower: Tower) -> None:
    """`patches` (batch, n, pixels) at the flat `places` (n,) of the grid, to (batch, width)."""
    graph, weights, head = tower.graph, tower.weights, "vision_model.head"
    x = tower.embed_patches("patches", "vision_model.embeddings.patch_embedding")
    positions = weights["vision_model.embeddings.position_embedding.weight"]
    x = graph("Add", x, graph("Gather", positions, "places"))
    x = tower.norm(tower.encode(x, "vision_model.encoder.layers"), "vision_model.post_layernorm")

    # One learned query attends to all tokens.
    matrices = np.split(weights[f"{head}.attention.in_proj_weight"], 3)
    biases = np.split(weights[f"{head}.attention.in_proj_bias"], 3)
    query = matrices[0] @ weights[f"{head}.probe"].ravel() + biases[0]
    key, value = graph.large_linears(x, *zip(matrices[1:], biases[1:], strict=True))
    x = tower.attend(tower.for_each_picture(query, x), key, value, len(query))
    x = graph.linear(x, *weights.layer(f"{head}.attention.out_proj"))
    x = graph("Add", x, tower.mlp(tower.norm(x, f"{head}.layernorm"), f"{head}.mlp"))
    inputs = {"patches": TensorProto.FLOAT, "places": TensorProto.INT64}
    graph.save(inputs, graph("Squeeze", x, [1]))


def _siglip_text(tower: Tower) -> None:
    """`tokens` (batch, 64, width), as rows of the token table, to (batch, width)."""
    graph, weights = tower.graph, tower.weights
    x = graph("Add", "tokens", weights["text_model.embeddings.position_embedding.weight"])
    x = tower.encode(x, "text_model.encoder.layers")
    last = tower.norm(graph("Gather", x, -1, axis=1), "text_model.final_layer_norm")
    graph.save({"tokens": TensorProto.FLOAT}, graph.linear(last, *weights.layer("text_model.head")))


def _siglip_tokens(weights: Checkpoint, tokenizer: Path, folder: Path) -> None:
    """The tokenizer, and its table as a float16 array that is mapped and never loaded."""
    shape = weights.length(_TOKENS), weights.rows(_TOKENS, 0, 1).shape[1]
    if SentencePieceProcessor(model_proto=tokenizer.read_bytes()).vocab_size() != shape[0]:
        raise ValueError("the tokenizer belongs to another model")
    shutil.copyfile(tokenizer, folder / "tokenizer.model")
    with (folder / "tokens.npy").open("wb") as file:
        header = {"descr": "<f2", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for start in range(0, shape[0], _TOKENS_AT_ONCE):
            file.write(weights.rows(_TOKENS, start, start + _TOKENS_AT_ONCE).astype("<f2").data)
