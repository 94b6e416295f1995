"""What `benchmarks.scale` times. The further ways to search are in `benchmarks.asking_speed`."""

import shutil
from datetime import date

from benchmarks import photosets
from benchmarks.crops import shared_data
from benchmarks.libraries import TAG
from imgsom import Filter, Library

LABEL = "subject 3"


def outside():
    return shared_data() / "wang/buses/300.jpg"


def page(where=None, order="-date"):
    return lambda library: (library.count(where), library.photos(where, order=order, limit=100))


def tag_and_untag(library):
    library.tag(range(1, 1000), "for a moment")
    library.untag(None, "for a moment")


def correct_and_restore(library):
    library.correct_labels(5, LABEL)
    library.restore_labels(5)


PYTHON = {
    "a page by path": page(order="path"),
    "a page by date": page(),
    "filter: folder": page(Filter(folder="unplugged/1")),
    "filter: name": page(Filter(name="IMG_77")),
    "filter: year": page(Filter(taken_from=date(2019, 1, 1), taken_to=date(2019, 12, 31))),
    "filter: tag": page(Filter(tag=TAG)),
    "filter: label": page(Filter(label=LABEL)),
    "filter: two words": page(Filter(text="img 77")),
    "info": Library.info,
    "count tags": Library.tags,
    "count labels": Library.labels,
    "tag and untag 1,000": tag_and_untag,
    "correct a label and undo": correct_and_restore,
    "similar": lambda library: library.similar(7, 30),
    "duplicates": Library.duplicates,
    "folder overlaps": Library.overlaps,
    "redundant": lambda library: library.redundant(accept="identical"),
    "series": Library.series,
    "sample": lambda library: library.sample(100),
    "sample by label": lambda library: library.sample(100, by_label=True),
    "outliers": Library.outliers,
}


def commands(scratch):
    """Those that take long are here alone. `scratch` is emptied before each run."""
    return {
        "info": ["info"],
        "list 100": ["list", "-n", "100"],
        "list all": ["list"],
        "list a label as JSON": ["list", "--label", LABEL, "--json"],
        "similar": ["similar", outside()],
        "similar --exact": ["similar", outside(), "--exact"],
        "colours, quick": ["similar", "--colour", "#3a6ea5", "--quick"],
        "duplicates": ["duplicates"],
        "series": ["series"],
        "sample": ["sample", "-n", "100"],
        "outliers": ["outliers"],
        "audit": ["audit"],
        "split": ["split", "--out", scratch],
        "export": ["export", scratch / "table.csv"],
        "poster": ["map", "--out", scratch / "poster.jpg"],
        "check": ["check"],
        "rescan, offline": ["index"],
        "prune": ["prune", "--yes"],
        "train": ["train"],
    }


def on_real_files(count, scratch):
    """Commands for a new library, in order. A tenth are copies, and a tenth have a backup."""
    photos = shutil.copytree(photosets.diptychs(count), scratch / "photos")
    (photos / "backup").mkdir()
    for path in sorted(photos.glob("0*/*.jpg"))[::10]:
        shutil.copy(path, photos / "backup")
    return {
        "index": ["index", photos],
        "duplicates": ["duplicates"],
        "series": ["series"],
        "audit": ["audit", photos],
        "set aside": ["duplicates", "--accept", "identical", "--set-aside"],
        "put back": ["duplicates", "--put-back"],
        "compare": ["compare", photos],
    }


def get(route):
    """`route` may have {id} for a random photo."""

    def ask(client, rng):
        filled = route.format(id=rng.integers(1, 900))
        return client.get(filled).raise_for_status().json()

    return ask


def tile(zoom):
    def ask(client, rng):
        state = client.get("/api/map").json()
        x, y = (rng.integers((state[side] << zoom) // 256 + 1) for side in ("columns", "rows"))
        client.get(f"/api/map/tiles/{zoom}/{x}/{y}").raise_for_status()

    return ask


def decide_and_undo(client, rng):
    [group] = get("/api/duplicates?status=open&limit=1")(client, rng)["groups"]
    reply = client.put(f"/api/duplicates/{group['key']}", json={"status": "dismissed"})
    client.post("/api/duplicates/undo", json={"action": reply.json()["action"]}).raise_for_status()


def tag_and_list(client, rng):
    """A change makes the server filter anew."""
    for verb in "add", "remove":
        client.post(f"/api/tags/{verb}", json={"name": "for a moment", "ids": [5]})
    get("/api/photos")(client, rng)


HTTP = {
    "status": get("/api/status"),
    "info": get("/api/library"),
    "a page by path": get("/api/photos?offset={id}"),
    "a page by date": get("/api/photos?order=-date&offset={id}"),
    "filter: a new name": get("/api/photos?name={id}"),
    "filter: label": get(f"/api/photos?label={LABEL}"),
    "count years": get("/api/years"),
    "count tags": get("/api/tags"),
    "count labels": get("/api/labels"),
    "tag, untag and list": tag_and_list,
    "cells": get("/api/map/cells"),
    "a cell's photos": get("/api/selection?cell=3"),
    "a tile, 2 px a photo": tile(1),
    "a tile, 32 px a photo": tile(5),
    "colour the map by label": get("/api/map/colours?by=label"),
    "similar": get("/api/images/{id}/similar?k=30"),
    "duplicates": get("/api/duplicates?limit=80"),
    "list, decide and undo": decide_and_undo,
    "folder overlaps": get("/api/overlaps"),
    "series": get("/api/duplicates?kind=series&limit=6"),
}

PAGES = {
    "the map": ("/?", "#map[aria-busy=false]"),
    "similar": ("/?photo=7", "#results img"),
    "a page by date": ("/photos?", "#photos img"),
    "filter: label": (f"/photos?label={LABEL}", "#photos img"),
    "info": ("/library?", "#roots li"),
    "duplicates": ("/duplicates?", "#group-files img"),
    "series": ("/duplicates?kind=series", "#group-files img"),
}
"""An address, and what shows that it has arrived."""
