"""Search by vector on one thread, beside FAISS: `python -m benchmarks.search [COUNT...]`.

Queries are asked one at a time, as users ask them. IVF gets its best number of lists and the
fewest probes that reach our recall.
"""

import sys

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.crops import CACHE, crop_descriptors
from benchmarks.timing import best
from fixtures.generated import map_of_vectors
from imgsom.library.maps.nearest import nearest
from imgsom.library.maps.probe import probe

K = 10
QUERIES = 1000


def recall(found, truth):
    return np.mean([len(set(a) & set(b)) / K for a, b in zip(found, truth, strict=True)])


def microseconds(search, queries):
    return best(lambda: [search(query) for query in queries]) / len(queries) * 1e6


def inverted_file(vectors, lists):
    path = CACHE / f"ivf-{len(vectors)}-{lists}.faiss"
    if not path.exists():
        index = faiss.index_factory(vectors.shape[1], f"IVF{lists},Flat")
        index.cp.niter, index.cp.max_points_per_centroid = 10, 64
        index.train(vectors)
        index.add(vectors)
        faiss.write_index(index, str(path))
    return faiss.read_index(str(path))


def compare(count):
    vectors = np.asarray(crop_descriptors(count))
    queries = np.array(crop_descriptors(QUERIES, seed=1))
    photo_map = map_of_vectors(CACHE / f"search-{count}", vectors)
    flat = faiss.IndexFlatL2(vectors.shape[1])
    flat.add(vectors)

    def ours(query):
        return nearest(photo_map, query, K).contents - 1

    noise = np.random.default_rng(0).normal(size=(200, vectors.shape[1]))
    noise = (noise * queries.std(axis=0) + queries.mean(axis=0)).astype(np.float32)
    truth = flat.search(queries, K)[1]
    our_recall = recall(map(ours, queries), truth)
    unlike = recall(map(ours, noise), flat.search(noise, K)[1])
    rows = [("imgsom", our_recall, ours, queries)]
    rows.append(("FAISS flat", 1, lambda query: flat.search(query[None], K), queries[:40]))
    for lists in (round(factor * count**0.5) for factor in (2, 4, 8)):
        index = inverted_file(vectors, lists)
        while (reached := recall(index.search(queries, K)[1], truth)) < our_recall:
            index.nprobe += 1 + index.nprobe // 8
        name = f"FAISS IVF, {index.nprobe} of {lists} lists"
        rows.append((name, reached, lambda query, i=index: i.search(query[None], K), queries))

    print(f"\n{count:,} vectors; imgsom's recall@10 for noise as queries: {unlike:.4f}")
    with threadpool_limits(1):
        times = [microseconds(search, asked) for _, _, search, asked in rows]
    for (name, reached, _, _), taken in zip(rows, times, strict=True):
        print(f"{name:32} recall {reached:.4f} {taken:9.0f} us {taken / times[0]:7.2f}x imgsom")


if __name__ == "__main__":
    probe.compile()
    for count in map(int, sys.argv[1:] or (100_000, 1_000_000)):
        compare(count)
