from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, precision_recall_curve

from imgsom.evaluate.metrics import RECALLS, intervals, judge, purity


@given(st.lists(st.booleans(), min_size=1, max_size=60).filter(any))
def test_without_ties_it_agrees_with_scikit_learn(rights):
    distances = np.arange(len(rights))
    judged = judge(distances, np.array(rights), sum(rights))
    expected = average_precision_score(rights, -distances), 1 * rights[0], sum(rights[:10]) / 10
    assert judged.measures == pytest.approx(expected)
    precision, recall, _ = precision_recall_curve(rights, -distances)
    best = [precision[:-1][recall[:-1] >= level - 1e-9].max() for level in RECALLS]
    assert judged.curve == pytest.approx(best)


@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=6))
def test_ties_score_the_mean_over_all_their_orders(results):
    # Seven results ahead, so that the tenth place can fall inside a tie.
    ahead = [(-9 + place, place % 3 == 0) for place in range(7)]
    for start in ([], ahead):
        distances, rights = map(np.array, zip(*start, *sorted(results), strict=True))
        scores = []
        for order in permutations(results):
            ranked = np.array([right for _, right in start + sorted(order, key=lambda r: r[0])])
            precisions = ranked.cumsum() / np.arange(1, len(ranked) + 1)
            scores.append((precisions[ranked].sum() / 20, ranked[0], ranked[:10].sum() / 10))
        assert judge(distances, rights, 20).measures == pytest.approx(np.mean(scores, axis=0))


def test_right_answers_that_were_not_returned_count_against_it():
    judged = judge(np.arange(3), np.array([True, False, True]), 4)
    assert judged.measures == pytest.approx([(1 + 2 / 3) / 4, 1, 0.2])
    assert judged.curve[[5, 10, 11]] == pytest.approx([1, 2 / 3, 0])
    assert not judge(np.empty(0), np.empty(0, bool), 4).measures.any()


def test_the_interval_of_a_share_is_the_textbook_one():
    [(low, high)] = intervals((np.arange(400) % 4 == 0)[:, None] * 1.0)
    margin = 1.96 * np.sqrt(0.25 * 0.75 / 400)
    assert (low, high) == pytest.approx((0.25 - margin, 0.25 + margin), abs=0.005)


def test_purity():
    assert purity(np.array([0, 0, 0, 4, 4, 7]), np.array([1, 1, 2, 1, 2, 3])) == 4 / 6
