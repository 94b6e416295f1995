import json
import os
import shutil
from pathlib import Path

import pytest

from imgsom import Filter, InputError, Library
from imgsom.cli import main
from imgsom.library.storage.kinds import FOCUS
from tests.copies.scenes import photo
from tests.images.files import tagged
from tests.library.duplicates.bursts import frame, recorded, shoot


def found(library, **options):
    return sorted(sorted(group.paths) for group in library.series(**options))


def series_of(library, **options):
    return library.reviews(library.suggested_series(**options))


def keep_only(library, path, **options):
    [(review, id)] = [
        (review, member.id)
        for review in series_of(library, **options)
        for member in review.members
        if member.photo.path == path
    ]
    return library.decide(review, "confirmed", keep=id)


def test_shots_of_one_scene_are_grouped_without_dates_and_the_sharp_one_leads(shelf):
    scenes = {"coffee": 3, "chelsea": 2, "rocket": 1, "astronaut": 1}
    for scene, count in scenes.items():
        for step in range(count):
            frame(scene, step, blur=1.0 * (step != 1)).save(shelf.path(f"{scene}-{step}.jpg"))
    groups = shelf.index().series()
    assert [[Path(path).stem for path in sorted(group.paths)] for group in groups] == [
        ["coffee-0", "coffee-1", "coffee-2"],
        ["chelsea-0", "chelsea-1"],
    ]
    for group in groups:
        assert (group.kind, group.reason) == ("series", "it is the sharpest")
        assert group.paths[0].endswith("-1.jpg") and group.edits[1] == ("less sharp",)
    assert shelf.library.series(Filter(name="chelsea-0")) == groups[1:]
    with pytest.raises(InputError, match="looseness"):
        shelf.library.series(looseness=float("nan"))


def test_the_slider_goes_from_a_burst_to_another_day(shelf):
    paths = [shelf.path(f"{step}.jpg") for step in range(4)]
    for step, seconds in enumerate((0, 1, 300, 3 * 86400)):
        frame("coffee", step).save(paths[step], exif=recorded(seconds))
    library = shelf.index()
    assert [found(library, looseness=one) for one in (0, 0.5, 1)] == [
        [paths[:2]],
        [paths[:3]],
        [paths],
    ]


def test_the_files_of_one_shot_are_no_series(shelf):
    frame("coffee", 0).save(original := shelf.path("a.jpg"), exif=recorded(0))
    frame("coffee", 0).reduce(2).save(shelf.path("small.jpg"))
    shutil.copy(original, shelf.path("twin.jpg"))
    shelf.write("a.dng", tagged("RAW", recorded(0)))
    shelf.write("raw/a.dng", tagged("RAW", recorded(0)) + b"\0")
    assert found(shelf.index(), looseness=1) == []
    frame("coffee", 1).save(other := shelf.path("b.jpg"), exif=recorded(1))
    assert found(shelf.index()) == [[original, other]]


def test_a_bracket_is_marked_by_its_biases_or_else_by_its_looks(shelf, capsys):
    for step, stops in enumerate((0, -2, 2)):
        exif = recorded(step, ExposureBiasValue=stops)
        frame("coffee", 0, stops=stops).save(shelf.path(f"bracket-{step}.jpg"), exif=exif)
        exif = recorded(5000 + step)
        frame("chelsea", 0, stops=stops * 0.6).save(shelf.path(f"manual-{step}.jpg"), exif=exif)
    shoot(shelf.root, "rocket", 3)
    marked = {
        Path(min(one.paths)).stem: (len(one.paths), one.is_bracket)
        for one in shelf.index().series()
    }
    assert marked == {"bracket-0": (3, True), "manual-0": (3, True), "rocket-0": (3, False)}
    assert main(["series", "--best", "--library", str(shelf.library.folder)]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 7


def test_originals_are_read_once_for_series_alone_and_again_when_back_in_reach(shelf):
    paths = [shelf.path(f"card/{step}.jpg") for step in range(3)]
    for step, path in enumerate(paths):
        image = frame("coffee", step, size=(1600, 1200), blur=1.5 * (step != 2))
        image.save(path, exif=recorded(step))
    frame("rocket", 0).save(shelf.path("card/alone.jpg"))
    library = shelf.index()
    os.rename(shelf.root / "card", shelf.root / "away")
    assert found(library) == [paths]
    store = library._context.derived.store(FOCUS)
    by_pictures = store.get(store.keys())
    os.rename(shelf.root / "away", shelf.root / "card")
    [group] = library.series()
    assert (group.paths[0], group.reason) == (paths[2], "it is the sharpest")
    assert store.keys().tolist() == sorted(photo.content for photo in group.photos)
    assert not set(by_pictures) & set(store.get(store.keys()))
    stages = set()
    with Library(library.folder, progress=lambda stage, *_: stages.add(stage)) as again:
        assert again.series() == [group] and not stages


def test_a_stopped_search_is_taken_up_again(shelf):
    assert shelf.library.series() == []
    shoot(shelf.root, "coffee", 1)
    assert shelf.index().series() == []
    paths = shoot(shelf.root, "coffee", 3)
    shelf.index().duplicates()
    for stopped_at in ("Looking for series", "Judging"):

        def stop(stage, *_, stopped_at=stopped_at):
            if stage.startswith(stopped_at):
                raise KeyboardInterrupt

        with (
            Library(shelf.library.folder, progress=stop) as other,
            pytest.raises(KeyboardInterrupt),
        ):
            other.series()
    assert found(shelf.library) == [paths] and shelf.library.check() == []


def test_nothing_goes_until_the_user_chooses(shelf):
    shoot(shelf.root, "coffee", 3)
    library = shelf.index()
    [review] = series_of(library)
    assert (review.kept, review.gain) == (review.members, 0)
    assert library.plan([review], "confirmed").choices == []
    assert shelf.listed(accept="identical") == []
    library.decide(review, "dismissed")
    assert library.series() == []
    library.decide(series_of(library)[0], "confirmed")
    assert shelf.listed() == []


def test_a_choice_takes_the_raw_files_along_and_outlasts_the_slider_and_new_shots(shelf):
    paths = shoot(shelf.root, "coffee", 3)
    raws = [path.replace(".jpg", ".dng") for path in paths]
    for step, raw in enumerate(raws):
        shelf.write(raw, tagged("RAW") + bytes(step))
    library = shelf.index()
    action = keep_only(library, paths[1], looseness=1)
    spare = sorted([paths[0], paths[2], raws[0], raws[2]])
    assert shelf.listed() == spare
    assert series_of(library)[0].gain == sum(map(os.path.getsize, spare))
    library.undo(action)
    assert shelf.listed() == []
    keep_only(library, paths[0])
    keep_only(library, paths[1])
    newcomer = shoot(shelf.root / "later", "coffee", 4)
    for path in newcomer[:3]:
        os.remove(path)
    [review] = series_of(shelf.index())
    assert review.status == "open"
    assert sorted(member.photo.path for member in review.kept) == [paths[1], newcomer[3]]

    before = shelf.on_disk()
    assert sorted(library.set_aside(library.redundant()).paths) == spare
    assert found(library) == [[paths[1], newcomer[3]]]
    library.put_back()
    assert shelf.on_disk() == before and shelf.listed() == spare
    os.remove(paths[1])
    assert shelf.listed() == []


def test_a_series_never_gives_up_what_another_decision_rests_on(shelf):
    best, other = shoot(shelf.root, "coffee", 2)
    twin = shutil.copy(other, shelf.path("twin.jpg"))
    library = shelf.index()
    action = keep_only(library, best)
    assert shelf.listed(accept="identical") == [other]
    library.undo(action)
    shelf.confirm("identical", other)
    keep_only(library, best)
    assert shelf.listed() == [twin]


def test_bulk_decisions_can_spare_deliberate_edits(shelf):
    for scene in ("coffee", "chelsea"):
        shelf.save(f"{scene}.jpg", scene)
        photo(scene).convert("L").save(shelf.path(f"{scene}-grey.jpg"))
    small = shelf.save("small.jpg", "coffee", 2)
    library = shelf.index()
    assert len(library.plan(library.reviews(), "confirmed").given_up) == 3
    library.decide_all(library.plan(library.reviews(), "confirmed", keep_edited=True))
    assert shelf.listed() == [small]
    assert sorted(review.status for review in library.reviews()) == ["confirmed", "open"]


def test_the_commands_print_series_and_leaks_of_a_scene(shelf, capsys, tmp_path):
    paths = shoot(shelf.root / "train", "coffee", 3, soft=(0, 2))
    shoot(shelf.root / "train", "chelsea", 2)
    frame("rocket", 0).save(shelf.path("test/rocket.jpg"))
    library = shelf.index()
    between = ["--between", str(shelf.root / "train"), str(shelf.root / "test")]
    assert shelf.run(*between, "--scenes") == 0
    assert "Looked for: identical files, edited copies, shots of one" in capsys.readouterr().err

    frame("coffee", 5).save(leak := shelf.path("test/cup.jpg"), exif=recorded(10**8))
    shelf.index()
    assert shelf.run(*between) == 0
    assert "--scenes also looks" in capsys.readouterr().err
    assert shelf.run(*between, "--scenes", "--json") == 0
    assert json.loads(capsys.readouterr().out) == [{"kind": "series", "paths": [*paths, leak]}]
    assert shelf.run("--scenes") == 1

    command = ["series", "--library", str(library.folder), "--name", "coffee"]
    assert main([*command, "--json"]) == 0
    [group] = json.loads(capsys.readouterr().out)
    assert (group["paths"][0], group["is_bracket"]) == (paths[1], False)
    assert [file["edits"] for file in group["files"]] == [[], ["less sharp"], ["less sharp"]]
    assert main([*command, "--print0", "--copy-to", str(tmp_path / "out")]) == 0
    assert capsys.readouterr().out.split("\0")[:-1] == group["paths"]
    assert sorted(os.listdir(tmp_path / "out")) == list(map(os.path.basename, paths))
