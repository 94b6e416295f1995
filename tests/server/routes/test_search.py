import io
from dataclasses import asdict

import pytest
from PIL import Image

import imgsom
from fixtures.serving import BLUE, SAND, family_of, painted, photos_of


def families(reply):
    assert reply.status_code == 200, reply.text
    return {family_of(match["path"]) for match in reply.json()}


@pytest.mark.parametrize("options", [{}, {"rings": 0}, {"exact": True}, {"extractor": "rgb"}])
def test_matches_are_those_of_the_python_interface(client, options):
    photo = photos_of(client)["beach-03.jpg"]
    by_id = client.get(f"/api/images/{photo['id']}/similar", params={"k": 7, **options}).json()
    outside = painted("green", 99)
    by_file = client.post("/api/search", params=options, files={"file": outside}).json()
    with imgsom.Library(client.app.state.service.library.folder) as library:
        assert by_id == [asdict(match) for match in library.similar(photo["path"], 7, **options)]
        assert by_file == [asdict(m) for m in library.similar(io.BytesIO(outside), **options)]
    assert by_id and by_file
    assert client.get("/api/status").json()["photos"] == 60


def test_a_region_finds_what_is_in_it(client):
    beach = photos_of(client)["beach-00.jpg"]["id"]
    assert families(client.get(f"/api/images/{beach}/similar?k=5")) == {"beach"}
    assert families(client.get(f"/api/images/{beach}/similar?k=5&region=0,0,1,.4")) == {"blue"}


def test_colours_find_their_photos(client):
    assert families(client.get("/api/search/colours", params={"colour": "#d22"})) == {"red"}
    both = {"colour": ["#2f6fde:50", "#d4bb90:50"], "k": 24}
    assert families(client.get("/api/search/colours", params=both)) == {"beach", "upended"}


def test_a_sketch_tells_layouts_apart(client):
    sketch, file = Image.new("RGBA", (90, 60)), io.BytesIO()
    sketch.paste((*SAND, 255), (0, 0, 90, 20))
    sketch.paste((*BLUE, 255), (0, 40, 90, 60))
    sketch.save(file, "PNG")
    reply = client.post("/api/search/sketch", files={"file": file.getvalue()})
    assert families(reply) == {"upended"}


def test_marks_alone_are_a_query(client):
    photos = photos_of(client)
    more = f"{photos['green-01.jpg']['id']},{photos['green-02.jpg']['id']}"
    marks = {"more": more, "less": photos["red-01.jpg"]["id"], "k": 8}
    assert families(client.get("/api/search/feedback", params=marks)) == {"green"}


def test_filters_narrow_the_results(client):
    narrow = {"folder": "GREEN", "name": "*-0?.jpg", "taken_from": "2008-01-01", "k": 50}
    found = client.get("/api/images/1/similar", params=narrow).json()
    assert sorted(match["path"][-12:] for match in found) == ["green-08.jpg", "green-09.jpg"]


@pytest.mark.parametrize(
    ("query", "status", "cause"),
    [
        ("1/similar?k=0", 422, "k: "),
        ("1/similar?k=1001", 422, "1000"),
        ("1/similar?rings=1&exact=true", 400, "choose one"),
        ("1/similar?extractor=sift", 400, "grey, rgb, lab"),
        ("1/similar?region=0,0,1", 400, "four numbers"),
        ("1/similar?region=nan,0,1,1", 400, "region"),
        ("1/similar?taken_to=yesterday", 422, "taken_to"),
        ("9999/similar", 404, "9999"),
        (f"{10**30}/thumbnail", 404, "no photo"),
    ],
)
def test_bad_questions_get_their_cause(client, query, status, cause):
    reply = client.get(f"/api/images/{query}")
    assert reply.status_code == status and cause in reply.json()["detail"]


def test_a_query_that_is_no_picture_is_refused_and_never_taken_for_a_path(client):
    path = photos_of(client)["red-00.jpg"]["path"]
    for options in ({"files": {"file": (path, b"text")}}, {"files": {"file": (None, path)}}):
        reply = client.post("/api/search", **options)
        assert reply.status_code == 400 and "not a picture" in reply.json()["detail"]


def test_an_empty_library_has_no_matches(serve):
    client = serve()
    assert client.post("/api/search", files={"file": painted("red", 0)}).json() == []
    assert client.get("/api/map").json()["version"] is None
