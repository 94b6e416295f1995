import os

import pytest

from imgsom import Library
from imgsom.cli import main
from tests.copies.scenes import photo


class Shelf:
    """A folder of photos and its library."""

    def __init__(self, root, library):
        self.root, self.library, self.clock = root, library, 1e9

    def path(self, name):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return str(path)

    def save(self, name, scene="coffee", shrink=1, **options):
        """Each file is newer than the one before."""
        photo(scene).reduce(shrink).save(path := self.path(name), "JPEG", **options)
        self.clock += 10
        os.utime(path, (self.clock, self.clock))
        return path

    def index(self):
        self.library.index(self.root, extractor="grey")
        return self.library

    def review(self, kind):
        [review] = [review for review in self.library.reviews() if review.kind == kind]
        return review

    def write(self, name, data=b"rating: 5"):
        with open(path := self.path(name), "wb") as file:
            file.write(data)
        return path

    def confirm(self, kind, *paths, **options):
        review = self.review(kind)
        ids = {member.photo.path: member.photo.id for member in review.members}
        keep = [ids[path] for path in paths] or None
        return self.library.decide(review, "confirmed", keep=keep, **options)

    def listed(self, **options):
        return sorted(self.library.redundant(**options).paths)

    def on_disk(self):
        """Every file with its bytes, and every folder."""
        return {path: path.is_file() and path.read_bytes() for path in self.root.rglob("*")}

    def clear(self):
        library = self.library
        for root in library.roots():
            library.remove(root)
        library.delete_uploads(library.uploads)
        library._context.catalogue.database.script("DELETE FROM verdicts; DELETE FROM set_aside")

    def run(self, *arguments):
        return main(["duplicates", "--library", str(self.library.folder), *arguments])


@pytest.fixture(scope="module")
def module_library(tmp_path_factory):
    # One for all tests, which saves starting a worker for each.
    with Library(tmp_path_factory.mktemp("library"), workers=1) as library:
        yield library


@pytest.fixture
def shelf(tmp_path, module_library):
    shelf = Shelf(tmp_path.resolve() / "photos", module_library)
    yield shelf
    shelf.clear()
