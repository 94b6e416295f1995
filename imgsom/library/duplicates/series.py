"""Series as groups to review: one file for each shot, and all of them kept."""

from collections import defaultdict
from dataclasses import replace
from numbers import Real

from imgsom.errors import InputError
from imgsom.library.duplicates.best_shot import rank_series
from imgsom.library.duplicates.groups import files_of, new_review, shown_files
from imgsom.library.duplicates.review import Member, Review
from imgsom.library.duplicates.scenes import Scenes
from imgsom.library.storage.context import Context
from imgsom.library.storage.photo_query import Passing


def check_looseness(looseness: float) -> None:
    if not isinstance(looseness, Real) or not 0 <= looseness <= 1:
        raise InputError(f"looseness is from 0, for bursts, to 1, for scenes; not {looseness!r}")


def find_series(
    context: Context, scenes: Scenes, looseness: float, passing: Passing | None
) -> list[Review]:
    """Those in which any file passes, by the space that all but the largest shot take.

    Their shots are in no order, and they have no `reason`, until they are `ranked`.
    """
    others = scenes.others_of_shots()

    def contents_of(group: list[int]) -> list[int]:
        return [content for shot in group for content in (shot, *others.get(shot, ()))]

    groups = scenes.series(looseness)
    if passing is not None:
        groups = [group for group in groups if any(map(passing.shows, contents_of(group)))]
    files = files_of(context, sorted(content for one in groups for content in contents_of(one)))
    shown = shown_files(files)

    def with_others(shot: int) -> Member:
        found = (file for other in others.get(shot, ()) for file in files.get(other, ()))
        return replace(shown[shot], same_shot=tuple(found)) if shot in others else shown[shot]

    present = ([with_others(shot) for shot in group if shot in shown] for group in groups)
    reviews = [
        replace(new_review("series", members, ""), keepers=len(members))
        for members in present
        if len(members) > 1
    ]
    return sorted(
        reviews, key=lambda one: (-sum(sorted(m.size for m in one.members)[:-1]), one.key)
    )


def ranked(context: Context, suggested: list[Review]) -> list[Review]:
    """With the best shot of each series first. That reads its originals, once."""
    due = [one for one in suggested if not one.reason]
    found = zip(due, rank_series(context, [one.members for one in due]), strict=True)
    by_key = {one.key: replace(one, **ranking._asdict()) for one, ranking in found}
    return [one if one.reason else by_key[one.key] for one in suggested]


def thinned_series(context: Context) -> list[Review]:
    """The series in which the user gave up a file that is still there, as they were decided on.

    So what is listed depends neither on the slider nor on how the shots would be grouped now.
    """
    in_force = "kind = 'series' AND replaced_by IS NULL"
    rows = context.catalogue.database.rows(
        f"SELECT decision, id FROM verdicts JOIN contents USING (hash) WHERE {in_force}"
        " AND decision IN (SELECT decision FROM verdicts JOIN files ON file = files.id"
        f" WHERE {in_force} AND verdict = 'remove') ORDER BY verdicts.rowid"
    )
    shown = shown_files(files_of(context, sorted({content for _, content in rows})))
    groups: dict[bytes, dict[int, Member]] = defaultdict(dict)
    for decision, content in rows:
        if content in shown:
            groups[decision][content] = shown[content]
    return [
        replace(new_review("series", [*group.values()], "you chose it"), keepers=len(group))
        for group in groups.values()
    ]
