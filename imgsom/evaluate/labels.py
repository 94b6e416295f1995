"""The library's reader of labels, under the names that `compare` uses."""

from collections.abc import Sequence

from imgsom.library import Labels as Labels
from imgsom.library import LabelsFile as LabelsFile
from imgsom.library import read_subfolders


def labels_from_subfolders(paths: Sequence[str]) -> Labels:
    return read_subfolders(paths).labels
