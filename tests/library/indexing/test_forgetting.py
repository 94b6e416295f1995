"""What is forgotten leaves no picture and no name in any file."""

import io
import random
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import imgsom
from fixtures.photos import fill, put
from imgsom.library import Removal
from imgsom.library.storage.kinds import COLOURS, KEYPOINTS, PICTURES, PREVIEWS, Kind


def every_byte(library):
    files = (path for path in library.folder.rglob("*") if path.is_file())
    return b"".join(path.read_bytes() for path in files if path.parent.name != "locks")


def traces(library, path):
    """Pieces of all that the library has made of a photo."""
    library.prepare_asking()
    library.duplicates()
    contents = np.array([library.query(path).content])
    blobs = [
        library._context.derived.get(kind, contents)[0]
        for kind in (PICTURES, PREVIEWS, COLOURS, KEYPOINTS)
    ]
    pieces = [blob[-100:-30] for blob in [*blobs, library.vector(path).tobytes()]]
    assert all(piece in every_byte(library) for piece in pieces)
    return pieces


def remove(library, folder):
    library.remove(folder)


def delete_and_prune(library, folder):
    for path in folder.iterdir():
        shutil.rmtree(path) if path.name.startswith("secret") else None
    library.index()
    library.prune()


def unplug_and_prune(library, folder):
    shutil.rmtree(folder)
    library.index()
    library.prune(offline=folder)


@pytest.mark.parametrize("forget", [remove, delete_and_prune, unplug_and_prune])
def test_nothing_stays_not_even_from_before_an_edit(library, photos, tmp_path, forget):
    fill(tmp_path / "others", 150, first=1000)
    fill(photos / "plain", 1, first=900)
    secret = put(photos / "secret-trip/secret-day/secret-name.jpg", 1)
    (photos / "secret-trip/secret-broken.jpg").write_text("no picture")
    library.index([tmp_path / "others", photos])
    library.tag(secret, "kept")
    pieces = traces(library, secret)
    put(secret, 2)
    library.index()
    pieces += traces(library, secret)
    photo_map = library.map()
    library.kept_tile("fusion", photo_map.version, "0", lambda: pieces[0])
    slots = library.mosaic(photo_map)
    shutil.copy(library.folder / "catalogue.sqlite", library.folder / "catalogue-format-1.backup")
    del photo_map

    forget(library, photos)
    left = every_byte(library)
    assert [piece in left for piece in [b"secret", *pieces]] == [False] * 11
    assert len(library) >= 150
    now = library.mosaic(library.map())
    assert np.array_equal(now[now >= 0], slots[now >= 0])  # and the others keep their places


def test_no_piece_of_a_row_survives_rounds_of_erasing(library):
    """SQLite's own secure deletion leaves pieces behind in this very trial."""
    store, chance = library._context.derived.store(Kind("trial")), random.Random(1)
    live = list(range(1, 1500))
    store.put((key, b"<%06d>" % key * chance.randint(120, 500)) for key in live)
    for round in range(10):
        chance.shuffle(live)
        gone, live = live[: len(live) // 8], live[len(live) // 8 :]
        if round % 3 == 2:
            store.put((key, b"<%06d>" % key * 600) for key in live[:100])
        store.erase(np.array(gone))
        store.compact(len(live))
        assert set(map(int, set(re.findall(rb"<(\d{6})>", every_byte(library))))) == set(live)


def test_deleting_uploads_counts_first_and_takes_only_uploads(library, photos, tmp_path):
    twin, *_ = fill(photos, 3)
    unique = put(tmp_path / "unique.jpg", 50)
    for name, source in {"trip/a.jpg": twin, "trip/b/c.jpg": unique, "home/d.jpg": unique}.items():
        assert library.receive_upload(name, io.BytesIO(source.read_bytes())).is_new
    library.save_upload("trip/broken.jpg", io.BytesIO(b"no picture"))
    library.index([photos, library.uploads])
    again = library.receive_upload("trip/a.jpg", io.BytesIO(twin.read_bytes()))
    assert not again.is_new
    assert library.removal(library.uploads / "trip") == Removal(2, 2, 0)
    assert library.removal(library.uploads) == Removal(3, 3, 2)
    assert library.removal([photos, again.path]) == Removal(4, 1, 1)
    for outside in (twin, photos, library.uploads / "..", library.uploads / "../../photos"):
        with pytest.raises(imgsom.InputError, match="only uploads"):
            library.delete_uploads([library.uploads / "home", outside])
    assert library.delete_uploads(library.uploads / "trip") == 2
    assert [path.name for path in library.uploads.rglob("*")] == ["home", "d.jpg"]
    assert (library.skipped(), len(library), len(list(photos.iterdir()))) == ([], 4, 3)
    assert b"trip" not in every_byte(library)


def test_skipped_files_stay_dismissed_until_they_change(library, photos):
    (photos / "a.jpg").write_text("no picture")
    library.index(photos)
    library.dismiss_skipped()
    assert (library.index().skipped, library.info().skipped) == ([], 0)
    (photos / "a.jpg").write_text("still no picture")
    assert len(library.index().skipped) == 1


def test_every_kind_of_search_goes_on_during_removals(library, photos):
    query, *_ = fill(photos / "stays", 60)
    fill(photos / "goes", 40, first=100)
    library.index(photos / "stays")
    searches = [
        lambda: library.similar(query, 50),
        lambda: library.find_colours("teal", 50),
        lambda: library.find(query, 50, structure=0.9),
        lambda: library.find(query, 50, more=[2], less=[3]),
    ]

    def come_and_go():
        for _ in range(3):
            library.index(photos / "goes")
            library.prepare_asking()
            library.remove(photos / "goes")

    with ThreadPoolExecutor(1) as thread:
        writer, answered = thread.submit(come_and_go), 0
        while not writer.done():
            assert len(searches[answered % 4]()) == 50
            answered += 1
        writer.result()
    assert answered > 8
