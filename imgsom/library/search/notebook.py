"""Lists of results that a notebook shows as thumbnails."""

import base64
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from html import escape
from typing import Any, SupportsIndex, TypeVar, overload

from imgsom.errors import ImgsomError
from imgsom.library.results import Described, Match

Item = TypeVar("Item")
Thumbnail = Callable[[int], bytes]
"""A JPEG of the photo with this id."""

_MOST_ITEMS, _MOST_IN_GROUP = 48, 12
_ROW = '<div style="display:flex;flex-wrap:wrap;gap:8px;margin-bottom:8px">{}</div>'
_FIGURE = (
    '<figure title="{}" style="margin:0;width:128px;font-size:11px;overflow-wrap:anywhere">'
    "{}<figcaption>{}</figcaption></figure>"
)
_IMAGE = '<img alt="" style="height:96px;width:128px;object-fit:contain" src="data:{}">'
# Jupyter typesets what stands between dollar signs, except below these classes.
_WHOLE = '<div class="mathjax_ignore tex2jax_ignore">{}</div>'


class Shown(list[Item]):
    """A plain list of photos, matches, findings or groups, but for how a notebook shows it."""

    def __init__(self, items: Iterable[Item], thumbnail: Thumbnail) -> None:
        super().__init__(items)
        self._thumbnail = thumbnail

    @overload
    def __getitem__(self, index: SupportsIndex) -> Item: ...

    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...

    def __getitem__(self, index: SupportsIndex | slice) -> Item | list[Item]:
        if isinstance(index, slice):
            return Shown(super().__getitem__(index), self._thumbnail)
        return super().__getitem__(index)

    def __reduce__(self) -> tuple[type[list[Item]], tuple[list[Item]]]:
        """A copy or a pickle does not take the library along."""
        return list, (list(self),)

    def _repr_html_(self) -> str | None:
        items: list[Any] = list(self[:_MOST_ITEMS])
        if not items or not all(hasattr(one, "path") or hasattr(one, "photos") for one in items):
            return None
        singles = "".join(self._figure(one) for one in items if hasattr(one, "path"))
        groups = "".join(self._group(one) for one in items if hasattr(one, "photos"))
        return _WHOLE.format(_ROW.format(singles) + groups + _rest(len(self) - len(items)))

    def _group(self, group: Any) -> str:
        figures = "".join(map(self._figure, group.photos[:_MOST_IN_GROUP]))
        rest = _rest(len(group.photos) - _MOST_IN_GROUP)
        return f"<b>{_text(group.kind)}</b> {_text(group.reason)}{_ROW.format(figures + rest)}"

    def _figure(self, item: Any) -> str:
        image = ""
        with suppress(ImgsomError):  # it is unreadable, or has left the library
            packed = base64.b64encode(self._thumbnail(item.id or 0)).decode()
            image = _IMAGE.format(f"image/jpeg;base64,{packed}")
        facts = (getattr(item, name, None) for name in ("kind", "distance", "score", "detail"))
        lines = [os.path.basename(item.path), *(one for one in facts if one is not None)]
        return _FIGURE.format(_text(item.path), image, "<br>".join(map(_text, lines)))


class Matches(Shown[Match]):
    """A search's answer. A slice or a copy of it has only the matches."""

    def __init__(self, matches: list[Match], described: Described, thumbnail: Thumbnail) -> None:
        super().__init__(matches, thumbnail)
        self.described = described
        """What it covers. It is final once `described.final` is `described.photos`."""


def _text(value: object) -> str:
    text = f"{value:.3f}" if isinstance(value, float) else str(value)
    return escape("".join(one if one.isprintable() else "\ufffd" for one in text))


def _rest(count: int) -> str:
    return f"<p>and {count:,} more</p>" if count > 0 else ""
