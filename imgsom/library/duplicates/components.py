"""What belongs together, by way of pairs or of groups that overlap."""

import numpy as np

from imgsom.library.storage.database import Ids


def components(count: int, pairs: Ids) -> Ids:
    """For each of `count` nodes, the number of the group that `pairs` (m, 2) join it to."""
    # Here, or every command would start an eighth of a second later.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def linked(contents: Ids, groups: list[list[int]]) -> Ids:
    """A number for each of `contents`, which equal ones share, and those of each group."""
    pairs = [(group[0], other) for group in groups for other in group[1:]]
    ends = np.concatenate([contents, np.array(pairs, np.int64).ravel()])
    known, nodes = np.unique(ends, return_inverse=True)
    return components(len(known), nodes[len(contents) :].reshape(-1, 2))[nodes[: len(contents)]]
