"""A photo as the page shows it."""

from collections.abc import Sequence
from dataclasses import dataclass

from blake3 import blake3

from imgsom.library import Photo
from imgsom.server.background.mosaics import Mosaic


@dataclass(frozen=True)
class Card(Photo):
    thumbnail: str
    """The URL of the stored picture."""
    large: str
    """The URL of a large JPEG."""
    full: str
    """The URL of a JPEG at the original's size."""
    place: Sequence[int] | None
    """Row and column in the mosaic, once that has been arranged."""


def stamp(photo: Photo) -> str:
    """Keeps a browser from showing an edited photo's old picture, or another library's."""
    facts = ascii((photo.path, photo.content, photo.size, photo.modified))
    return blake3(facts.encode()).hexdigest(6)


def cards(photos: list[Photo], mosaic: Mosaic | None = None) -> list[Card]:
    contents = [photo.content for photo in photos]
    places = mosaic.places_of(contents) if mosaic else [None] * len(photos)
    return [_card(photo, place) for photo, place in zip(photos, places, strict=True)]


def _card(photo: Photo, place: Sequence[int] | None) -> Card:
    thumbnail, large, full = (url(photo, kind) for kind in ("thumbnail", "large", "full"))
    return Card(**vars(photo), thumbnail=thumbnail, large=large, full=full, place=place)


def url(photo: Photo, kind: str) -> str:
    return f"/api/images/{photo.id}/{kind}?v={stamp(photo)}"
