from imgsom.evaluate.classes import confusion_matrix

TABLE = {"cat": {"cat": 9, "dog": 1}, "fox": {"fox": 5, "wolf": 4, "cat": 1}, "wolf": {"fox": 2}}


def test_a_label_that_only_answered_has_its_column():
    labels, rows, is_whole = confusion_matrix(TABLE, 4)
    assert (labels, is_whole) == (["cat", "dog", "fox", "wolf"], True)
    assert rows == [[9, 1, 0, 0], [0, 0, 0, 0], [1, 0, 5, 4], [0, 0, 2, 0]]


def test_a_large_table_keeps_the_most_confused_labels_and_sums_the_rest():
    assert confusion_matrix(TABLE, 2) == (["fox", "wolf"], [[5, 4, 1], [2, 0, 0]], False)
