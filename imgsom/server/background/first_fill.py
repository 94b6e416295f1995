"""The first filling of a library, which is mapped piece by piece so that it can be browsed."""

from imgsom.library import Library

_MOST_UNSEEN = 0.03


class FirstFill:
    """A map learned from the first pieces suits the last ones less, so it is trained once more."""

    def __init__(self, library: Library) -> None:
        self.is_under_way = False
        self._library = library

    def before_a_piece(self) -> None:
        self.is_under_way = self.is_under_way or not self._library.mapped()

    def finish(self) -> None:
        was_under_way, self.is_under_way = self.is_under_way, False
        if was_under_way and len(self._library):
            photo_map = self._library.map()
            if len(photo_map) > (1 + _MOST_UNSEEN) * photo_map.training.pictures:
                self._library.train(**photo_map.training.chosen)
