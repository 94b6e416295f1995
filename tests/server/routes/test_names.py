from fixtures.serving import arranged, until, write_families
from imgsom import Library
from tests.library.maps.subjects import describe, use_axes


def test_names_follow_the_coverage_and_are_kept(serve, tmp_path, monkeypatch):
    use_axes(monkeypatch)
    client = serve(write_families(tmp_path / "photos"))
    version, library = arranged(client)["version"], client.app.state.service.library

    def ask():
        return client.get("/api/map/names").json()

    def texts():
        return {name["text"] for name in ask()["names"]}

    assert ask() == {"version": None, "names": [], "final": True}
    describe(library, [photo for photo in library.photos() if "red-" not in photo.path])
    assert "roses" not in until(texts)
    describe(library, library.photos())
    until(lambda: "roses" in texts())

    monkeypatch.delattr(Library, "names")
    assert ask()["version"] == version
    assert client.get("/api/map/names?extractor=none").is_client_error
