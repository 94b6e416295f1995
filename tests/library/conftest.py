import pytest

import imgsom
from imgsom.library.indexing import run as indexing
from imgsom.library.indexing.read import New


@pytest.fixture
def library(tmp_path):
    with imgsom.Library(tmp_path / "library", workers=1) as opened:
        yield opened


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    return folder


@pytest.fixture
def reads(monkeypatch):
    """For every file that the workers read, whether they decoded it."""
    decoded = []
    run_batches = indexing.run_batches

    def watched(*arguments, **options):
        for outcome in run_batches(*arguments, **options):
            decoded.append(isinstance(outcome, New))
            yield outcome

    monkeypatch.setattr(indexing, "run_batches", watched)
    return decoded
