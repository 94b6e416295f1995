from contextlib import ExitStack, contextmanager

import pytest
from starlette.testclient import TestClient

from fixtures.serving import BEARER, TOKEN, settle, write_families
from imgsom.server.app import create_app
from imgsom.server.http.guard import Access
from imgsom.server.service import Service


@contextmanager
def served(library, *folders):
    with Service(library, folders, watch=False) as service:
        app = create_app(service, Access(TOKEN))
        with TestClient(app, "http://localhost:8765", headers=BEARER) as client:
            settle(client)
            yield client


@pytest.fixture
def serve(tmp_path):
    """`serve(folder)` gives a client of a new library, once the folder is indexed."""
    with ExitStack() as stack:

        def start(folder=None):
            folders = [folder] if folder else []
            return stack.enter_context(served(tmp_path / "library", *folders))

        yield start


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    """Of a library with the families of photos. Tests leave it as it is."""
    home = tmp_path_factory.mktemp("served")
    with served(home / "library", write_families(home / "photos")) as client:
        yield client
