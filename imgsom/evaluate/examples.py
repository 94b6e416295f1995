"""A few queries answered by every extractor, and the pictures that a report shows."""

from collections.abc import Container

import numpy as np

from imgsom.evaluate.results import Example, Pictures, Shown
from imgsom.evaluate.trials import Question, Trial
from imgsom.images import pack, square
from imgsom.library import Labels, Library, Query

_ANSWERS = 10
_EXAMPLES = 6
_THUMBNAIL_SIDE = 128
_MAP_SIDE = 720


class Illustrator:
    """Collects in `pictures` whatever its examples show."""

    def __init__(self, library: Library, extractors: list[str], labels: Labels) -> None:
        self.library = library
        self.extractors = extractors
        self.labels = labels
        self.pictures = Pictures({name: self._map(name) for name in extractors})

    def examples(self, trial: Trial) -> list[Example]:
        """Random questions, with different labels and edits, chosen without seeing the answers."""
        chosen: dict[int, Question] = {}
        for first in range(0, len(trial.questions), trial.per_photo):
            question = trial.questions[first + len(chosen) % trial.per_photo]
            if len(chosen) < _EXAMPLES:
                chosen.setdefault(question.label, question)
        return [self.example(one.query, one.photo.path, one.edit) for one in chosen.values()]

    def example(
        self, query: Query, path: str, edit: str | None = None, without: Container[str] = ()
    ) -> Example:
        """`path` is the query's file, or with `edit` the file that it was made from.

        without: extractors that cannot answer it.
        """
        self._keep(query, path, edit)
        label = self.labels.get(path)
        answers: dict[str, list[Shown]] = {}
        for name in (name for name in self.extractors if name not in without):
            answers[name] = []
            # Exact, since no keypoints aid that search.
            for match in self.library.similar(query, _ANSWERS, name, exact=True):
                found = self.library.query(match.id)
                self._keep(found, match.path)
                its_label = self.labels.get(match.path)
                is_right = its_label == label if label and its_label else None
                if edit:
                    is_right = found.content == self.library.query(path).content
                answers[name].append(Shown(match.path, its_label, is_right, match.distance))
        return Example(Shown(path, label), edit, answers)

    def _keep(self, query: Query, path: str, edit: str | None = None) -> None:
        if (path, edit) not in self.pictures.thumbnails:
            picture = square(self.library.picture(query), _THUMBNAIL_SIDE)
            self.pictures.thumbnails[path, edit] = pack(picture)

    def _map(self, name: str) -> bytes:
        """Each cell's most typical picture, in the grid's own arrangement."""
        photo_map = self.library.map(name)
        slots = photo_map.most_typical().reshape(photo_map.grid.shape[0], -1)
        side = int(np.clip(_MAP_SIDE // max(slots.shape), 12, _THUMBNAIL_SIDE))
        return pack(self.library.draw(slots, side))
