"""Auditing, correcting and colouring over HTTP."""

import base64

import numpy as np

from fixtures.serving import arranged, settle
from tests.data_sets import SWAPPED, write_data_set


def test_an_audit_leads_to_a_correction_that_the_map_shows(serve, tmp_path):
    data = write_data_set(tmp_path.resolve() / "data")
    client = serve(data)

    def get(path, **asked):
        return client.get(f"/api/{path}", params=asked).json()

    assert client.post("/api/audit", json={"folder": str(tmp_path)}).status_code == 404
    client.post("/api/audit", json={"folder": str(data), "labels": True}).raise_for_status()
    settle(client)
    assert {"name": "leak", "photos": 4} in get("labels")["flags"]
    [wrong] = get("photos", flag="mislabelled", label="owl", name="really")["photos"]
    assert (wrong["path"], wrong["split"]) == (str(data / SWAPPED), "train")
    assert get(f"images/{wrong['id']}/findings")[0]["suggestion"] == "dog"
    chosen = {"ids": [wrong["id"], 10**9]}
    assert client.post("/api/labels/accept", json=chosen).json() == {"photos": 1}
    assert get(f"images/{wrong['id']}/findings") == []

    mosaic = arranged(client)
    colours = get("map/colours", by="label")
    slots = np.frombuffer(base64.b64decode(colours["places"]), np.uint8)
    slots = slots.reshape(mosaic["rows"], mosaic["columns"])
    for photo in get("photos")["photos"]:
        entry = colours["legend"][slots[tuple(photo["place"])] - 1]
        assert entry["name"] == photo["label"] or "conflict" in photo["flags"]
    client.post("/api/tags/add", json={"name": "seen", **chosen})
    for by, count in {"label": 3, "split": 2, "folder": 2, "tag": 1, "year": 0}.items():
        legend = get("map/colours", by=by, of="cells")["legend"]
        assert len(legend) == count
        assert all(get("photos", **one["filters"])["total"] == one["photos"] for one in legend)
    client.post("/api/labels/restore", json=chosen)
    assert get(f"images/{wrong['id']}")["label"] == "owl"


def test_years_are_coloured_in_order(client):
    legend = client.get("/api/map/colours?by=year&of=cells").json()["legend"]
    years = client.get("/api/years").json()
    assert [(int(one["name"]), one["photos"]) for one in legend] == [(*y.values(),) for y in years]
