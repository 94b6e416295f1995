"""What became of each file of an upload, over all its requests, cut short or repeated."""

from dataclasses import dataclass, field

from imgsom.library import Filter, Library, Received
from imgsom.server.background.jobs import Job


@dataclass(frozen=True)
class Refused:
    name: str
    reason: str


@dataclass(frozen=True)
class Report:
    settled: bool
    """Whether nothing is being received, and all that was saved is indexed."""
    added: list[str]
    already: list[str]
    """That name with those bytes was among the uploads before."""
    skipped: list[Refused]
    ignored: list[str]
    elsewhere: list[int]
    """The added photos whose bytes the library also has in a file from outside this upload."""


@dataclass
class Upload:
    receiving: int = 0
    job: Job | None = None
    """The last one to index it."""
    is_new: dict[tuple[str, str], bool] = field(default_factory=dict)
    """Of each saved file, by name and path, as two files may have one name."""
    refused: dict[str, str] = field(default_factory=dict)
    ignored: dict[str, None] = field(default_factory=dict)

    def note(self, name: str, received: Received) -> None:
        """A file that this upload added stays added when a repeated request brings it again."""
        key = name, received.path
        self.is_new[key] = received.is_new or self.is_new.get(key, False)

    def report(self, library: Library) -> Report:
        is_settled = not self.receiving and (self.job is None or self.job.outcome.done())
        unreadable = dict(library.skipped()) if is_settled and self.is_new else {}
        skipped = [Refused(*refusal) for refusal in self.refused.copy().items()]
        added, already, new_paths = [], [], set()
        for (name, path), is_new in self.is_new.copy().items():
            if path in unreadable:
                skipped.append(Refused(name, unreadable[path]))
            elif is_new:
                added.append(name)
                new_paths.add(path)
            else:
                already.append(name)
        elsewhere = _kept_elsewhere(library, new_paths) if is_settled and new_paths else []
        return Report(is_settled, added, already, skipped, list(self.ignored.copy()), elsewhere)


def _kept_elsewhere(library: Library, paths: set[str]) -> list[int]:
    uploads = library.photos(Filter(folder=str(library.uploads)))
    return [
        photo.id
        for photo in uploads
        if photo.path in paths and any(twin.path not in paths for twin in library.twins(photo))
    ]
