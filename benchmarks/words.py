"""Search by words: siglip's cost beside a ViT-B/32, and its accuracy beside its own float32.

    python -m benchmarks.words speed    on one core
    python -m benchmarks.words scores   vectors are cached, so an interrupted run goes on

IMGSOM_TEST_DATA names the folder of the sets. The first run downloads the model.
"""

import argparse
import hashlib
import subprocess
import sys
import tempfile
import tomllib
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from onnx import TensorProto

import imgsom
from benchmarks.crops import CACHE, shared_data
from benchmarks.timing import timed
from imgsom.features import get_extractor
from imgsom.features.models.graph import Graph
from imgsom.features.models.runtime import Network, patches_of
from imgsom.features.models.transformer import Blocks, Tower
from imgsom.features.resizing import resized
from imgsom.images import pack, unpack

LABELS = tomllib.loads(Path(__file__).with_name("words_labels.toml").read_text("utf-8"))
SIGLIP = get_extractor("siglip")
SHORTLIST = 10
FIRST_QUERY = """
import time, psutil, imgsom.features
extractor = imgsom.features.get_extractor("siglip")
memory, start = psutil.Process().memory_info, time.perf_counter()
before = memory().rss
extractor.extract_texts(["dog on a beach"])
print(f"first query: {time.perf_counter() - start:.2f} s, {(memory().rss - before) / 1e6:.0f} MB")
import numpy
extractor.extract_batch([numpy.zeros((9, 9, 3), "uint8")] * 8)
print(f"with the image tower: {(memory().rss - before) / 1e6:.0f} MB")
"""


def stored_pictures(paths):
    return [unpack(pack(imgsom.load_image(path))) for path in paths]


class RandomWeights:
    """Stands in for the checkpoint of a ViT-B/32."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def __contains__(self, name):
        return int(name.split(".")[1]) < 12

    def layer(self, name):
        shapes = {"patches": (768, 3, 32, 32), "fc1": (3072, 768), "fc2": (768, 3072)}
        shapes |= {"norm": (768,), "projection": (512, 768)}
        shape = shapes.get(name.rpartition(".")[2], (768, 768))
        return self.rng.standard_normal(shape, np.float32) / 50, np.zeros(shape[0], np.float32)


def vit_b32(folder):
    """The shape of rclip's model, with the same fused attention as ours."""
    graph, weights = Graph(folder / "b32.onnx", quantized=False), RandomWeights()
    tower = Tower(graph, weights, Blocks(("norm", "norm"), ("q", "k", "v"), "out", "none"))
    x = tower.embed_patches("patches", "patches")
    x = graph("Concat", tower.for_each_picture(np.ones(768, np.float32), x), x, axis=1)
    x = tower.norm(graph("Gather", tower.encode(x, "blocks"), 0, axis=1), "norm")
    graph.save({"patches": TensorProto.FLOAT}, graph.linear(x, *weights.layer("projection")))

    def inputs(pictures):
        squares = np.array([resized(picture, (256, 256)) for picture in pictures])
        return {"patches": patches_of(squares, 32) / np.float32(255)}

    return partial(Network(folder / "b32.onnx").vectors, inputs=inputs)


def in_float32():
    return partial(Network(SIGLIP.model.prepare() / "image.onnx").vectors, inputs=SIGLIP.inputs)


def speed():
    cv2.setNumThreads(1)
    pictures = stored_pictures(sorted((shared_data() / "wang").glob("*/*"))[::125])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        peer = vit_b32(Path(scratch))
        calls = {
            "ViT-B/32, one at a time": partial(peer, pictures),
            "ViT-B/32, eight at a time": partial(peer, pictures, batch=8),
            "siglip, coarse": partial(SIGLIP.coarse.extract_batch, pictures),
            "siglip": partial(SIGLIP.extract_batch, pictures),
            "siglip in float32": partial(in_float32(), pictures),
            "a query": lambda: [SIGLIP.extract_texts(["dog on a beach"]) for _ in pictures],
        }
        best = dict.fromkeys(calls, np.inf)
        for _ in range(4):  # in turns, so that all meet the same load
            for name, call in calls.items():
                best[name] = min(best[name], timed(call)[0] / len(pictures))
    peers = min(seconds for name, seconds in best.items() if name.startswith("ViT"))
    for name, seconds in best.items():
        print(f"{name:26} {seconds * 1e3:6.1f} ms {seconds / peers:5.2f}", flush=True)
    subprocess.run([sys.executable, "-c", FIRST_QUERY], check=True)


def cached_vectors(describe, paths):
    """Keyed by the vector of a probe, so that another model or processor starts afresh."""
    probe = describe(stored_pictures(paths[:1])).tobytes()
    parts = []
    for start in range(0, len(paths), 50):
        some = paths[start : start + 50]
        file = CACHE / "words" / f"{hashlib.sha256(probe + repr(some).encode()).hexdigest()}.npy"
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            np.save(file, describe(stored_pictures(some)))
        parts.append(np.load(file))
    return np.concatenate(parts)


def hits(similarities, right):
    """(queries, rank): whether each answer is right."""
    return np.take_along_axis(right, np.argsort(-similarities, axis=1), axis=1)


def mean_average_precision(found):
    ranks = [np.flatnonzero(row) + 1 for row in found]
    return np.mean([(np.arange(1, len(places) + 1) / places).mean() for places in ranks])


def print_task(title, similarities, right):
    """`similarities` has a (queries, answers) matrix for each pass."""
    expected = hits(similarities["float32"], right)
    print(f"\n{title:50}  first   kept  in ten  share")
    for name, matrix in similarities.items():
        found = hits(matrix, right)
        recall, full = (
            (one[:, :10].sum(1) / right.sum(1).clip(max=10)) for one in (found, expected)
        )
        kept = found[expected[:, 0], 0].mean()
        figures = found[:, 0].mean(), kept, recall.mean(), recall.mean() / full.mean()
        print(f"  {name:48}", *(f"{figure:6.3f}" for figure in figures))


def refined(similarities):
    """As with `refine=True`: the coarse pass's first ten have final vectors, the rest not."""
    coarse = similarities["coarse"]
    listed = coarse >= np.sort(coarse, axis=1)[:, [-SHORTLIST]]
    mixed = np.where(listed, similarities["final"], coarse)
    return similarities | {"coarse, first ten refined": mixed}


def scores():
    scenes = sorted((shared_data() / "holidays").iterdir())
    photos = {
        "holidays": [min(scene.iterdir()) for scene in scenes],
        "flowers17": sorted((shared_data() / "flowers17").glob("*/*"))[::4],
        "wang": sorted((shared_data() / "wang").glob("*/*"))[::10],
    }
    passes = {
        "float32": in_float32(),
        "final": SIGLIP.extract_batch,
        "coarse": SIGLIP.coarse.extract_batch,
    }
    vectors = {
        name: {one: cached_vectors(describe, paths) for one, describe in passes.items()}
        for name, paths in photos.items()
    }

    def similarities(texts, name):
        queries = SIGLIP.extract_texts(list(texts))
        return {one: queries @ made.T for one, made in vectors[name].items()}

    numbers = np.array([int(scene.name) for scene in scenes])
    described = np.array([int(scene) for scene in LABELS["descriptions"]])[:, None] == numbers
    by_description = similarities(LABELS["descriptions"].values(), "holidays")
    print_task("holidays: a photo by its description", refined(by_description), described)
    classes = np.arange(17)[:, None] == [int(path.parent.name[1:]) for path in photos["flowers17"]]
    by_name = similarities(LABELS["flowers"], "flowers17")
    print_task("flowers17: photos by name", by_name, classes)
    print_task("flowers17: a photo's name", {k: v.T for k, v in by_name.items()}, classes.T)

    print("\nholidays by single words, mAP of the final vectors")
    words = list(LABELS["words"])
    shown = np.array([np.isin(numbers, scenes) for scenes in LABELS["words"].values()])
    wordings = {"bare": words, "a photo of a ...": [f"a photo of a {word}." for word in words]}
    for name, texts in (wordings | {"English": words[:20]} | LABELS["languages"]).items():
        found = hits(similarities(texts, "holidays")["final"], shown[: len(texts)])
        print(f"  {name:18} {len(texts):3} words {mean_average_precision(found):6.3f}")

    print(f"\nShare of queries that reach {SIGLIP.least_similarity}", *passes)
    subjects = sorted({path.parent.name for path in photos["wang"]})
    for title, found in {
        "holidays, descriptions": by_description,
        "holidays, words": similarities(words, "holidays"),
        "flowers17, names": by_name,
        "wang, folders' names": similarities(subjects, "wang"),
        "holidays, absent things": similarities(LABELS["absent"], "holidays"),
        "flowers17, absent things": similarities(LABELS["absent"], "flowers17"),
    }.items():
        shares = [(one.max(axis=1) >= SIGLIP.least_similarity).mean() for one in found.values()]
        print(f"  {title:30}", *(f"{share:6.2f}" for share in shares))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("scores", "speed"))
    {"scores": scores, "speed": speed}[parser.parse_args().what]()
