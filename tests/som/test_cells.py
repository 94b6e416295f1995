import numpy as np

from imgsom.som.cells import category_colours, commonest


def test_the_commonest_label_wins_and_the_lower_one_a_tie():
    winners, votes = commonest(np.array([0, 0, 0, 2, 2]), np.array([1, 4, 4, 3, 2]), 4)
    assert (winners.tolist(), votes.tolist()) == ([4, -1, 2, -1], [2, 0, 1, 0])


def test_colours_differ_and_keep_their_places():
    many = category_colours(1000)
    assert many.shape == (1000, 3)
    assert len(np.unique(many[:300], axis=0)) == 300
    np.testing.assert_array_equal(category_colours(5), many[:5])
