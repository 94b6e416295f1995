import json
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from fixtures.serving import Server, finish, photos_of, put, settle
from imgsom.server.drives import drives
from tests.systems import WINDOWS, needs_links


@pytest.fixture
def home(tmp_path, monkeypatch):
    """On a machine with no drives."""
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setattr("platformdirs.user_pictures_dir", lambda: "~/Pictures")
    monkeypatch.setattr("imgsom.server.picker.drives", list)
    put(tmp_path / "home" / "Pictures" / "trip" / "a.jpg", "red", 0)
    put(tmp_path / "outside" / "b.jpg", "red", 1)
    return tmp_path / "home"


def listing(client, path):
    return client.get("/api/folders", params={"path": str(path)})


def add(client, path):
    body = json.dumps({"path": str(path)})  # in ASCII, as a name need not be UTF-8
    return client.post("/api/roots", content=body, headers={"Content-Type": "application/json"})


def test_a_folder_is_picked_and_added_where_it_lies(serve, home):
    for name in (".hidden", "@eaDir", "Zoo"):
        (home / "Pictures" / name).mkdir()
    (home / "Pictures" / "trip" / "notes.txt").touch()
    client = serve()
    pictures, top = client.get("/api/folders").json()["folders"]
    assert listing(client, top["path"]).json()["parent"] is None
    inside = listing(client, pictures["path"]).json()
    assert [one["name"] for one in inside["folders"]] == ["trip", "Zoo"]
    trip = listing(client, ' "~/Pictures/trip" ').json()
    assert (trip["parent"], trip["photos"], trip["known"]) == (pictures["path"], 1, False)
    for path in (pictures["path"], pictures["path"], trip["path"]):
        assert finish(client, add(client, path)) is None
    assert [root["path"] for root in client.get("/api/library").json()["roots"]] == [
        pictures["path"]
    ]
    assert list(photos_of(client)) == ["a.jpg"] and listing(client, trip["path"]).json()["known"]


@pytest.mark.parametrize("ask", [listing, add])
def test_what_is_no_folder_in_bounds_is_refused_at_once(client, home, ask):
    refusals = {
        home.parent / "outside": 403,
        home.parent / "absent": 403,
        home / ".." / "outside": 403,
        f"{home}-other": 403,
        home / "absent": 404,
        home / "Pictures" / "trip" / "a.jpg": 400,
        "Pictures": 400,
        "~\0": 400,
    }
    assert {path: ask(client, path).status_code for path in refusals} == refusals


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere every name is Unicode")
def test_a_folder_whose_name_is_not_utf8_can_be_entered_and_added(serve, home):
    folder = put(home / "caf\udce9" / "a.jpg", "red", 0).parent
    client = serve()
    assert listing(client, home / "caf\ufffd").json()["path"] == str(folder)
    assert finish(client, add(client, folder)) is None and photos_of(client)


@needs_links
def test_a_link_leads_nowhere_beyond_the_bounds(serve, home):
    (home / "way out").symlink_to(home.parent / "outside")
    (home / "shortcut").symlink_to(home / "Pictures")
    client = serve()
    names = [one["name"] for one in listing(client, home).json()["folders"]]
    assert names == ["Pictures", "shortcut"]
    assert [ask(client, home / "way out").status_code for ask in (listing, add)] == [403, 403]
    finish(client, add(client, home))
    assert list(photos_of(client)) == ["a.jpg"]


def test_a_server_that_others_reach_keeps_to_the_folders_named_at_its_start(home, tmp_path):
    named = home / "Pictures" / "trip"
    with Server(named / "library", named, "--allow-host", "photos.example") as server:
        client = server.client
        assert [one["path"] for one in client.get("/api/folders").json()["folders"]] == [str(named)]
        assert listing(client, named).json()["parent"] is None
        assert [ask(client, named.parent).status_code for ask in (listing, add)] == [403, 403]
        assert "library itself" in add(client, named / "library" / "maps").json()["detail"]
        assert settle(client)["photos"] == 1


@pytest.mark.skipif(not WINDOWS, reason="only Windows has drive letters")
def test_every_letter_is_a_drive_and_only_the_systems_is_watched():
    assert Path(sys.executable).anchor in [str(one.path) for one in drives() if one.is_the_users]
    assert [str(one.path) for one in drives() if one.can_be_watched] == ["C:\\"]


@pytest.mark.skipif(WINDOWS, reason="Windows has no table of mounts")
def test_drives_are_told_from_the_system_and_shares_are_not_watched(monkeypatch):
    table = {
        "/": "ext4",
        "/boot/efi": "vfat",
        "/System/Volumes/Data": "apfs",
        "/Volumes/Share": "smbfs",
        "/mnt/nas": "nfs4",
        "/run/media/me/CARD": "exfat",
    }
    mounts = [SimpleNamespace(mountpoint=path, fstype=kind) for path, kind in table.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    found = {str(drive.path): drive.can_be_watched for drive in drives() if drive.is_the_users}
    assert found == {"/Volumes/Share": False, "/mnt/nas": False, "/run/media/me/CARD": True}
