import threading
import time

from fixtures.serving import settle
from imgsom import ExtractorError
from imgsom.features.models.model import DOWNLOADING, Model
from tests.features.tiny_models import use_tiny_model
from tests.library.search.test_words import write


def words_once(client, is_so):
    for _ in range(1200):
        if is_so(words := client.get("/api/words").json()):
            return words
        time.sleep(0.05)
    raise AssertionError(words)


def test_no_reading_request_starts_a_download(client, no_models):
    words = client.get("/api/words").json()
    assert (words["is_on"], words["download_size"]) == (False, 1_505_041_907)
    assert client.get("/api/search/words", params={"words": "a dog"}).status_code == 409
    for name in ("siglip", "dino"):
        assert client.get("/api/images/1/similar", params={"extractor": name}).status_code == 409
        client.get("/api/map", params={"extractor": name})
    assert not no_models.exists()


def test_a_download_can_be_paused_and_tells_why_it_failed(serve, monkeypatch):
    is_cut = threading.Event()

    def prepare(self, progress):
        while not is_cut.wait(0.01):
            progress(DOWNLOADING, 5, 10)
        raise ExtractorError("cannot download it")

    monkeypatch.setattr(Model, "prepare", prepare)
    client = serve()
    client.post("/api/models/siglip")
    words_once(
        client, lambda words: words["stage"] == {"name": DOWNLOADING, "done": 5, "total": 10}
    )
    client.delete("/api/models")
    words_once(client, lambda words: words["is_paused"] and not words["stage"])
    is_cut.set()
    client.post("/api/models/siglip")
    assert words_once(client, lambda words: words["error"])["error"] == "cannot download it"


def test_photos_are_described_once_agreed_and_new_ones_follow(serve, monkeypatch, tmp_path):
    use_tiny_model(monkeypatch, tmp_path / "models")
    client = serve(write(tmp_path / "photos", range(6)))
    client.post("/api/models/siglip")
    words_once(client, lambda words: words["final"] == 6 and not words["stage"])
    write(tmp_path / "photos", [6])
    client.post("/api/rescan")
    settle(client)
    words_once(client, lambda words: words["final"] == 7)
    asked = {"words": "a dog", "k": 9}
    ids = [match["id"] for match in client.get("/api/search/words", params=asked).json()]
    assert sorted(ids) == list(range(1, 8))
    files = {"file": (tmp_path / "photos/0.png").read_bytes()}
    assert len(client.post("/api/search/words", params=asked, files=files).json()) == 6
