import json
import os
import shutil
import subprocess
import sys

import pytest
from PIL import ExifTags, Image

from imgsom import load_image
from imgsom.errors import InputError, NotFoundError
from imgsom.library import Group
from imgsom.library.duplicates import comparing, edited, redundant
from tests.copies.scenes import photo
from tests.systems import CAN_LINK, WINDOWS, allowed, needs_links


def test_identical_files_and_copies_are_kept_apart_with_the_keeper_first(shelf):
    small = shelf.save("small.jpg", shrink=2)
    old, new = shelf.save("z.jpg"), shelf.save("a.jpg")
    shelf.save("other.jpg", "rocket")
    expected = [Group("identical", [old, new]), Group("copy", [old, small])]
    assert shelf.index().duplicates() == expected
    assert [r.gain for r in shelf.library.reviews()] == [
        os.path.getsize(new),
        os.path.getsize(small),
    ]


def test_it_works_with_the_drive_unplugged(shelf):
    first, second, small = shelf.save("a.jpg"), shelf.save("b.jpg"), shelf.save("c.jpg", shrink=2)
    os.link(shelf.save("cat.jpg", "chelsea"), shelf.path("cat again.jpg"))
    library = shelf.index()
    shelf.root.rename(shelf.root.with_name("unplugged"))
    for _ in ("before a rescan", "after it"):
        assert library.duplicates() == [
            Group("identical", [first, second]),
            Group("copy", [first, small]),
        ]
        assert library.redundant(accept="identical").paths == []
        shelf.index()


@needs_links
def test_links_are_not_duplicates_of_their_files(shelf):
    original = shelf.save("real/a.jpg")
    os.link(original, shelf.path("hard.jpg"))
    os.symlink(original, shelf.path("soft.jpg"))
    assert len(shelf.index()) == 3
    assert shelf.library.duplicates() == []
    assert shelf.library.redundant(accept="identical").paths == []


def test_a_raw_file_and_its_jpeg_are_companions(shelf, shared_data):
    raw = shutil.copy(shared_data / "formats/raw/kodak_dc50.kdc", shelf.path("shot.kdc"))

    for name in ("shot.jpg", "web.png"):
        Image.fromarray(load_image(raw)).save(shelf.path(name), quality=95)
    [group] = shelf.index().duplicates()
    assert sorted(group.paths) == [shelf.path("shot.jpg"), shelf.path("web.png")]


def test_frames_of_a_still_scene_are_told_apart_by_their_dates(shelf):
    for second in (1, 2):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = (
            f"2020:05:05 10:00:0{second}"
        )
        shelf.save(f"{second}.jpg", exif=exif)
    assert shelf.index().duplicates() == []


def test_a_later_run_compares_only_new_pairs(shelf, monkeypatch):
    compared, verify = [], comparing._verify
    monkeypatch.setattr(comparing, "_verify", lambda item: compared.append(1) or verify(item))
    shelf.save("a.jpg"), shelf.save("b.jpg", shrink=2)
    assert (len(shelf.index().duplicates()), len(compared)) == (1, 1)
    shelf.save("c.jpg", "rocket"), shelf.save("d.jpg", "rocket", shrink=2)
    assert (len(shelf.index().duplicates()), len(compared)) == (2, 2)


def test_a_later_run_finds_what_a_first_run_would_without_sorting_again(shelf, monkeypatch):
    for name in "astronaut", "chelsea", "coffee", "rocket":
        shelf.save(f"{name}.jpg", name)
    small = shelf.save("small.jpg", "coffee", shrink=2)
    cat = [shelf.path("chelsea.jpg"), shelf.save("cat.jpg", "chelsea", shrink=2)]
    shelf.index().duplicates()
    monkeypatch.setattr(edited.copies, "propose", None)
    monkeypatch.setattr(edited, "_MOST_NEW_SHARE", 0.5)

    def groups():
        return sorted(group.paths for group in shelf.index().duplicates())

    turned = shelf.path("turned.jpg")
    Image.open(small).transpose(Image.Transpose.ROTATE_270).reduce(2).save(turned, quality=95)
    coffee = [shelf.path("coffee.jpg"), small, turned]
    assert groups() == [cat, coffee]
    # Without their original, its copies are each other's; and with it back, its own again.
    away = shutil.move(coffee[0], shelf.root.with_name("away.jpg"))
    assert groups() == [cat, coffee[1:]]
    os.remove(cat[1])
    assert groups() == [coffee[1:]]
    shutil.move(away, coffee[0])
    assert groups() == [coffee]


def test_workers_give_the_same_groups(shelf, monkeypatch):
    monkeypatch.setattr(comparing, "_WORTH_A_WORKER", 0)
    paths = [shelf.save("a.jpg"), shelf.save("b.jpg", shrink=2)]
    assert shelf.index().duplicates() == [Group("copy", paths)]


def test_a_folder_beside_its_backup_lists_nothing_until_the_user_decides(shelf, capsys):
    photo = shelf.save("main/a.jpg")
    backup = shutil.copy2(photo, shelf.path("backup/a.jpg"))
    library = shelf.index()
    assert library.redundant().paths == []
    assert shelf.run("--print0") == shelf.run("--redundant") == 0
    assert capsys.readouterr().out == ""
    with pytest.raises(InputError, match="only 'identical'"):
        library.redundant(accept="copy")
    [chosen] = [m.photo.id for m in shelf.review("identical").members if m.photo.path == photo]
    library.decide(shelf.review("identical"), "confirmed", keep=chosen)
    assert library.redundant().paths == library.redundant(accept="identical").paths == [backup]


def test_copies_are_redundant_only_once_confirmed(shelf):
    large, twin, small = shelf.save("a.jpg"), shelf.save("b.jpg"), shelf.save("c.jpg", shrink=2)
    library = shelf.index()
    assert library.redundant(accept="identical").paths == [twin]
    library.decide(shelf.review("copy"), "confirmed")
    assert library.redundant(accept="identical").paths == [twin, small]
    assert library.redundant(accept="identical").size == os.path.getsize(twin) + os.path.getsize(
        small
    )
    library.decide(shelf.review("copy"), "confirmed", keep=shelf.review("copy").members[1].photo.id)
    # The twin was not shown, so it stays, and its group now suggests it.
    assert library.redundant(accept="identical").paths == [large]
    assert library.duplicates()[0].paths == [twin, large]
    library.decide(shelf.review("copy"), "open")
    assert library.redundant(accept="identical").paths == [twin]


def test_a_copy_group_keeps_the_file_that_the_identical_group_keeps(shelf):
    first, second, small = shelf.save("a.jpg"), shelf.save("b.jpg"), shelf.save("c.jpg", shrink=2)
    library = shelf.index()
    library.decide(shelf.review("copy"), "confirmed")
    library.decide(
        shelf.review("identical"), "confirmed", keep=shelf.review("identical").members[1].photo.id
    )
    assert library.duplicates() == [
        Group("identical", [second, first]),
        Group("copy", [second, small]),
    ]
    # The first was kept among the copies, and that protects it among its twins too.
    assert library.redundant(accept="identical").paths == [small]


@pytest.mark.parametrize("status", ["confirmed", "dismissed"])
def test_a_decision_survives_moves_and_losses_but_not_a_newcomer(shelf, status):
    _, medium, small = [shelf.save(f"{n}.jpg", shrink=n) for n in (1, 2, 3)]
    shelf.index().decide(shelf.review("copy"), status)
    os.rename(medium, shelf.path("moved/2.jpg"))
    os.remove(small)
    shelf.index()
    assert shelf.review("copy").status == status
    assert len(shelf.library.duplicates()) == (status == "confirmed")
    shelf.save("new.jpg", quality=30)
    assert shelf.index().redundant(accept="identical").paths == []
    assert shelf.review("copy").status == "open"


def test_losing_the_kept_copy_voids_the_confirmation(shelf):
    kept, *_ = [shelf.save(f"{n}.jpg", shrink=n) for n in (1, 2, 3)]
    shelf.index().decide(shelf.review("copy"), "confirmed")
    os.remove(kept)
    assert shelf.library.redundant(accept="identical").paths == []
    assert shelf.index().redundant(accept="identical").paths == []


def test_dismissed_identical_files_are_left_alone(shelf):
    shelf.save("a.jpg"), shelf.save("b.jpg")
    shelf.index().decide(shelf.review("identical"), "dismissed")
    assert shelf.library.duplicates() == shelf.library.redundant(accept="identical").paths == []
    with pytest.raises(NotFoundError):
        shelf.library.decide(shelf.review("identical"), "confirmed", keep=10**6)


def rewrite(path, other):
    """Other bytes under the same size and time."""
    before = os.stat(path)
    with open(path, "r+b") as file:
        file.seek(2000)
        file.write(b"edited")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


MISHAPS = {
    "rewritten": rewrite,
    "deleted": lambda path, other: os.remove(path),
    "now a symlink": lambda path, other: (os.remove(path), os.symlink(other, path)),
    "now a hard link": lambda path, other: (os.remove(path), os.link(other, path)),
    "now a pipe": lambda path, other: (os.remove(path), os.mkfifo(path)),
    "now a folder": lambda path, other: (os.remove(path), os.mkdir(path)),
    "in a folder that is now a link": lambda path, other: (
        shutil.rmtree(os.path.dirname(path)),
        os.symlink(os.path.dirname(other), os.path.dirname(path)),
    ),
}


@pytest.mark.parametrize("victim", [0, 1], ids=["keeper", "other"])
@pytest.mark.parametrize("mishap", MISHAPS)
def test_nothing_is_listed_when_a_file_changed_after_indexing(shelf, mishap, victim):
    if WINDOWS and mishap.endswith(("symlink", "pipe", "now a link")):
        pytest.skip("Windows has no named pipes in folders, and links need a privilege")
    paths = [shelf.save("x/a.jpg"), shelf.save("y/a.jpg")]
    library = shelf.index()
    [claims] = redundant.claims(library._context, (), "identical").values()
    found = library.redundant(accept="identical")
    assert found.paths == paths[1:]
    MISHAPS[mishap](paths[victim], paths[1 - victim])
    assert library.redundant(accept="identical").paths == library.set_aside(found).paths == []
    # Also when it happens between finding the groups and checking them.
    with pytest.raises(redundant.UnsafeError):
        redundant.Inspector(library._context).first_sound(claims)


def test_a_keeper_that_changes_while_others_are_hashed_is_noticed(shelf, monkeypatch):
    kept, other = shelf.save("a.jpg"), shelf.save("b.jpg")
    _hash_file = redundant._hash_file

    def meddle(path):
        if path == other:
            os.remove(kept)
        return _hash_file(path)

    monkeypatch.setattr(redundant, "_hash_file", meddle)
    found = shelf.index().redundant(accept="identical")
    assert (found.paths, [path for path, _ in found.held_back]) == ([], [other])


def test_one_share_mounted_twice_is_taken_for_one_file():
    def status(device, inode, changed):
        return os.stat_result((0, inode, device, 1, 0, 0, 9, 0, 100, changed))

    assert redundant.may_be_one_file(status(1, 5, 200), status(2, 8, 200))
    assert not redundant.may_be_one_file(status(1, 5, 200), status(2, 5, 900))
    assert not redundant.may_be_one_file(status(1, 5, 200), status(1, 8, 200))


@needs_links
def test_an_upload_or_a_link_never_stands_in_for_an_original(shelf):
    outside = shelf.save("../elsewhere.jpg")
    os.symlink(outside, shelf.path("link.jpg"))
    with open(outside, "rb") as file:
        shelf.library.save_upload("upload.jpg", file)
    shelf.library.index(shelf.library.uploads, extractor="grey")
    original = shelf.save("original.jpg")
    os.utime(original, (4e9, 4e9))
    [group] = shelf.index().duplicates()
    assert (group.paths[0], len(group.paths)) == (original, 3)
    assert shelf.listed(accept="identical") == [str(shelf.library.uploads / "upload.jpg")]
    assert shelf.listed(keep=shelf.library.uploads) == []
    for stand_in in shelf.review("identical").members[1:]:
        with pytest.raises(InputError, match="link or an upload"):
            shelf.library.decide(shelf.review("identical"), "confirmed", keep=stand_in.photo.id)


@needs_links
def test_a_file_that_links_lead_to_is_not_listed(shelf):
    loose = shelf.save("loose.jpg")
    for name in "ab":
        os.symlink(shelf.save(f"{name}.jpg"), shelf.path(f"album/{name}.jpg"))
    assert shelf.index().redundant(accept="identical").paths == [loose]


def test_between_finds_what_is_on_both_sides(shelf):
    train, test = shelf.path("train"), shelf.path("train-test")
    same = [shelf.save("train/a.jpg"), shelf.save("train-test/a.jpg")]
    shelf.save("elsewhere/a.jpg")
    resized = [shelf.save("train/b.jpg", "rocket", 2), shelf.save("train-test/b.jpg", "rocket")]
    shelf.save("train/c.jpg", "chelsea"), shelf.save("train/d.jpg", "chelsea", 2)
    (os.symlink if CAN_LINK else os.link)(
        linked := shelf.save("train/e.jpg", "camera"), shelf.path("train-test/e.jpg")
    )
    assert shelf.index().duplicates(between=(train, test)) == [
        Group("identical", same),
        Group("identical", [linked, shelf.path("train-test/e.jpg")]),
        Group("copy", resized),
    ]
    with pytest.raises(InputError, match="no photos in"):
        shelf.library.duplicates(between=(train, shelf.path("typo")))
    with pytest.raises(InputError, match="different folders"):
        shelf.library.duplicates(between=(train, train + "/"))


def test_the_command_prints_groups(shelf, capsys):
    paths = [shelf.save("x/a.jpg"), shelf.save("y/" + allowed("\x1b[2J.jpg"))]
    shelf.index()
    assert shelf.run("--json", "--between", shelf.path("x"), shelf.path("y")) == 0
    assert json.loads(capsys.readouterr().out) == [{"kind": "identical", "paths": paths}]
    assert shelf.run() == 0
    printed = capsys.readouterr().out
    assert "\x1b" not in printed
    assert "[2J.jpg" in printed
    assert "keep the first, as it is the oldest" in printed
    assert "400 x 267" in printed
    assert shelf.run("--json") == 0
    [group] = json.loads(capsys.readouterr().out)
    assert (group["paths"], group["reason"]) == (paths, "it is the oldest")
    assert [(one["size"], one["width"]) for one in group["files"]] == [
        (os.path.getsize(paths[0]), 400)
    ] * 2
    assert shelf.run("--print0", "--between", shelf.path("x"), shelf.path("y")) == 1


@pytest.mark.skipif(WINDOWS, reason="needs a POSIX shell")
@pytest.mark.parametrize(
    ("pipeline", "left"),
    [
        ('"$@" --print0 | xargs -0 rm --', 1),
        ('"$@" --redundant | xargs rm -f --', 5),
        ('rm -f -- $("$@" --redundant)', 5),
    ],
)
def test_piping_the_list_into_rm_spares_the_keeper(shelf, pipeline, left):
    kept = shelf.save("a.jpg")
    for name in ("a.jpg copy.jpg", "a.jpg\nb.jpg", "a*.jpg", "'a'.jpg", "plain.jpg", "\udcff.jpg"):
        shelf.save(name)
    shelf.index()
    script = "import sys; from imgsom.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", script, "duplicates", "--library", shelf.library.folder]
    command += ["--accept", "identical"]
    subprocess.run(["sh", "-c", pipeline, "sh", *command], cwd=shelf.root, check=True)
    assert os.path.exists(kept)
    assert len(os.listdir(shelf.root)) == left


def test_undated_frames_that_a_few_camera_pixels_part_are_not_copies(shelf):
    scene = photo("coffee").resize((2000, 1335), Image.Resampling.BICUBIC)
    for name, shift, quality in (("a", 0, 90), ("b", 0, 40), ("c", 2, 90)):
        scene.crop((shift, 0, 1990 + shift, 1330)).save(shelf.path(f"{name}.jpg"), quality=quality)
    [group] = shelf.index().duplicates()
    assert sorted(group.paths) == [shelf.path("a.jpg"), shelf.path("b.jpg")]


def test_groups_after_additions_and_losses_are_those_of_a_first_search(shelf):
    def names():
        return sorted(
            sorted(map(os.path.basename, one.paths)) for one in shelf.index().duplicates()
        )

    shelf.save("a2.jpg", shrink=2), shelf.save("a3.jpg", shrink=3), shelf.save("b.jpg", "rocket")
    assert names() == [["a2.jpg", "a3.jpg"]]
    os.utime(shelf.path("a2.jpg"), (5, 5))
    large, _ = shelf.save("a1.jpg"), shelf.save("b2.jpg", "rocket", shrink=2)
    assert names() == [["a1.jpg", "a2.jpg", "a3.jpg"], ["b.jpg", "b2.jpg"]]
    os.remove(large)
    assert names() == [["a2.jpg", "a3.jpg"], ["b.jpg", "b2.jpg"]]
