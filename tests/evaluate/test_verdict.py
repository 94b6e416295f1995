from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import permutation_test

from imgsom.evaluate.metrics import beats_chance
from imgsom.evaluate.scoring import Scored
from imgsom.evaluate.verdict import verdict


def judged(**precisions):
    return verdict(
        [
            Scored(SimpleNamespace(extractor=name, map=np.mean(own)), np.array(own, float))
            for name, own in precisions.items()
        ]
    )


@pytest.mark.parametrize(
    ("ahead", "behind"),
    [
        ([1] * 50, [1] * 50),
        ([1] * 49 + [0.5], [0.5] * 2 + [1] * 48),
        ([1] * 3, [0] * 3),
        ([0.9962] * 50, [0.9961] * 50),
    ],
    ids=["level", "within the interval", "too few queries", "too small to print"],
)
def test_no_winner_is_named_without_support(ahead, behind):
    leader, text = judged(b=ahead, a=behind, c=np.multiply(behind, 0))
    assert leader is None
    assert text.startswith("No clear lead: these queries cannot tell a")


def test_a_steady_lead_counts_although_the_scores_vary_far_more():
    scores = np.linspace(0.1, 0.9, 20)
    assert judged(a=scores - 0.05, b=scores, c=scores - 0.02) == (
        "b",
        "b has the highest mAP, clearly above c: by 0.020, with a 95% interval of 0.020 to 0.020.",
    )


def test_the_permutation_test_agrees_with_scipys_exact_one():
    differences = np.random.default_rng(0).normal(0.7, 1, (9, 40))
    exact = permutation_test(
        [differences], np.mean, permutation_type="samples", alternative="greater"
    ).pvalue
    is_sure = np.abs(exact - 0.025) > 0.006
    assert 10 < (exact < 0.025).sum() < 30
    np.testing.assert_array_equal(beats_chance(differences)[is_sure], exact[is_sure] < 0.025)
