"""A catalogue that was emptied, and the files of a library in format 1."""

import os
import tarfile
from pathlib import Path

import numpy as np
import pytest

import imgsom
from fixtures.photos import fill
from imgsom.library.storage import schema

FORMAT_1 = Path(__file__).parents[3] / "fixtures/libraries/format-1.tar.xz"


def test_an_emptied_catalogue_is_refused_and_costs_no_picture(library, photos):
    fill(photos, 2)
    library.index(photos)
    library.close()
    pictures = (library.folder / "stores/pictures.sqlite").read_bytes()
    os.truncate(library.folder / "catalogue.sqlite", 0)
    with pytest.raises(imgsom.LibraryError, match="restore it from a backup"):
        imgsom.Library(library.folder)
    assert (library.folder / "stores/pictures.sqlite").read_bytes() == pictures


def test_maps_and_mosaics_come_through_a_migration_that_was_cut_short(tmp_path, monkeypatch):
    with tarfile.open(FORMAT_1) as file:
        file.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        file.extractall(tmp_path)
    [slots] = map(np.load, tmp_path.glob("maps/lab/*/mosaic/slots.npy"))
    [weights] = map(np.load, tmp_path.glob("maps/lab/*/weights.npy"))
    with monkeypatch.context() as patch:
        *earlier, last = schema.MIGRATIONS
        patch.setattr(schema, "MIGRATIONS", [*earlier, f"{last}; SELECT * FROM nowhere"])
        with pytest.raises(imgsom.LibraryError):
            imgsom.Library(tmp_path)
    monkeypatch.delattr("imgsom.library.maps.build.MapMaker.train")
    monkeypatch.delattr("imgsom.library.maps.mosaic._built")
    with imgsom.Library(tmp_path, workers=1) as library:
        assert library.check() == []
        assert np.array_equal(library.map("lab").som().weights_, weights)
        assert np.array_equal(library.mosaic(library.map("lab")), slots)
        assert library.count(imgsom.Filter(name="TWIN")) == 1
