"""The library's reader of labels, under the names that `compare` uses."""

from collections.abc import Sequence

from imgsom.library.datasets.label_folders import Labels as Labels
from imgsom.library.datasets.label_folders import read_subfolders
from imgsom.library.datasets.label_table import LabelsFile as LabelsFile


def labels_from_subfolders(paths: Sequence[str]) -> Labels:
    return read_subfolders(paths).labels
