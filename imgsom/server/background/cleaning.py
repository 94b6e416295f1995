"""The redundant list as it was last checked, and the jobs that act on it."""

import secrets
from typing import Literal, NamedTuple

from starlette.exceptions import HTTPException

from imgsom.library import Library, Moved, Redundant


class Checked(NamedTuple):
    key: str
    revisions: tuple[int, int]
    redundant: Redundant


class Cleaning:
    def __init__(self, library: Library) -> None:
        self._library = library
        self.checked: Checked | None = None
        self.last: tuple[Literal["set-aside", "put-back"], Moved] | None = None

    def check(self) -> None:
        self.checked = Checked(secrets.token_hex(8), self._revisions(), self._library.redundant())

    def is_current(self, checked: Checked) -> bool:
        return checked.revisions == self._revisions()

    def shown(self, key: str) -> Redundant:
        """The list of that key, if neither the photos nor the decisions have changed since."""
        checked = self.checked
        if checked is None or checked.key != key or not self.is_current(checked):
            raise HTTPException(409, "the list has changed; look at it again")
        return checked.redundant

    def set_aside(self, redundant: Redundant) -> None:
        # Not for a list that is done with: its job may have been asked for twice.
        if self.checked and self.checked.redundant is redundant:
            self.checked = None
            self.last = "set-aside", self._library.set_aside(redundant)

    def put_back(self) -> None:
        self.last = "put-back", self._library.put_back()

    def _revisions(self) -> tuple[int, int]:
        return self._library.revision(), self._library.decision_revision()
