"""Models of the real shapes but tiny, with random weights, so that tests download nothing.

Like pictures get like vectors. Words get steady vectors that mean nothing.
"""

import io
from functools import cache

import numpy as np
from safetensors.numpy import save
from sentencepiece import SentencePieceTrainer

from imgsom.features import get_extractor
from imgsom.features.models.model import CACHE_VARIABLE

WIDTH = 64
_LAYERS = 2
_VOCABULARY = 280


def use_tiny_model(monkeypatch, folder, name="siglip"):
    """Make the extractor `name` tiny, in this process and those that it starts.

    The checkpoint goes to `folder`/`name`, which is returned, and is converted on first use into
    `folder`/cache.
    """
    source = folder / name
    source.mkdir(parents=True)
    for file, data in tiny_files(name).items():
        (source / file).write_bytes(data)
    monkeypatch.setenv(get_extractor(name).model.variable, str(source))
    monkeypatch.setenv(CACHE_VARIABLE, str(folder / "cache"))
    return source


@cache
def tiny_files(name):
    """The bytes of each file that the hub has for `siglip` or `dino`."""
    if name == "dino":
        return {"model.safetensors": _random(_dino_shapes())}
    return {"model.safetensors": _random(_siglip_shapes()), "tokenizer.model": _tokenizer()}


def _random(shapes):
    rng = np.random.default_rng(0)
    tensors = {}
    for name, shape in shapes.items():
        noise = rng.standard_normal(shape, np.float32)
        if len(shape) > 1:
            tensors[name] = noise / np.float32(np.prod(shape[1:]) ** 0.5)
        else:
            tensors[name] = noise / 50 + (not name.endswith("bias"))
    return save(tensors)


def _layers(prefix, *, norms=(), squares=(), mlp=False):
    shapes = dict.fromkeys(norms, (WIDTH,)) | dict.fromkeys(squares, (WIDTH, WIDTH))
    if mlp:
        shapes |= {"mlp.fc1": (2 * WIDTH, WIDTH), "mlp.fc2": (WIDTH, 2 * WIDTH)}
    weights = {f"{prefix}{name}.weight": shape for name, shape in shapes.items()}
    return weights | {f"{prefix}{name}.bias": shape[:1] for name, shape in shapes.items()}


def _siglip_shapes():
    shapes = {
        "text_model.embeddings.token_embedding.weight": (_VOCABULARY, WIDTH),
        "text_model.embeddings.position_embedding.weight": (64, WIDTH),
        **_layers("text_model.", norms=["final_layer_norm"], squares=["head"]),
        "vision_model.embeddings.patch_embedding.weight": (WIDTH, 3, 16, 16),
        "vision_model.embeddings.patch_embedding.bias": (WIDTH,),
        "vision_model.embeddings.position_embedding.weight": (196, WIDTH),
        "vision_model.head.probe": (1, 1, WIDTH),
        "vision_model.head.attention.in_proj_weight": (3 * WIDTH, WIDTH),
        "vision_model.head.attention.in_proj_bias": (3 * WIDTH,),
        **_layers("vision_model.", norms=["post_layernorm", "head.layernorm"]),
        **_layers("vision_model.head.", squares=["attention.out_proj"], mlp=True),
    }
    squares = [f"self_attn.{name}_proj" for name in ("q", "k", "v", "out")]
    for tower in ("text", "vision"):
        for layer in range(_LAYERS):
            prefix = f"{tower}_model.encoder.layers.{layer}."
            shapes |= _layers(prefix, norms=["layer_norm1", "layer_norm2"], mlp=True)
            shapes |= _layers(prefix, squares=squares)
    return shapes


def _dino_shapes():
    shapes = {
        "embeddings.cls_token": (1, 1, WIDTH),
        "embeddings.position_embeddings": (1, 1 + 37 * 37, WIDTH),
        "embeddings.patch_embeddings.projection.weight": (WIDTH, 3, 14, 14),
        "embeddings.patch_embeddings.projection.bias": (WIDTH,),
        **_layers("", norms=["layernorm"]),
    }
    squares = [f"attention.attention.{name}" for name in ("query", "key", "value")]
    for layer in range(_LAYERS):
        prefix = f"encoder.layer.{layer}."
        shapes |= _layers(prefix, norms=["norm1", "norm2"], mlp=True)
        shapes |= _layers(prefix, squares=[*squares, "attention.output.dense"])
        shapes |= {f"{prefix}layer_scale{number}.lambda1": (WIDTH,) for number in (1, 2)}
    return shapes


def _tokenizer():
    written = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(["a dog on the beach", "red flowers at night"]),
        model_writer=written,
        model_type="bpe",
        vocab_size=_VOCABULARY,
        byte_fallback=True,
        pad_id=0,
        eos_id=1,
        bos_id=2,
        unk_id=3,
        num_threads=1,
        minloglevel=2,
    )
    return written.getvalue()
